"""A pipeline that matches postures made from landmarks. A `PostureModel` says which."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gestured.models.library.gestures import Example, Gesture
from gestured.models.library.settings import EnrollmentError, Kind
from gestured.pipelines.enrollment.landmark_takes import LandmarkTakeSegmenter, Segment
from gestured.pipelines.feature_cache import cached
from gestured.pipelines.matching.landmark_matcher import Banks, LandmarkMatcher
from gestured.pipelines.matching.motion_templates import Motion, MotionEntry, MotionTemplates, other_counts
from gestured.pipelines.matching.pose_templates import PoseEntry, PoseTemplates
from gestured.pipelines.matching.posture_model import PostureModel
from gestured.pipelines.matching.postures import RATE_HZ, trimmed
from gestured.pipelines.protocol import TOO_ALIKE, Lookalikes, Visibility
from gestured.pipelines.scheduling import yield_to_frames
from gestured.sensors.frames import Floats
from gestured.sensors.track import Track

_OTHER_COUNT_STRICTNESS = 1.15  # so that "twice" and "three times" can still be two gestures


@dataclass
class ExampleTemplates:
    """What one example teaches. The templates are made when first needed: a dictionary is often only searched."""

    model: PostureModel
    postures: Floats
    span: Segment
    is_distinctive: bool

    @cached_property
    def mirrored(self) -> ExampleTemplates:
        return ExampleTemplates(self.model, self.model.layout.mirrored(self.postures), self.span, self.is_distinctive)

    @cached_property
    def motions(self) -> list[Motion]:
        layout, shown = self.model.layout, self.postures[self.span.whole]
        return [Motion(layout, postures) for postures in (shown, *other_counts(layout, shown))]

    @cached_property
    def pose(self) -> Floats:
        return np.asarray(np.median(self.postures[self.span.hold], axis=0), np.float32)


class LandmarkPipeline:
    uses_depth = False

    def __init__(self, name: str, model: PostureModel) -> None:
        self.name, self._model, self.shows_in_depth = name, model, model.shows_in_depth
        self.learn(())

    def segmenter(self, track: Track, is_live: bool) -> LandmarkTakeSegmenter:
        return LandmarkTakeSegmenter(self._model, self._model.take(track), track.t)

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
        layout, manner = self._model.layout, self._model.parameters
        self.banks = Banks(
            MotionTemplates(layout, manner.spotting, motions), _patient(PoseTemplates(layout, manner, poses), motions)
        )

    def watch(self) -> LandmarkMatcher:
        return LandmarkMatcher(self.name, self._model.reader(), lambda: self.banks)

    def lookalikes(self, gesture: Gesture) -> Lookalikes:
        newest = replace(gesture, examples=gesture.examples[-1:])
        templates = self._example_templates(newest.examples[0], gesture.settings.kind)
        if templates is None:
            return Lookalikes()
        banks, layout = self.banks, self._model.layout
        shares = self._model.parameters.trim_shares
        everyday = {
            name: postures[trimmed(layout, postures, shares)] for name, postures in self._model.everyday().items()
        }
        if gesture.settings.kind == "pose":
            own = PoseTemplates(layout, self._model.parameters, list(self._pose_entries(newest)))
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

    def _example_templates(self, example: Example, kind: Kind) -> ExampleTemplates | None:
        """None if this pipeline cannot see the gesture in the example."""

        def study() -> ExampleTemplates | None:
            try:
                segmenter = LandmarkTakeSegmenter(self._model, self._model.as_streamed(example.track), example.track.t)
            except EnrollmentError:
                return None
            if (segment := segmenter.largest_segment(kind)) is None:
                return None
            return ExampleTemplates(self._model, segmenter.postures, segment, segmenter.is_distinctive(segment))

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
            pose = self._model.pose_tolerance(templates.pose)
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
