"""The analysis process: whatever a request needs of the pipelines, apart from the frames. It keeps the search index."""

import os
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, NoReturn

import msgspec

from gestured.daemon.messages import PackedDemonstration
from gestured.daemon.snapshot import Snapshot
from gestured.models.library.gestures import Gesture, PackedExample, checked_track
from gestured.models.library.settings import Kind
from gestured.pipelines.options import Options
from gestured.sensors.process.channel import Channel
from gestured.sensors.process.shared import Blob
from gestured.sensors.process.start import make_expendable

if TYPE_CHECKING:
    from gestured.pipelines.engine import Engine

_NICENESS = 10  # frames come first


@dataclass(frozen=True)
class Examine:
    """Answered with the `PackedDemonstration` in a track."""

    options: Options
    track: Blob
    kind: Kind | None
    usual: Kind | None


@dataclass(frozen=True)
class Rank:
    """Answered with the `top` matches for a track, as JSON."""

    options: Options
    snapshot: Snapshot
    track: Blob
    top: int


@dataclass(frozen=True)
class CheckKind:
    """Answered with an error if the gesture's examples cannot give this kind."""

    options: Options
    snapshot: Snapshot
    name: str
    kind: Kind


Job = Examine | Rank | CheckKind


class AnalysisServer:
    def __init__(self, channel: Channel, _setup: None) -> None:
        os.nice(_NICENESS)
        make_expendable()
        channel.keep_alive()
        self._channel, self._engine = channel, _engine(Options())
        self._gestures: dict[str, Gesture] = {}
        self._indexed: list[Gesture] | None = None

    def serve(self) -> NoReturn:
        while True:
            self._answer(*self._channel.receive())

    def _answer(self, number: int, job: Job) -> None:
        self._channel.answer(number, partial(self._result, job))

    def _result(self, job: Job) -> object:
        if job.options != self._engine.options:
            self._engine, self._indexed = _engine(job.options), None
        match job:
            case Examine(_, track, kind, usual):
                return PackedDemonstration.of(self._engine.examine(checked_track(track.read()), kind, usual))
            case Rank(_, snapshot, track, top):
                query = checked_track(track.read())
                if (gestures := list(self._read(snapshot).values())) != self._indexed:
                    self._engine.learn(gestures)
                    self._indexed = gestures
                return msgspec.Raw(msgspec.json.encode(self._engine.rank(query, top)))
            case CheckKind(_, snapshot, name, kind):
                if gesture := self._read(snapshot).get(name):
                    self._engine.check_kind(replace(gesture, settings=gesture.settings.changed({"kind": kind})))
        return None

    def _read(self, snapshot: Snapshot) -> dict[str, Gesture]:
        self._gestures = snapshot.gestures(self._gestures.values(), PackedExample)
        return self._gestures


def _engine(options: Options) -> Engine:
    from gestured.pipelines.engine import Engine  # the supervisor imports this module, and must not load the compiler

    return Engine(options)
