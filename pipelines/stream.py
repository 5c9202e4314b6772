"""One sensor's frames, through every pipeline."""

from collections import deque

from gestured.pipelines.base import NOBODY, Candidate, Report, Sighting, Watcher
from gestured.pipelines.engine import TURNED_AWAY, Engine
from gestured.pipelines.moments import Coder
from gestured.pipelines.postures import MAX_GAP_S
from gestured.sensors.frames import Frame

_ABSENCE_S = 0.4  # someone who leaves gives no more frames for their last motion to wait for
_TRACKED_SHARE = 0.7
_REMEMBERED_FRAMES = 600


class Stream:
    """Only the operator commands, and not with their back turned. A new one starts with fresh matchers."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine.prepare()
        self._watchers: dict[int, list[Watcher]] = {}
        self._seen_t: dict[int, float] = {}
        self._depth_watchers = [pipeline.watch() for pipeline in engine.pipelines if pipeline.needs_depth]
        self._coder = Coder(with_forests="voting" in engine.options.pipelines)
        self._bodies: deque[tuple[float, bool]] = deque(maxlen=_REMEMBERED_FRAMES)
        self._last = Frame(0.0)

    def step(self, frame: Frame) -> Report:
        person = frame.people[0] if frame.people else NOBODY
        moment = self._coder.step(frame.t, frame.shot) if frame.shot and self._depth_watchers else None
        view, candidates = Sighting(frame.t, person, moment), []
        if frame.people and (person.turn < TURNED_AWAY or self._engine.sees_backs):
            if person.id not in self._watchers:
                self._watchers[person.id] = [p.watch() for p in self._engine.pipelines if not p.needs_depth]
            self._seen_t[person.id] = frame.t
            candidates += [found for watcher in self._watchers[person.id] for found in watcher.step(view)]
        for absent in [id_ for id_, seen_t in self._seen_t.items() if frame.t - seen_t > _ABSENCE_S]:
            candidates += self._finish(absent)
            if frame.t - self._seen_t[absent] > MAX_GAP_S:
                del self._watchers[absent], self._seen_t[absent]
        self._bodies.append((frame.t, person.body is not None))
        candidates += filter(self._is_needed, [found for w in self._depth_watchers for found in w.step(view)])
        self._last = frame
        return Report(frame.sensor, frame.t, tuple(person.id for person in frame.people or ()), candidates)

    def finish(self) -> Report:
        """What was still pending when the frames ended."""
        candidates = [found for id_ in self._watchers for found in self._finish(id_)]
        candidates += filter(self._is_needed, [found for watcher in self._depth_watchers for found in watcher.finish()])
        return Report(self._last.sensor, self._last.t, (), candidates)

    def _finish(self, person: int) -> list[Candidate]:
        return [candidate for watcher in self._watchers[person] for candidate in watcher.finish()]

    def _is_needed(self, candidate: Candidate) -> bool:
        """Where the body was seen, a depth pipeline leaves the gestures that it shows to the landmarks."""
        seen = [body for t, body in self._bodies if candidate.start <= t <= candidate.end]
        return candidate.gesture not in self._engine.tracked or sum(seen) < _TRACKED_SHARE * len(seen)
