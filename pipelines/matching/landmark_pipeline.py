"""A pipeline that matches postures made from landmarks. A `PostureModel` says which."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gestured.models.library.gestures import Example, Gesture
from gestured.models.library.settings import EnrollmentError, Kind
from gestured.pipelines.candidates import Label
from gestured.pipelines.enrollment.landmark_takes import LandmarkTakeSegmenter, Segment
from gestured.pipelines.feature_cache import cached
from gestured.pipelines.matching.landmark_matcher import LandmarkMatcher, LandmarkTemplates
from gestured.pipelines.matching.motion_templates import Motion, PostureMotionEntry, PostureMotions, other_counts
from gestured.pipelines.matching.parameters import MOTIONS
from gestured.pipelines.matching.pose_templates import PoseEntry, PoseTemplates
from gestured.pipelines.matching.posture_model import PostureModel
from gestured.pipelines.matching.postures import trimmed
from gestured.pipelines.protocol import LOOKALIKE_SCORE, Lookalikes, Target, Visibility
from gestured.pipelines.scheduling import yield_to_frames
from gestured.sensors.frames import Floats
from gestured.sensors.track import Track


@dataclass
class SegmentedExample:
    """Its templates are made when they are first needed, because a dictionary is often only searched."""

    model: PostureModel
    postures: Floats
    segment: Segment
    is_distinctive: bool

    @cached_property
    def mirrored(self) -> SegmentedExample:
        return replace(self, postures=self.model.layout.mirrored(self.postures))

    @cached_property
    def motions(self) -> list[Motion]:
        """As it was shown, and then with other counts of its cycle."""
        layout, shown = self.model.layout, self.postures[self.segment.whole]
        return [Motion(layout, postures) for postures in (shown, *other_counts(layout, shown))]

    @cached_property
    def pose(self) -> Floats:
        return np.asarray(np.median(self.postures[self.segment.hold], axis=0), np.float32)


class LandmarkPipeline:
    uses_depth = False

    def __init__(self, name: str, model: PostureModel) -> None:
        self.name, self._model, self.shows_in_depth = name, model, model.shows_in_depth
        self.learn(())

    def segmenter(self, track: Track, is_live: bool) -> LandmarkTakeSegmenter:
        return LandmarkTakeSegmenter(self._model, self._model.take(track), track.t)

    def visibility(self, example: Example, kind: Kind) -> Visibility:
        if (segmented := self._segmented(example, kind)) is None:
            return Visibility.NOTHING
        return Visibility.THE_GESTURE if segmented.is_distinctive else Visibility.SOMETHING

    def learn(self, targets: Sequence[Target]) -> None:
        layout, params = self._model.layout, self._model.parameters
        motions = [entry for target in targets for entry in self._motion_entries(target)]
        poses = PoseTemplates(layout, params, [entry for target in targets for entry in self._pose_entries(target)])
        self._templates = LandmarkTemplates(
            PostureMotions(layout, params.spotting, motions), poses.outlasting([e.motion.postures for e in motions])
        )

    def matcher(self) -> LandmarkMatcher:
        return LandmarkMatcher(self.name, self._model.reader(), lambda: self._templates)

    def lookalikes(self, gesture: Gesture) -> Lookalikes:
        newest = Target(Label(gesture.name), replace(gesture, examples=gesture.examples[-1:]))
        if (segmented := self._segmented(gesture.examples[-1], gesture.settings.kind)) is None:
            return Lookalikes()
        layout, params = self._model.layout, self._model.parameters
        everyday = {name: p[trimmed(layout, p, params.trim_shares)] for name, p in self._model.everyday().items()}
        if gesture.settings.kind == "pose":
            known, own = self._templates.poses, PoseTemplates(layout, params, list(self._pose_entries(newest)))
            return Lookalikes(
                [
                    label
                    for label, score in known.by_label(known.scores(segmented.pose)).items()
                    if score < LOOKALIKE_SCORE
                ],
                [name for name, postures in everyday.items() if own.scores(postures[len(postures) // 2]).min() < 1],
            )
        labels, entries = [], list(self._motion_entries(newest))
        for entry in self._templates.motions.entries:
            yield_to_frames()
            if entry.motion.score(segmented.motions[0].postures) < LOOKALIKE_SCORE:
                labels.append(entry.label)
        return Lookalikes(
            labels, [name for name, p in everyday.items() if any(entry.score(p) < 1 for entry in entries)]
        )

    def _segmented(self, example: Example, kind: Kind) -> SegmentedExample | None:
        """None if this pipeline cannot see the gesture in the example."""

        def segmented() -> SegmentedExample | None:
            try:
                segmenter = LandmarkTakeSegmenter(self._model, self._model.as_streamed(example.track), example.track.t)
            except EnrollmentError:
                return None
            if (segment := segmenter.largest_segment(kind)) is None:
                return None
            return SegmentedExample(self._model, segmenter.postures, segment, segmenter.is_distinctive(segment))

        return cached(example.track, (self._model, kind), segmented)

    def _examples(self, gesture: Gesture, kind: Kind) -> Iterator[SegmentedExample]:
        for example in gesture.examples if gesture.settings.kind == kind else ():
            if segmented := self._segmented(example, kind):
                yield from (segmented, segmented.mirrored) if gesture.settings.either_hand else (segmented,)

    def _motion_entries(self, target: Target) -> Iterator[PostureMotionEntry]:
        for example in self._examples(target.gesture, "motion"):
            side = self._model.side(example.motions[0].involvement)
            for number, motion in enumerate(example.motions):
                strictness = (MOTIONS.other_count_strictness if number else 1) / _leniency(target.gesture)
                yield PostureMotionEntry(target.label, target.group, side, motion, strictness)

    def _pose_entries(self, target: Target) -> Iterator[PoseEntry]:
        for example in self._examples(target.gesture, "pose"):
            tolerance = self._model.pose_tolerance(example.pose)
            side = self._model.side(tolerance.weights[self._model.layout.bounds[:-1]])
            tolerance = replace(tolerance, threshold=tolerance.threshold * _leniency(target.gesture))
            yield PoseEntry(target.label, target.group, side, example.pose, tolerance)


def _leniency(gesture: Gesture) -> float:
    return gesture.settings.sensitivity / float(len(gesture.examples) ** MOTIONS.examples_power)
