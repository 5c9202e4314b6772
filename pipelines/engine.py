"""All pipelines together. The daemon, the Python API and the benchmarks run this same code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gestured.models.gestures import Example, Gesture
from gestured.models.settings import EnrollmentError, Kind
from gestured.pipelines.base import Candidate, Demonstration, Pipeline, Report, Take, Watcher
from gestured.pipelines.landmarks import LandmarkPipeline
from gestured.pipelines.options import Options
from gestured.pipelines.postures import MAX_GAP_S
from gestured.pipelines.ranking import Ranker
from gestured.pipelines.skeleton import BodySense
from gestured.sensors.frames import Frame
from gestured.sensors.track import Track

_MARGIN_S = 0.5  # kept around a demonstration, so that a later method can trim it otherwise
_ABSENCE_S = 0.4  # someone who leaves gives no more frames for their last motion to wait for


@dataclass(frozen=True)
class Match:
    """`score` is 1 for the demonstration itself, and falls towards 0."""

    gesture: str
    score: float


class Engine:
    def __init__(self, options: Options) -> None:
        available = {"skeleton": lambda: LandmarkPipeline(BodySense(), Ranker(BodySense()))}
        self.pipelines: list[Pipeline] = [available[name]() for name in dict.fromkeys(options.pipelines)]

    def learn(self, gestures: Sequence[Gesture]) -> None:
        for pipeline in self.pipelines:
            pipeline.learn(gestures)

    def examine(self, track: Track, kind: Kind | None) -> Demonstration:
        """Trim a take. If no pipeline can use it, the one that saw most says why."""
        refusals = []
        for pipeline in self.pipelines:
            try:
                return _cut(track, pipeline.examine(track, kind))
            except EnrollmentError as refusal:
                if refusal.code == "too_long":
                    raise
                refusals.append(refusal)
        raise min(refusals, key=lambda refusal: refusal.code == "nobody_seen")

    def completed(self, track: Track, kind: Kind | None) -> Demonstration | Literal["waiting", "recording"]:
        """The first demonstration in a track that is still growing, once it is over."""
        for pipeline in self.pipelines:
            take = pipeline.completed(track, kind)
            if take != "waiting":
                return take if isinstance(take, str) else _cut(track, take)
        return "waiting"

    def warnings(self, gesture: Gesture) -> list[str]:
        return list(dict.fromkeys(warning for pipeline in self.pipelines for warning in pipeline.warnings(gesture)))

    def rank(self, track: Track) -> list[Match]:
        distances = self.pipelines[0].distances(track)
        return [Match(name, 1 / (1 + distances[name])) for name in sorted(distances, key=distances.__getitem__)]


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
