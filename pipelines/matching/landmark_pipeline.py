"""A pipeline that matches postures made from landmarks. A `PostureModel` says which."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from gestured.models.library.gestures import Example, Gesture
from gestured.models.library.settings import EnrollmentError, Kind
from gestured.pipelines.enrollment.landmark_takes import LandmarkTakeSegmenter, Span, trimmed
from gestured.pipelines.feature_cache import cached
from gestured.pipelines.matching.landmark_matcher import Banks, LandmarkMatcher
from gestured.pipelines.matching.motion_templates import Motion, MotionEntry, MotionTemplates, other_counts
from gestured.pipelines.matching.pose_templates import PoseEntry, PoseTemplates
from gestured.pipelines.matching.posture_model import PostureModel
from gestured.pipelines.matching.postures import RATE_HZ, resampled
from gestured.pipelines.protocol import TOO_ALIKE, Lookalikes, Take, Visibility
from gestured.pipelines.scheduling import yield_to_frames
from gestured.sensors.frames import Floats, Times
from gestured.sensors.track import Track

_MIN_SEEN_S = 0.2
_OTHER_COUNT_STRICTNESS = 1.15  # so that "twice" and "three times" can still be two gestures
_GONE_S = 0.6
_TELLING_SHARE = 0.6  # of a demonstration: a hand that is seen for less would be missed as often


@dataclass
class ExampleTemplates:
    """What one example teaches. The templates are made when first needed: a dictionary is often only searched."""

    model: PostureModel
    postures: Floats
    span: Span
    seen_share: float

    @cached_property
    def mirrored(self) -> ExampleTemplates:
        return ExampleTemplates(self.model, self.model.layout.mirrored(self.postures), self.span, self.seen_share)

    @cached_property
    def motions(self) -> list[Motion]:
        layout, shown = self.model.layout, self.postures[self.span.whole]
        return [Motion(layout, postures) for postures in (shown, *other_counts(layout, shown))]

    @cached_property
    def is_distinctive(self) -> bool:
        return self.seen_share > _TELLING_SHARE and self.model.is_distinctive(
            self.postures[self.span.shown], self.span.kind
        )

    @cached_property
    def pose(self) -> Floats:
        return np.asarray(np.median(self.postures[self.span.hold], axis=0), np.float32)


class LandmarkPipeline:
    uses_depth = False

    def __init__(self, name: str, model: PostureModel) -> None:
        self.name, self._model = name, model
        self.learn(())

    def examine(self, track: Track, kind: Kind | None) -> Take:
        if not (seen := self._timeline(self._model.take(track))):
            raise EnrollmentError.nobody_seen()
        times, timeline = seen
        span = timeline.best(kind)
        return self._take(times, timeline, span, kind)

    def completed(self, track: Track, kind: Kind | None) -> Take | Literal["waiting", "recording"]:
        if not (seen := self._timeline(self._model.take(track))):
            return "waiting"
        times, timeline = seen
        span = timeline.first_complete(kind)
        if span == "recording" and track.t[-1] - times[-1] > _GONE_S:  # a hand goes to rest out of view
            span = timeline.best(kind)
            span = span if timeline.shows_gesture(span) else "waiting"
        return self._take(times, timeline, span, kind) if isinstance(span, Span) else span

    def sees(self, example: Example, kind: Kind) -> Visibility:
        templates = self._example_templates(example, kind)
        return (
            Visibility.NOTHING
            if templates is None
            else Visibility.THE_GESTURE
            if templates.is_distinctive
            else Visibility.SOMETHING
        )

    def learn(self, gestures: Sequence[Gesture]) -> None:
        motions = [entry for gesture in gestures for entry in self._motion_entries(gesture)]
        poses = [entry for gesture in gestures for entry in self._pose_entries(gesture)]
        layout, manner = self._model.layout, self._model.manner
        self.banks = Banks(
            MotionTemplates(layout, manner.rules, motions), _patient(PoseTemplates(layout, manner, poses), motions)
        )

    def watch(self) -> LandmarkMatcher:
        return LandmarkMatcher(self.name, self._model.reader(), lambda: self.banks)

    def lookalikes(self, gesture: Gesture) -> Lookalikes:
        newest = replace(gesture, examples=gesture.examples[-1:])
        templates = self._example_templates(newest.examples[0], gesture.settings.kind)
        if templates is None:
            return Lookalikes()
        banks, layout = self.banks, self._model.layout
        shares = self._model.manner.trim_shares
        everyday = {
            name: postures[trimmed(layout, postures, shares)] for name, postures in self._model.everyday().items()
        }
        if gesture.settings.kind == "pose":
            own = PoseTemplates(layout, self._model.manner, list(self._pose_entries(newest)))
            others = list(banks.poses.names[banks.poses.scores(templates.pose) < TOO_ALIKE])
            habits = [name for name, postures in everyday.items() if own.scores(postures[len(postures) // 2]).min() < 1]
        else:
            shown, others = templates.motions[0].postures, []
            for entry in banks.motions.entries:
                yield_to_frames()
                if entry.motion.score(shown) < TOO_ALIKE:
                    others.append(entry.gesture)
            entries = list(self._motion_entries(newest))
            habits = [
                name
                for name, postures in everyday.items()
                if any(entry.motion.score(postures) * entry.strictness < 1 for entry in entries)
            ]
        return Lookalikes(others, habits)

    def _take(self, times: Times, timeline: LandmarkTakeSegmenter, span: Span, asked: Kind | None) -> Take:
        timeline.check(span, asked)
        start, end = times[[span.whole.start, span.whole.stop - 1]].tolist()
        return Take(span.kind, start, end, self._studied(times, timeline, span).is_distinctive)

    def _studied(self, times: Times, timeline: LandmarkTakeSegmenter, span: Span) -> ExampleTemplates:
        return ExampleTemplates(
            self._model,
            timeline.postures,
            span,
            float(timeline.seen[span.shown].sum() / max(len(times[span.shown]), 1)),
        )

    def _timeline(self, take: tuple[Times, Floats] | None) -> tuple[Times, LandmarkTakeSegmenter] | None:
        if take is None:
            return None
        times, ticks = resampled(self._model.layout, *take)
        if len(times) <= _MIN_SEEN_S * RATE_HZ:
            return None
        next_seen = take[0][np.searchsorted(take[0], times).clip(0, len(take[0]) - 1)]
        return times, LandmarkTakeSegmenter(self._model, ticks, seen=next_seen - times < _MIN_SEEN_S)

    def _example_templates(self, example: Example, kind: Kind) -> ExampleTemplates | None:
        """None if this pipeline cannot see the gesture in the example."""

        def study() -> ExampleTemplates | None:
            if not (seen := self._timeline(self._model.as_streamed(example.track))):
                return None
            times, timeline = seen
            span = timeline.best(kind)
            return self._studied(times, timeline, span) if timeline.shows_gesture(span) else None

        return cached(example.track, (self._model, kind), study)

    def _ways(self, gesture: Gesture, kind: Kind) -> Iterator[ExampleTemplates]:
        for example in gesture.examples if gesture.settings.kind == kind else ():
            if templates := self._example_templates(example, kind):
                yield from (templates, templates.mirrored) if gesture.settings.either_hand else (templates,)

    def _motion_entries(self, gesture: Gesture) -> Iterator[MotionEntry]:
        for templates in self._ways(gesture, "motion"):
            side = self._model.side(templates.motions[0].involvement)
            for index, motion in enumerate(templates.motions):
                strictness = (_OTHER_COUNT_STRICTNESS if index else 1) / _leniency(gesture)
                yield MotionEntry(gesture.name, motion, side, strictness)

    def _pose_entries(self, gesture: Gesture) -> Iterator[PoseEntry]:
        for templates in self._ways(gesture, "pose"):
            pose = self._model.pose(templates.pose)
            side = self._model.side(pose.weights[self._model.layout.bounds[:-1]])
            pose = replace(pose, threshold=pose.threshold * _leniency(gesture))
            yield PoseEntry(gesture.name, templates.pose, pose, side)


def _leniency(gesture: Gesture) -> float:
    """Several examples cover more ground between them, so each needs to reach a little less far."""
    return gesture.settings.sensitivity / float(len(gesture.examples) ** 0.05)


def _patient(poses: PoseTemplates, motions: Sequence[MotionEntry]) -> PoseTemplates:
    """A pose in which some motion pauses must be held for longer than that pause."""
    if not poses.entries:
        return poses
    pauses = np.zeros(len(poses.entries))
    for entry in motions:
        yield_to_frames()
        postures = entry.motion.postures
        calm = poses.layout.lengths(np.diff(postures, axis=0)).max(axis=1) < 0.25 / RATE_HZ
        pauses = np.maximum(pauses, (poses.scores(postures[1:][calm]) < 1).sum(axis=0))
    waits = np.where(pauses >= 3, np.minimum(1.5 * pauses, 2 * RATE_HZ), 0)
    entries = zip(poses.entries, waits, strict=True)
    return PoseTemplates(poses.layout, poses.manner, [replace(e, wait_ticks=int(wait)) for e, wait in entries])
