"""Building the `alstf` and `voting` pipelines, and what they learn from examples."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from gestured.models.library.gestures import Example, Gesture
from gestured.models.library.settings import EnrollmentError, Kind
from gestured.pipelines.candidates import UNTRACKED
from gestured.pipelines.enrollment.depth_takes import DepthTakeSegmenter
from gestured.pipelines.feature_cache import cached
from gestured.pipelines.protocol import LOOKALIKE_SCORE, Lookalikes, Observation, PipelineParts, Target, Visibility
from gestured.pipelines.registry import DEPTH_PIPELINES
from gestured.pipelines.rgbd.matcher import DepthMatcher
from gestured.pipelines.rgbd.options import AlstfOptions
from gestured.pipelines.rgbd.parameters import SPOTTING as PARAMS
from gestured.pipelines.rgbd.quantization import quantized_keypoints
from gestured.pipelines.rgbd.templates import VoteEntry, VoteTemplate, VoteTemplates
from gestured.pipelines.rgbd.views import DepthMethod
from gestured.pipelines.scheduling import yield_to_frames
from gestured.sensors.frames import Person
from gestured.sensors.track import Track


def build_voting(name: str, options: None, running: Collection[str]) -> PipelineParts:
    method = DepthMethod(voting=True, with_forests=True)
    return PipelineParts([DepthPipeline(name, method, alone=set(running) <= DEPTH_PIPELINES)], [method])


def build_alstf(name: str, options: AlstfOptions, running: Collection[str]) -> PipelineParts:
    method = DepthMethod(voting=False, with_forests="voting" in running)
    ranking = replace(method, phases=method.phases if options.order else 1, place=options.place)
    return PipelineParts([DepthPipeline(name, method, alone=set(running) <= DEPTH_PIPELINES)], [ranking])


class DepthPipeline:
    """`alone`: no landmark pipeline runs beside it."""

    uses_depth = shows_in_depth = True

    def __init__(self, name: str, method: DepthMethod, alone: bool) -> None:
        self.name, self._method, self._alone = name, method, alone
        self.learn(())

    def segmenter(self, track: Track, is_live: bool) -> DepthTakeSegmenter:
        if track.crops is None and self._alone:
            raise EnrollmentError(f"nobody was seen in depth, which {self.name} needs", "nobody_seen")
        tracked_share = 0 if track.body is None else np.isfinite(track.body).any(axis=(1, 2)).mean()
        if track.crops is None or (is_live and not self._alone and tracked_share > PARAMS.tracked_share):
            raise EnrollmentError.nobody_seen()
        return DepthTakeSegmenter(track.crops)

    def visibility(self, example: Example, kind: Kind) -> Visibility:
        return Visibility.SOMETHING if kind == "motion" and self._method.movement(example.track) else Visibility.NOTHING

    def learn(self, targets: Sequence[Target]) -> None:
        targets = [target for target in targets if any(example.track.crops for example in target.gesture.examples)]
        with ThreadPoolExecutor(2) as threads:  # quantizing a library's crops is most of a start
            entries = threads.map(lambda target: list(self._entries(target)), targets)
        self._templates = VoteTemplates(self._method, list(chain.from_iterable(entries)))

    def lookalikes(self, gesture: Gesture) -> Lookalikes:
        track = gesture.examples[-1].track
        entries = [replace(e, group=None) for e in self._templates.entries if e.label.gesture != gesture.name]
        others = VoteTemplates(self._method, entries)
        matcher, found = DepthMatcher(self.name, self._method, lambda: others), []
        times = track.crops.t if track.crops else ()
        for t, keypoints in zip(times, quantized_keypoints(track, False, self._method.with_forests), strict=True):
            yield_to_frames()
            found += matcher.step(Observation(t, Person(UNTRACKED), keypoints))
        return Lookalikes([each.label for each in found + matcher.finish() if each.score < LOOKALIKE_SCORE])

    def matcher(self) -> DepthMatcher:
        return DepthMatcher(self.name, self._method, lambda: self._templates)

    def _entries(self, target: Target) -> Iterator[VoteEntry]:
        settings = target.gesture.settings
        for examples, mirrored in self._method.example_groups(target.gesture) if settings.kind == "motion" else ():
            key = VoteTemplate, self._method, mirrored, *(example.id for example in examples[1:])
            template = cached(examples[0].track, key, partial(VoteTemplate, self._method, examples, mirrored))
            yield VoteEntry(target.label, target.group, template, settings.sensitivity)
