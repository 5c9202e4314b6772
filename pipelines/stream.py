"""One sensor's frames, through every pipeline."""

import math
from collections.abc import Iterator
from dataclasses import replace

from gestured.pipelines.decision.fusion import DECOY, Scores, explanation, holds_up
from gestured.pipelines.engine import TURNED_AWAY, Engine
from gestured.pipelines.matching.postures import MAX_GAP_S
from gestured.pipelines.matching.spotting import lowest_scores
from gestured.pipelines.protocol import NOBODY, Candidate, Matcher, Observation, Report
from gestured.pipelines.rgbd.quantization import Quantizer
from gestured.sensors.frames import Frame

_ABSENCE_S = 0.4  # someone who leaves gives no more frames for their last motion to wait for
_DISAGREEMENT_S = 0.7  # by how much two pipelines may differ about the end of a performance


class Stream:
    """Each person has matchers of their own. A bystander's run only if some gesture is for anyone."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine.prepare()
        self._watchers: dict[int, list[Matcher]] = {}
        self._seen_t: dict[int, float] = {}
        self._depth_watchers = [p.watch() for p in engine.pipelines if p.uses_depth]
        self._coder = Quantizer(with_forests="voting" in engine.options.pipelines)
        self._last, self._operator = Frame(0.0), NOBODY.id

    def step(self, frame: Frame) -> Report:
        engine, operator, found = self._engine, frame.operator, list[Candidate]()
        self._last, self._operator = frame, operator.id if operator else self._operator
        for person in frame.people or ():
            counts = person is operator or engine.options.operator.anyone or engine.for_anyone
            if counts and (person.turn < TURNED_AWAY or engine.sees_backs):
                if person.id not in self._watchers:
                    self._watchers[person.id] = [p.watch() for p in engine.pipelines if not p.uses_depth]
                self._seen_t[person.id] = frame.t
                found += [
                    c for matcher in self._watchers[person.id] for c in matcher.step(Observation(frame.t, person))
                ]
        for absent in [id_ for id_, seen_t in self._seen_t.items() if frame.t - seen_t > _ABSENCE_S]:
            found += [c for matcher in self._watchers[absent] for c in matcher.finish()]
            if frame.t - self._seen_t[absent] > MAX_GAP_S:
                del self._watchers[absent], self._seen_t[absent]
        filmed = (
            frame.crop and self._depth_watchers and (not operator or operator.turn < TURNED_AWAY or engine.sees_backs)
        )
        view = Observation(
            frame.t, operator or NOBODY, self._coder.step(frame.t, frame.crop) if frame.crop and filmed else None
        )
        found += [c for matcher in self._depth_watchers for c in matcher.step(view)]
        people = tuple(person.id for person in frame.people or ())
        return Report(frame.sensor, frame.t, people, list(self._weighed(found)), operator.id if operator else None)

    def finish(self) -> Report:
        """What was still pending when the frames ended."""
        groups = *self._watchers.values(), self._depth_watchers
        found = [candidate for group in groups for matcher in group for candidate in matcher.finish()]
        return Report(self._last.sensor, self._last.t, (), list(self._weighed(found)))

    def scores(self) -> dict[str, float]:
        """How near the operator is to each gesture just now: 1 is its threshold."""
        every = (pair for own in self._scores(self._operator, 0.25).values() for pair in own.items())
        return {name: round(s, 3) for name, s in lowest_scores(every).items() if DECOY not in name and math.isfinite(s)}

    def _weighed(self, found: list[Candidate]) -> Iterator[Candidate]:
        engine = self._engine
        for candidate in (candidate for candidate in found if DECOY not in candidate.gesture):
            is_operator = candidate.person in (self._operator, NOBODY.id) and not self._last.vacant
            if is_operator or engine.options.operator.anyone or candidate.gesture in engine.for_anyone:
                scores = self._scores(candidate.person, self._last.t - candidate.end + _DISAGREEMENT_S)
                if holds_up(candidate, scores):
                    yield replace(candidate, explain=explanation(candidate, scores))

    def _scores(self, person: int, seconds: float) -> Scores:
        watchers = (
            list(self._watchers.get(person, ())) if self._last.t - self._seen_t.get(person, -math.inf) < seconds else []
        )
        watchers += self._depth_watchers if person in (self._operator, NOBODY.id) else ()
        scores: dict[str, dict[str, float]] = {}
        for matcher in watchers:
            scores.setdefault(matcher.pipeline, {}).update(matcher.scores(seconds))
        return scores
