"""All pipelines together. The daemon, the Python API and the benchmarks run this same code."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from operator import not_
from typing import Literal

from gestured.models.gestures import Example, Gesture
from gestured.models.settings import EnrollmentError, Kind
from gestured.pipelines.assembly import assemble
from gestured.pipelines.base import Candidate, Demonstration, Pipeline, Report, Take, Watcher
from gestured.pipelines.derived import derived
from gestured.pipelines.options import Options
from gestured.pipelines.postures import MAX_GAP_S
from gestured.pipelines.ranking import Ranker
from gestured.sensors.frames import Frame
from gestured.sensors.track import Track

_MARGIN_S = 0.5  # kept around a demonstration, so that a later method can trim it otherwise
_ABSENCE_S = 0.4  # someone who leaves gives no more frames for their last motion to wait for


@dataclass(frozen=True)
class Match:
    """`score` is near 1 for a demonstration itself, and falls towards 0. It compares gestures, not clips."""

    gesture: str
    score: float


class Engine:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._pipelines, self._views = assemble(options)
        self._gestures: Sequence[Gesture] = ()
        self._shared_out = True
        self.ranker = Ranker(self._views, ())

    def learn(self, gestures: Sequence[Gesture]) -> None:
        """The work is put off until it is needed: a dictionary that is only searched is never prepared for spotting."""
        self._gestures, self._shared_out = gestures, False
        self.ranker = Ranker(self._views, gestures)

    @property
    def pipelines(self) -> list[Pipeline]:
        """Each example is spotted by the first pipeline that sees a gesture in it."""
        if not self._shared_out:
            left = self._gestures
            for pipeline in self._pipelines:
                seen = [[pipeline.sees(example, g.settings.kind) for example in g.examples] for g in left]
                pipeline.learn(
                    [replace(g, examples=tuple(compress(g.examples, s))) for g, s in zip(left, seen, strict=True)]
                )
                left = [
                    replace(g, examples=tuple(compress(g.examples, map(not_, s))))
                    for g, s in zip(left, seen, strict=True)
                ]
            self._shared_out = True
        return self._pipelines

    def examine(self, track: Track, kind: Kind | None, usual: Kind | None = None) -> Demonstration:
        """Trim a take of the `kind` that is asked for. Without one, a known gesture's `usual` kind is tried first."""
        if kind is None and usual:
            with suppress(EnrollmentError):
                return self.examine(track, usual)
        return derived(track, (self._options, kind), lambda: self._examined(track, kind))

    def _examined(self, track: Track, kind: Kind | None) -> Demonstration:
        """If no pipeline can use the take, the one that saw most says why."""
        refusals = []
        for pipeline in self._pipelines:
            try:
                return _cut(track, pipeline.examine(track, kind))
            except EnrollmentError as refusal:
                if refusal.code == "too_long":
                    raise
                refusals.append(refusal)
        raise min(refusals, key=lambda refusal: refusal.code == "nobody_seen")

    def completed(self, track: Track, kind: Kind | None) -> Demonstration | Literal["waiting", "recording"]:
        """The first demonstration in a track that is still growing, once it is over."""
        for pipeline in self._pipelines:
            take = pipeline.completed(track, kind)
            if take != "waiting":
                return take if isinstance(take, str) else _cut(track, take)
        return "waiting"

    def warnings(self, gesture: Gesture) -> list[str]:
        kind = gesture.settings.kind
        for pipeline in self.pipelines:
            if pipeline.sees(gesture.examples[-1], kind):
                return pipeline.warnings(gesture)
        return [f"'{gesture.name}' is a {kind} and this take is none, so it helps only in searches"]

    def rank(self, track: Track, top: int | None = None) -> list[Match]:
        return [Match(name, 1 / (1 + distance)) for name, distance in self.ranker.rank(track, top)]


class Stream:
    """One sensor's frames, with matcher state for each person in them."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._watchers: dict[int, list[Watcher]] = {}
        self._seen_t: dict[int, float] = {}
        self._last = Frame(0.0)

    def step(self, frame: Frame) -> Report:
        candidates: list[Candidate] = []
        for person in frame.people or ():
            if person.id not in self._watchers:
                self._watchers[person.id] = [pipeline.watch() for pipeline in self._engine.pipelines]
            self._seen_t[person.id] = frame.t
            for watcher in self._watchers[person.id]:
                candidates += watcher.step(frame.t, person)
        for absent in [id_ for id_, seen_t in self._seen_t.items() if frame.t - seen_t > _ABSENCE_S]:
            candidates += self._finish(absent)
            if frame.t - self._seen_t[absent] > MAX_GAP_S:
                del self._watchers[absent], self._seen_t[absent]
        self._last = Frame(frame.t, sensor=frame.sensor)
        return Report(frame.sensor, frame.t, tuple(person.id for person in frame.people or ()), candidates)

    def finish(self) -> Report:
        """What was still pending when the frames ended."""
        return Report(self._last.sensor, self._last.t, (), [c for id_ in self._watchers for c in self._finish(id_)])

    def _finish(self, person: int) -> list[Candidate]:
        return [candidate for watcher in self._watchers[person] for candidate in watcher.finish()]


def _cut(track: Track, take: Take) -> Demonstration:
    return Demonstration(take.kind, Example(track.between(take.start - _MARGIN_S, take.end + _MARGIN_S).from_zero()))
