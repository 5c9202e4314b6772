"""The gesture library as one SQLite file."""

import os
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from gestured.models.library import tables
from gestured.models.library.gestures import Example, Gesture, LibraryError
from gestured.models.library.library import Library, size_of
from gestured.models.library.settings import listed
from gestured.sensors.paths import exists


@dataclass(frozen=True)
class Loaded:
    """What another process needs to take over a library, even if its file is gone."""

    gestures: list[Gesture]
    revision: str | None
    unsaved: frozenset[str]


class StoredLibrary(Library):
    """Several programs may use the file at once. It is created by the first change.

    No connection is kept open, so the file may also be replaced, as when a backup is restored. Each change gives the
    file a new revision. A loaded gesture that vanishes in any other way, as when the file is deleted, was not removed
    on purpose: it is kept as `unsaved`, and the next change writes it back.
    """

    def __init__(
        self,
        path: Path,
        must_exist: bool = False,
        check_kind: Callable[[Gesture], None] = lambda _: None,
        loaded: Loaded | None = None,
    ) -> None:
        """With `loaded`, it goes on from there, and does not read the file yet."""
        super().__init__(check_kind)
        if must_exist and not exists(path, LibraryError):
            raise LibraryError(f"the library {path} does not exist")
        self.path = path.absolute()
        self.unsaved: set[str] = set()
        self._lost_settings: set[str] = set()
        self._revision: str | None = None  # None while the file holds no library
        self._fingerprint: object = None
        self._file_damage: str | None = None
        if loaded:
            self._apply({gesture.name: gesture for gesture in loaded.gestures})
            self._revision, self.unsaved = loaded.revision, set(loaded.unsaved)
        else:
            self.refresh()

    def loaded(self) -> Loaded:
        return Loaded(self.intact(), self._revision, frozenset(self.unsaved))

    def refresh(self) -> bool:
        """If the file cannot be read, this raises and the loaded gestures stay."""
        if not exists(self.path, LibraryError):
            return self._lose_file()
        with self._transaction(to_write=False) as db:
            return self._load(db)

    def problems(self) -> list[str]:
        unsaved = (
            f"the library {self.path} was deleted, emptied or damaged, and has lost {listed(self.unsaved)}. What was "
            "loaded works until a restart: write it back with `gestured repair`, or elsewhere with `gestured export`"
        )
        return [unsaved, *self.damage()] if self.unsaved else self.damage()

    def damage(self) -> list[str]:
        found = [
            f"the settings of '{name}' are damaged, so it is disabled: give them again with `gestured set`"
            for name in sorted(self._lost_settings)
        ]
        if self._file_damage:
            found.append(
                f"the library {self.path} is damaged, and may have lost something: save what is left with "
                f"`gestured export`, and import that into a new library. SQLite says: {self._file_damage}"
            )
        return found + super().damage()

    def repair(self) -> list[str]:
        """Also writes the unsaved gestures back."""
        self.refresh()
        unsaved = sorted(self.unsaved)
        return list(dict.fromkeys([*unsaved, *super().repair()]))

    @contextmanager
    def _editing(self) -> Iterator[dict[str, Gesture | None]]:
        edits: dict[str, Gesture | None] = {}
        revision = secrets.token_hex(8)
        with self._transaction(to_write=True) as db:
            self._load(db)
            yield edits
            self._check_room(edits)
            for statement in tables.SCHEMA if self._revision is None else ():
                db.execute(statement)
            unsaved = {name: gesture for name, gesture in self._gestures.items() if name in self.unsaved}
            for name, gesture in (unsaved | edits).items():
                tables.write_gesture(db, name, gesture, None if name in unsaved else self._gestures.get(name))
            db.execute("UPDATE revision SET token = ?", (revision,))
        self._apply(edits)
        self._lost_settings -= edits.keys() | self.unsaved
        self._revision, self._fingerprint, self.unsaved = revision, self._file_fingerprint(), set()

    @contextmanager
    def _transaction(self, to_write: bool) -> Iterator[sqlite3.Connection]:
        try:
            if to_write and not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
            with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=rw", uri=True, isolation_level=None)) as db:
                db.text_factory = lambda text: text.decode(errors="replace")  # one damaged letter would fail a query
                # EXTRA also syncs the folder, without which a commit can roll back after a power cut.
                db.executescript("PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
                db.execute("BEGIN IMMEDIATE" if to_write else "BEGIN")
                yield db
                if to_write:  # after a damaged row has been read, SQLite refuses even an empty commit
                    db.execute("COMMIT")
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            if getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                self._lose_file()
            raise LibraryError(f"cannot use the library {self.path}: {error}") from None

    def _load(self, db: sqlite3.Connection) -> bool:
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            return self._lose_file()
        if db.execute("PRAGMA application_id").fetchone()[0] != tables.APPLICATION_ID:
            raise LibraryError(f"{self.path} is another program's database, not a gesture library")
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) > tables.FORMAT_VERSION:
            raise LibraryError(f"{self.path} has format {version}, which needs a newer gestured")
        revision = str(db.execute("SELECT max(token) FROM revision").fetchone()[0])
        fingerprint = self._file_fingerprint()
        if (revision, fingerprint) == (self._revision, self._fingerprint):
            return False
        loaded = {example.id: example for gesture in self._gestures.values() for example in gesture.material}
        self._adopt(tables.read_gestures(db, loaded), revision)
        self._revision, self._fingerprint = revision, fingerprint
        return True

    def _adopt(self, stored: tables.Contents, revision: str) -> None:
        """Take the file's gestures, and keep of the loaded ones what it has lost."""
        was_edited = self._revision not in (None, revision)
        kept: dict[str, Gesture] = {}
        for name, loaded in self._gestures.items():
            if (found := stored.gestures.get(name)) is None:
                if name in self.unsaved or not was_edited:
                    kept[name] = loaded
            elif revision == self._revision and len(found.material) < len(loaded.material):
                kept[name] = loaded
            elif (mended := _mended(found, loaded, name in stored.lost_settings - self._lost_settings)) != found:
                kept[name] = mended
        self._gestures, self.unsaved = stored.gestures | kept, set(kept)
        self._lost_settings, self._file_damage = stored.lost_settings - kept.keys(), stored.damage
        self._size = size_of(self._gestures.values())
        self.changes += 1

    def _lose_file(self) -> bool:
        changed = self._revision is not None
        self._revision, self._file_damage, self.unsaved = None, None, set(self._gestures)
        self.changes += changed
        return changed

    def _file_fingerprint(self) -> object:
        """Shows a write that gave no new revision."""
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns


def _mended(found: Gesture, loaded: Gesture, has_lost_settings: bool) -> Gesture:
    """A gesture from the file, with the loaded copy of whatever is damaged there."""
    copies = {example.id: example for example in loaded.material}

    def best(example: Example) -> Example:
        copy = copies.get(example.id, example)
        return copy if copy is not example and example.damage else example

    return replace(
        found,
        settings=loaded.settings if has_lost_settings else found.settings,
        examples=tuple(map(best, found.examples)),
        counterexamples=tuple(map(best, found.counterexamples)),
    )
