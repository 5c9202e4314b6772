"""One sensor's frames, through every pipeline, to a report for the decision layer."""

import heapq
import math
from dataclasses import dataclass, replace
from functools import cache

from gestured.pipelines.candidates import (
    UNTRACKED,
    Candidate,
    Label,
    MotionCandidate,
    PersonState,
    PipelineScore,
    PoseCandidate,
    Report,
)
from gestured.pipelines.engine import Engine
from gestured.pipelines.matching.postures import MAX_GAP_S
from gestured.pipelines.matching.template_set import lowest_scores
from gestured.pipelines.protocol import Matcher, Observation, Scores
from gestured.pipelines.rgbd.quantization import Quantizer
from gestured.sensors.frames import Frame, Person


@dataclass(frozen=True)
class StreamParameters:
    absence_s: float = 0.4  # after which someone has left, and their last motion waits for no more frames
    end_disagreement_s: float = 0.7  # by how much two pipelines may differ about the end of a performance
    display_s: float = 0.25  # over which `scores` takes the lowest, so that the monitor misses no peak


PARAMS = StreamParameters()


class Stream:
    """Each person has landmark matchers of their own. The depth matchers follow the primary person."""

    def __init__(self, engine: Engine, sensor: str) -> None:
        self._engine, self._sensor = engine.prepare(), sensor
        self._matchers: dict[int, list[Matcher]] = {}
        self._seen_t: dict[int, float] = {}
        self._depth_matchers = [pipeline.matcher() for pipeline in engine.pipelines if pipeline.uses_depth]
        self._quantizer = Quantizer(with_forests="voting" in engine.options.pipelines)
        self._frame, self._last_primary = Frame(0.0), UNTRACKED

    def step(self, frame: Frame) -> Report:
        self._frame = frame
        if frame.primary:
            self._last_primary = frame.primary.id
        return self._report(self._match_landmarks(frame) + self._match_depth(frame), is_last=False)

    def finish(self) -> Report:
        """What was still pending when the frames ended."""
        matchers = [matcher for group in (*self._matchers.values(), self._depth_matchers) for matcher in group]
        return self._report([candidate for matcher in matchers for candidate in matcher.finish()], is_last=True)

    def scores(self) -> dict[str, float]:
        """How near the primary person is to each gesture just now: 1 is its threshold."""
        lowest = lowest_scores(self._scores(self._last_primary, PARAMS.display_s).values())
        return {
            label.gesture: round(score, 3)
            for label, score in lowest.items()
            if label.role == "example" and math.isfinite(score)
        }

    def _match_landmarks(self, frame: Frame) -> list[Candidate]:
        engine, found = self._engine, list[Candidate]()
        for person in frame.people or ():
            if (person is frame.primary or engine.matches_bystanders) and self._is_readable(person):
                if person.id not in self._matchers:
                    self._matchers[person.id] = [p.matcher() for p in engine.pipelines if not p.uses_depth]
                self._seen_t[person.id] = frame.t
                for matcher in self._matchers[person.id]:
                    found += matcher.step(Observation(frame.t, person))
        for absent in [id_ for id_, seen_t in self._seen_t.items() if frame.t - seen_t > PARAMS.absence_s]:
            found += [candidate for matcher in self._matchers[absent] for candidate in matcher.finish()]
            if frame.t - self._seen_t[absent] > MAX_GAP_S:
                del self._matchers[absent], self._seen_t[absent]
        return found

    def _match_depth(self, frame: Frame) -> list[Candidate]:
        person, keypoints = frame.primary or Person(UNTRACKED), None
        if frame.crop and self._depth_matchers and self._is_readable(person):
            keypoints = self._quantizer.step(frame.t, frame.crop)
        observation = Observation(frame.t, person, keypoints)
        return [candidate for matcher in self._depth_matchers for candidate in matcher.step(observation)]

    def _is_readable(self, person: Person) -> bool:
        """From behind, the body hides most gestures, and trackers guess the arms."""
        return self._engine.matches_backs or not person.is_turned_away

    def _report(self, found: list[Candidate], is_last: bool) -> Report:
        frame, people = self._frame, tuple(map(PersonState.of, self._frame.people or ()))
        candidates = self._with_pipeline_scores(found) if found else found
        return Report(self._sensor, frame.t, people, candidates, frame.primary.id if frame.primary else None, is_last)

    def _with_pipeline_scores(self, found: list[Candidate]) -> list[Candidate]:
        @cache
        def standings(person: int, end: float) -> dict[str, _Standings]:
            seconds = self._frame.t - end + PARAMS.end_disagreement_s
            return {pipeline: _Standings(scores) for pipeline, scores in self._scores(person, seconds).items()}

        def scored(candidate: Candidate) -> Candidate:
            label, own = candidate.label, candidate.pipeline
            scores = {own: PipelineScore(candidate.score, 1.0, None, None)}
            for pipeline, standing in standings(candidate.person, candidate.span.end).items():
                if label in standing.scores:
                    scores[pipeline] = standing.of(
                        label, candidate.score if pipeline == own else standing.scores[label]
                    )
            return replace(candidate, pipeline_scores=scores)

        return [scored(candidate) if _is_complete_match(candidate) else candidate for candidate in found]

    def _scores(self, person: int, seconds: float) -> dict[str, Scores]:
        """By pipeline."""
        matchers = self._depth_matchers if person in (self._last_primary, UNTRACKED) else []
        if self._frame.t - self._seen_t.get(person, -math.inf) < seconds:
            matchers = self._matchers[person] + matchers
        scores: dict[str, Scores] = {}
        for matcher in matchers:
            scores.setdefault(matcher.pipeline, {}).update(matcher.scores(seconds))
        return scores


class _Standings:
    """One pipeline's scores for one performance."""

    def __init__(self, scores: Scores) -> None:
        self.scores, self._best_two = scores, heapq.nsmallest(2, scores, key=scores.__getitem__)

    def of(self, label: Label, score: float) -> PipelineScore:
        own = score if math.isfinite(score) else None
        rival = next((other for other in self._best_two if other != label and math.isfinite(self.scores[other])), None)
        if rival is None:
            return PipelineScore(own, 1.0, None, None)
        name = f"not {rival.gesture}" if rival.role == "counterexample" else rival.gesture
        return PipelineScore(own, 1.0, name, self.scores[rival])


def _is_complete_match(candidate: Candidate) -> bool:
    match candidate:
        case MotionCandidate(is_complete=True) | PoseCandidate(state="still"):
            return candidate.label.role == "example"
    return False
