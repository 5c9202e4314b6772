"""The gesture library as one SQLite file. docs/formats.md describes the format."""

import os
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from gestured.models.gestures import Gesture, LibraryError, PackedExample
from gestured.models.library import Library, size_of
from gestured.models.settings import Settings, checked_name
from gestured.sensors.errors import GesturedError
from gestured.sensors.paths import exists

FORMAT_VERSION = 1
_APPLICATION_ID = 0x47535444  # "GSTD"
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE gestures (name TEXT PRIMARY KEY, settings TEXT NOT NULL)",
    """CREATE TABLE examples (
        gesture TEXT NOT NULL REFERENCES gestures ON DELETE CASCADE,
        position INTEGER NOT NULL, id TEXT NOT NULL, track BLOB NOT NULL, is_counter INTEGER NOT NULL,
        PRIMARY KEY (gesture, is_counter, position))""",
    "CREATE TABLE revision (token TEXT NOT NULL)",
    "INSERT INTO revision VALUES ('')",
)


class StoredLibrary(Library):
    """Several programs may use the file at once. It is created by the first change.

    No connection is kept open, so the file may also be replaced, as when a backup is restored.
    """

    def __init__(self, path: Path, must_exist: bool = False) -> None:
        super().__init__()
        if must_exist and not exists(path, LibraryError):
            raise LibraryError(f"the library {path} does not exist")
        self.path = path.absolute()
        self._revision: str | None = None
        self.refresh()

    def refresh(self) -> bool:
        if not exists(self.path, LibraryError):
            return self._become({}, None)
        with self._transaction("BEGIN") as db:
            return self._load(db)

    @contextmanager
    def _editing(self) -> Iterator[dict[str, Gesture | None]]:
        edits: dict[str, Gesture | None] = {}
        revision = secrets.token_hex(8)
        with self._transaction("BEGIN IMMEDIATE") as db:
            self._load(db)
            yield edits
            self._check_room(edits)
            for statement in _SCHEMA if self._revision is None else ():
                db.execute(statement)
            for name, gesture in edits.items():
                self._write(db, name, gesture)
            db.execute("UPDATE revision SET token = ?", (revision,))
        self._apply(edits)
        self._revision = revision

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            if not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
            with closing(sqlite3.connect(self.path, isolation_level=None)) as db:
                # EXTRA also syncs the folder, without which a commit can roll back after a power cut.
                db.executescript("PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
                db.execute(begin)
                yield db
                db.execute("COMMIT")
        except (sqlite3.Error, OSError) as error:
            raise LibraryError(f"cannot use the library {self.path}: {error}") from None

    def _load(self, db: sqlite3.Connection) -> bool:
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            return self._become({}, None)
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise LibraryError(f"{self.path} is another program's database, not a gesture library")
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
            raise LibraryError(f"{self.path} has format {version}, which needs a newer gestured")
        (revision,) = db.execute("SELECT max(token) FROM revision").fetchone()
        if revision == self._revision:
            return False
        loaded = {example.id: example for gesture in self._gestures.values() for example in gesture.material}
        examples = defaultdict(list)
        try:
            rows = db.execute(
                "SELECT gesture, is_counter, id, track FROM examples ORDER BY gesture, is_counter, position"
            )
            for name, is_counter, id_, track in rows:
                examples[name, is_counter].append(
                    loaded.get(id_) or PackedExample(id_, track, f"'{name}' in {self.path}")
                )
            gestures = {
                checked_name(name): Gesture(
                    name, msgspec.json.decode(settings, type=Settings), (*examples[name, 0],), (*examples[name, 1],)
                )
                for name, settings in db.execute("SELECT name, settings FROM gestures ORDER BY rowid")
            }
        except (GesturedError, msgspec.DecodeError, TypeError) as error:
            raise LibraryError(f"the library {self.path} is damaged: {error}") from None
        return self._become(gestures, revision)

    def _become(self, gestures: Mapping[str, Gesture], revision: str | None) -> bool:
        changed = revision != self._revision
        self._gestures, self._revision = dict(gestures), revision
        self._size = size_of(gestures.values())
        self.changes += changed
        return changed

    def _write(self, db: sqlite3.Connection, name: str, gesture: Gesture | None) -> None:
        if gesture is None:
            db.execute("DELETE FROM gestures WHERE name = ?", (name,))
            return
        db.execute(
            "INSERT INTO gestures VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET settings = excluded.settings",
            (name, msgspec.json.encode(gesture.settings).decode()),
        )
        known = self._gestures.get(name) or Gesture(name, gesture.settings, ())
        pairs = (known.examples, gesture.examples), (known.counterexamples, gesture.counterexamples)
        for is_counter, (stored, wanted) in enumerate(pairs):
            kept = len(stored) if wanted[: len(stored)] == stored else 0
            db.execute(
                "DELETE FROM examples WHERE gesture = ? AND is_counter = ? AND position >= ?", (name, is_counter, kept)
            )
            db.executemany(
                "INSERT INTO examples VALUES (?, ?, ?, ?, ?)",
                [(name, at, new.id, new.to_bytes(), is_counter) for at, new in enumerate(wanted[kept:], kept)],
            )
