"""The tables of a library file. docs/formats.md describes them."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import msgspec

from gestured.models.library.gestures import Example, Gesture, PackedExample
from gestured.models.library.settings import BadName, Settings, checked_name

FORMAT_VERSION = 1
APPLICATION_ID = 0x47535444  # "GSTD"
SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE gestures (name TEXT PRIMARY KEY, settings TEXT NOT NULL)",
    """CREATE TABLE examples (
        gesture TEXT NOT NULL REFERENCES gestures ON DELETE CASCADE,
        position INTEGER NOT NULL, id TEXT NOT NULL, track BLOB NOT NULL, is_counter INTEGER NOT NULL,
        PRIMARY KEY (gesture, is_counter, position))""",
    "CREATE TABLE revision (token TEXT NOT NULL)",
    "INSERT INTO revision VALUES ('')",
)
# A gesture may have been disabled or strict, so it must not command by guessed settings.
_WITHOUT_SETTINGS = Settings("motion", enabled=False)


@dataclass(frozen=True)
class Contents:
    """`lost_settings`: the gestures whose settings are unreadable, and which are therefore disabled.

    `damage`: what SQLite finds wrong with the file's own structure.
    """

    gestures: dict[str, Gesture]
    lost_settings: set[str]
    damage: str | None


def read_gestures(db: sqlite3.Connection, loaded: Mapping[str, Example]) -> Contents:
    """Damage costs only the row that it is in. Examples that are already `loaded`, by their id, are used again."""
    examples = defaultdict(list)
    for row, name, is_counter in db.execute(
        "SELECT rowid, gesture, is_counter FROM examples ORDER BY gesture, is_counter, position"
    ).fetchall():
        examples[name, bool(is_counter)].append(_read_example(db, row, loaded))
    settings = dict(db.execute("SELECT name, settings FROM gestures ORDER BY rowid"))
    contents = Contents({}, set(), _structural_damage(db))
    # Where a name is damaged in one table, the other still has it.
    for name in filter(_is_name, dict.fromkeys([*settings, *(name for name, _ in examples)])):
        try:
            own = msgspec.json.decode(settings.get(name, ""), type=Settings)
        except msgspec.DecodeError, TypeError, UnicodeDecodeError:
            own = _WITHOUT_SETTINGS
            contents.lost_settings.add(name)
        contents.gestures[name] = Gesture(name, own, (*examples[name, False],), (*examples[name, True],))
    return contents


def _read_example(db: sqlite3.Connection, row: int, loaded: Mapping[str, Example]) -> Example:
    id_, content = f"row {row}", b""
    with _passing_over_corruption():
        query = "SELECT CAST(id AS TEXT), CAST(track AS BLOB) FROM examples WHERE rowid = ?"
        id_, content = db.execute(query, (row,)).fetchone() or (id_, content)
    known = loaded.get(id_)
    return known if known and known.content == content else PackedExample(str(id_), content or b"")


def _structural_damage(db: sqlite3.Connection) -> str | None:
    finding = "it is malformed"
    with _passing_over_corruption():
        finding = db.execute("PRAGMA integrity_check(1)").fetchone()[0]
    return None if finding == "ok" else finding.splitlines()[-1]


@contextmanager
def _passing_over_corruption() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if not error.sqlite_errorname.startswith("SQLITE_CORRUPT"):
            raise


def _is_name(name: object) -> bool:
    try:
        return isinstance(name, str) and bool(checked_name(name))
    except BadName:
        return False


def write_gesture(db: sqlite3.Connection, name: str, gesture: Gesture | None, stored: Gesture | None) -> None:
    """None removes it. Examples of the `stored` gesture that are still wanted stay in their rows."""
    if gesture is None:
        db.execute("DELETE FROM examples WHERE gesture = ?", (name,))  # also those that have lost their gesture's row
        db.execute("DELETE FROM gestures WHERE name = ?", (name,))
        return
    db.execute(
        "INSERT INTO gestures VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET settings = excluded.settings",
        (name, msgspec.json.encode(gesture.settings.stored()).decode()),
    )
    had = (stored.examples, stored.counterexamples) if stored else ((), ())
    for is_counter, wanted in enumerate((gesture.examples, gesture.counterexamples)):
        group = "FROM examples WHERE gesture = ? AND is_counter = ?"
        kept = len(had[is_counter]) if wanted[: len(had[is_counter])] == had[is_counter] else 0
        if not kept:
            db.execute(f"DELETE {group}", (name, is_counter))
        (first,) = db.execute(f"SELECT coalesce(max(position) + 1, 0) {group}", (name, is_counter)).fetchone()
        db.executemany(
            "INSERT INTO examples VALUES (?, ?, ?, ?, ?)",
            [(name, at, new.id, new.content, is_counter) for at, new in enumerate(wanted[kept:], int(first))],
        )
