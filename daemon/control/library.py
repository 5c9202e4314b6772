"""The library process: it reads and writes the file, unpacks imports and packs exports, one request at a time."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

import msgspec

from gestured.daemon.control import requests
from gestured.daemon.control.editing import apply
from gestured.daemon.snapshot import Snapshot, SnapshotWriter
from gestured.models.library.gestures import LibraryError, PackedExample
from gestured.models.library.settings import Kind, Settings
from gestured.models.library.sqlite_file import Loaded, StoredLibrary
from gestured.sensors.process.channel import Channel
from gestured.sensors.process.shared import Blob
from gestured.sensors.process.start import make_expendable

_POLL_S = 0.5  # for what other programs write to the file
_MAX_PROBLEMS = 100  # more than a heartbeat shows. `list` has them all.


@dataclass(frozen=True)
class LibraryState:
    """Sent whenever it changes, and before the answer to the request that changed it.

    `snapshot` and `settings` have the gestures with an intact example, and `unusable` names the others.
    """

    snapshot: Snapshot
    settings: dict[str, Settings]
    unusable: set[str]
    problems: list[str]
    revision: str | None
    unsaved: frozenset[str]


@dataclass(frozen=True)
class LibrarySetup:
    """`last` is from a library process that has died."""

    path: Path
    last: LibraryState | None


@dataclass(frozen=True)
class Refresh:
    must_be_readable: bool


@dataclass(frozen=True)
class Apply:
    """Answered with the reply's fields, or for an export with the whole reply in a blob."""

    request: requests.LibraryRequest
    document: Blob | None
    engage: str | None


@dataclass(frozen=True)
class KindToTeach:
    name: str
    asked: Kind | None


@dataclass(frozen=True)
class AddExample:
    """Answered with the gesture's summary, as is the next."""

    name: str
    kind: Kind
    track: Blob
    changes: dict[str, object]


@dataclass(frozen=True)
class AddCounterexample:
    name: str
    track: Blob


Job = Refresh | Apply | KindToTeach | AddExample | AddCounterexample


class LibraryServer:
    def __init__(self, channel: Channel, setup: LibrarySetup) -> None:
        make_expendable()
        channel.keep_alive()
        loaded = Loaded([], None, frozenset())
        if last := setup.last:
            loaded = Loaded([*last.snapshot.gestures(example=PackedExample).values()], last.revision, last.unsaved)
        self._library = StoredLibrary(setup.path, loaded=loaded)
        self._channel, self._snapshots = channel, SnapshotWriter()
        self._file_error: LibraryError | None = None
        self._state: LibraryState | None = None
        self._published, self._file_problems = -1, list[str]()

    def serve(self) -> NoReturn:
        while True:
            if self._channel.has_message(_POLL_S):
                self._answer(*self._channel.receive())
            else:
                self._refresh()

    def _answer(self, number: int, job: Job) -> None:
        def work() -> object:
            self._refresh()
            try:
                return self._result(job)
            finally:
                self._publish()

        self._channel.answer(number, work)

    def _refresh(self) -> None:
        """If the file cannot be read, the loaded gestures go on being served, listed and exported."""
        try:
            self._library.refresh()
            self._file_error = None
        except LibraryError as error:
            self._file_error = error.with_traceback(None)
        self._publish()

    def _result(self, job: Job) -> object:
        library = self._library
        match job:
            case Refresh(must_be_readable=True) if self._file_error:
                raise self._file_error
            case KindToTeach(name, asked):
                return library.kind_to_teach(name, asked)
            case AddExample(name, kind, track, changes):
                return library.add(name, kind, PackedExample.checked(track.read()), changes).summary()
            case AddCounterexample(name, track):
                return library.add_counterexample(name, PackedExample.checked(track.read())).summary()
            case Apply(request, document, engage):
                fields = apply(request, document and document.read(), library, engage)
                if isinstance(request, requests.Export):
                    return Blob.of(msgspec.json.encode({"ok": True, **fields}))
                # Encoded here, so that the supervisor need not unpickle thousands of entries.
                return {
                    key: value if key == "problems" else msgspec.Raw(msgspec.json.encode(value))
                    for key, value in fields.items()
                }
        return None

    def _publish(self) -> None:
        state = self._state
        if state is None or self._published != self._library.changes:
            state = self._new_state()
        file_problems = [f"{self._file_error}. What was loaded still works"] if self._file_error else []
        if state is not self._state or file_problems != self._file_problems:
            self._channel.send(replace(state, problems=file_problems + state.problems))
        self._state, self._published, self._file_problems = state, self._library.changes, file_problems

    def _new_state(self) -> LibraryState:
        self._library.find_damage()
        loaded = self._library.loaded()
        return LibraryState(
            self._snapshots.write(loaded.gestures),
            {gesture.name: gesture.settings for gesture in loaded.gestures},
            self._library.gestures.keys() - {gesture.name for gesture in loaded.gestures},
            self._library.problems()[:_MAX_PROBLEMS],
            loaded.revision,
            loaded.unsaved,
        )
