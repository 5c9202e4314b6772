"""A pipeline that matches postures made from landmarks. A `Sense` says which."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from gestured.models.library.gestures import Example, Gesture
from gestured.models.library.settings import EnrollmentError, Kind
from gestured.pipelines.enrollment.landmark_takes import Span, Timeline, trimmed
from gestured.pipelines.feature_cache import derived
from gestured.pipelines.matching.landmark_matcher import Banks, PostureWatcher
from gestured.pipelines.matching.motion_templates import Motion, MotionBank, MotionEntry, other_counts
from gestured.pipelines.matching.pose_templates import PoseBank, PoseEntry
from gestured.pipelines.matching.posture_model import Sense
from gestured.pipelines.matching.postures import RATE_HZ, resampled
from gestured.pipelines.protocol import TOO_ALIKE, Doubts, Sight, Take
from gestured.pipelines.scheduling import yield_to_frames
from gestured.sensors.frames import Floats, Times
from gestured.sensors.track import Track

_MIN_SEEN_S = 0.2
_OTHER_COUNT_STRICTNESS = 1.15  # so that "twice" and "three times" can still be two gestures
_GONE_S = 0.6
_TELLING_SHARE = 0.6  # of a demonstration: a hand that is seen for less would be missed as often


@dataclass
class Lesson:
    """What one example teaches. The templates are made when first needed: a dictionary is often only searched."""

    sense: Sense
    postures: Floats
    span: Span
    seen_share: float

    @cached_property
    def mirrored(self) -> Lesson:
        return Lesson(self.sense, self.sense.anatomy.mirrored(self.postures), self.span, self.seen_share)

    @cached_property
    def motions(self) -> list[Motion]:
        anatomy, shown = self.sense.anatomy, self.postures[self.span.whole]
        return [Motion(anatomy, postures) for postures in (shown, *other_counts(anatomy, shown))]

    @cached_property
    def is_telling(self) -> bool:
        return self.seen_share > _TELLING_SHARE and self.sense.is_telling(
            self.postures[self.span.shown], self.span.kind
        )

    @cached_property
    def pose(self) -> Floats:
        return np.asarray(np.median(self.postures[self.span.hold], axis=0), np.float32)


class LandmarkPipeline:
    needs_depth = False

    def __init__(self, name: str, sense: Sense) -> None:
        self.name, self._sense = name, sense
        self.learn(())

    def examine(self, track: Track, kind: Kind | None) -> Take:
        if not (seen := self._timeline(self._sense.take(track))):
            raise EnrollmentError.nobody_seen()
        times, timeline = seen
        span = timeline.best(kind)
        return self._take(times, timeline, span, kind)

    def completed(self, track: Track, kind: Kind | None) -> Take | Literal["waiting", "recording"]:
        if not (seen := self._timeline(self._sense.take(track))):
            return "waiting"
        times, timeline = seen
        span = timeline.first_complete(kind)
        if span == "recording" and track.t[-1] - times[-1] > _GONE_S:  # a hand goes to rest out of view
            span = timeline.best(kind)
            span = span if timeline.shows_gesture(span) else "waiting"
        return self._take(times, timeline, span, kind) if isinstance(span, Span) else span

    def sees(self, example: Example, kind: Kind) -> Sight:
        lesson = self._lesson(example, kind)
        return Sight.NOTHING if lesson is None else Sight.THE_GESTURE if lesson.is_telling else Sight.SOMETHING

    def learn(self, gestures: Sequence[Gesture]) -> None:
        motions = [entry for gesture in gestures for entry in self._motion_entries(gesture)]
        poses = [entry for gesture in gestures for entry in self._pose_entries(gesture)]
        anatomy, manner = self._sense.anatomy, self._sense.manner
        self.banks = Banks(
            MotionBank(anatomy, manner.rules, motions), _patient(PoseBank(anatomy, manner, poses), motions)
        )

    def watch(self) -> PostureWatcher:
        return PostureWatcher(self.name, self._sense.reader(), lambda: self.banks)

    def doubts(self, gesture: Gesture) -> Doubts:
        newest = replace(gesture, examples=gesture.examples[-1:])
        lesson = self._lesson(newest.examples[0], gesture.settings.kind)
        if lesson is None:
            return Doubts()
        banks, anatomy = self.banks, self._sense.anatomy
        shares = self._sense.manner.trim_shares
        everyday = {
            name: postures[trimmed(anatomy, postures, shares)] for name, postures in self._sense.everyday().items()
        }
        if gesture.settings.kind == "pose":
            own = PoseBank(anatomy, self._sense.manner, list(self._pose_entries(newest)))
            others = list(banks.poses.names[banks.poses.scores(lesson.pose) < TOO_ALIKE])
            habits = [name for name, postures in everyday.items() if own.scores(postures[len(postures) // 2]).min() < 1]
        else:
            shown, others = lesson.motions[0].postures, []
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
        return Doubts(others, habits)

    def _take(self, times: Times, timeline: Timeline, span: Span, asked: Kind | None) -> Take:
        timeline.check(span, asked)
        start, end = times[[span.whole.start, span.whole.stop - 1]].tolist()
        return Take(span.kind, start, end, self._studied(times, timeline, span).is_telling)

    def _studied(self, times: Times, timeline: Timeline, span: Span) -> Lesson:
        return Lesson(
            self._sense,
            timeline.postures,
            span,
            float(timeline.seen[span.shown].sum() / max(len(times[span.shown]), 1)),
        )

    def _timeline(self, take: tuple[Times, Floats] | None) -> tuple[Times, Timeline] | None:
        if take is None:
            return None
        times, ticks = resampled(self._sense.anatomy, *take)
        if len(times) <= _MIN_SEEN_S * RATE_HZ:
            return None
        next_seen = take[0][np.searchsorted(take[0], times).clip(0, len(take[0]) - 1)]
        return times, Timeline(self._sense, ticks, seen=next_seen - times < _MIN_SEEN_S)

    def _lesson(self, example: Example, kind: Kind) -> Lesson | None:
        """None if this pipeline cannot see the gesture in the example."""

        def study() -> Lesson | None:
            if not (seen := self._timeline(self._sense.as_streamed(example.track))):
                return None
            times, timeline = seen
            span = timeline.best(kind)
            return self._studied(times, timeline, span) if timeline.shows_gesture(span) else None

        return derived(example.track, (self._sense, kind), study)

    def _ways(self, gesture: Gesture, kind: Kind) -> Iterator[Lesson]:
        for example in gesture.examples if gesture.settings.kind == kind else ():
            if lesson := self._lesson(example, kind):
                yield from (lesson, lesson.mirrored) if gesture.settings.either_hand else (lesson,)

    def _motion_entries(self, gesture: Gesture) -> Iterator[MotionEntry]:
        for lesson in self._ways(gesture, "motion"):
            side = self._sense.side(lesson.motions[0].involvement)
            for index, motion in enumerate(lesson.motions):
                strictness = (_OTHER_COUNT_STRICTNESS if index else 1) / _leniency(gesture)
                yield MotionEntry(gesture.name, motion, side, strictness)

    def _pose_entries(self, gesture: Gesture) -> Iterator[PoseEntry]:
        for lesson in self._ways(gesture, "pose"):
            pose = self._sense.pose(lesson.pose)
            side = self._sense.side(pose.weights[self._sense.anatomy.bounds[:-1]])
            pose = replace(pose, threshold=pose.threshold * _leniency(gesture))
            yield PoseEntry(gesture.name, lesson.pose, pose, side)


def _leniency(gesture: Gesture) -> float:
    """Several examples cover more ground between them, so each needs to reach a little less far."""
    return gesture.settings.sensitivity / float(len(gesture.examples) ** 0.05)


def _patient(poses: PoseBank, motions: Sequence[MotionEntry]) -> PoseBank:
    """A pose in which some motion pauses must be held for longer than that pause."""
    if not poses.entries:
        return poses
    pauses = np.zeros(len(poses.entries))
    for entry in motions:
        yield_to_frames()
        postures = entry.motion.postures
        calm = poses.anatomy.lengths(np.diff(postures, axis=0)).max(axis=1) < 0.25 / RATE_HZ
        pauses = np.maximum(pauses, (poses.scores(postures[1:][calm]) < 1).sum(axis=0))
    waits = np.where(pauses >= 3, np.minimum(1.5 * pauses, 2 * RATE_HZ), 0)
    entries = zip(poses.entries, waits, strict=True)
    return PoseBank(poses.anatomy, poses.manner, [replace(e, wait_ticks=int(wait)) for e, wait in entries])
