"""The depth crops as a modality, and its motion templates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from gestured.models.library.gestures import Example
from gestured.models.library.settings import EnrollmentError, Kind
from gestured.pipelines.candidates import Side
from gestured.pipelines.enrollment.depth_takes import DepthTakeSegmenter
from gestured.pipelines.feature_cache import cached
from gestured.pipelines.matching.calibration import pipeline_of
from gestured.pipelines.matching.parameters import PROPOSALS
from gestured.pipelines.matching.postures import RATE_HZ
from gestured.pipelines.matching.templates import DEPTH
from gestured.pipelines.protocol import Template
from gestured.pipelines.registry import Input
from gestured.pipelines.rgbd.parameters import SPOTTING as PARAMS
from gestured.pipelines.rgbd.quantization import quantized_keypoints
from gestured.pipelines.rgbd.views import DepthMethod, PhaseModels
from gestured.sensors.track import Track


@dataclass(frozen=True)
class ShownInDepth:
    """travel: of the moving keypoints, in pixels."""

    duration_s: float
    travel: float
    is_distinctive: bool = False
    seen_share: float = 1.0
    side: Side | None = None


@dataclass(frozen=True, eq=False)
class DepthModality:
    """methods: by the names of their terms. alone: no landmark pipeline runs beside it."""

    methods: Mapping[str, DepthMethod]
    alone: bool
    name: str = field(default=DEPTH, init=False)
    input: Input = field(default="depth", init=False)

    @property
    def with_forests(self) -> bool:
        return any(method.with_forests for method in self.methods.values())

    def joined(self, other: DepthModality) -> DepthModality:
        return replace(self, methods={**self.methods, **other.methods})

    def segmenter(self, track: Track, is_live: bool) -> DepthTakeSegmenter:
        if track.crops is None and self.alone:
            raise EnrollmentError(
                f"nobody was seen in depth, which {pipeline_of(min(self.methods))} needs", "nobody_seen"
            )
        tracked_share = 0 if track.body is None else np.isfinite(track.body).any(axis=(1, 2)).mean()
        if track.crops is None or (is_live and not self.alone and tracked_share > PARAMS.tracked_share):
            raise EnrollmentError.nobody_seen()
        return DepthTakeSegmenter(track.crops)

    def shown(self, example: Example, kind: Kind, mirrored: bool) -> ShownInDepth | None:
        def shown() -> ShownInDepth | None:
            if not (span := next(iter(self.methods.values())).movement(track)) or track.crops is None:
                return None
            crops = zip(track.crops.t, quantized_keypoints(track, False, self.with_forests), strict=True)
            return ShownInDepth(span[1] - span[0], sum(crop.travel for t, crop in crops if span[0] <= t <= span[1]))

        track = example.track
        return cached(track, ShownInDepth, shown) if kind == "motion" and track.crops else None

    def motions(self, templates: Sequence[Template]) -> DepthMotions:
        return DepthMotions(self.methods, templates)


class DepthMotions:
    """Template k is in row `rows[k]`, or -1 if it has no depth.

    models: by method. `model_numbers` has each row's model, since `voting` makes one of all examples of a gesture.
    """

    def __init__(self, methods: Mapping[str, DepthMethod], templates: Sequence[Template]) -> None:
        self.methods, self.count = methods, len(templates)
        self.numbers = np.flatnonzero([DEPTH in template.shown for template in templates])
        own = [templates[number] for number in self.numbers.tolist()]
        self.rows, self.is_used = np.full(len(templates), -1), bool(own)
        self.rows[self.numbers] = np.arange(len(own))
        self.durations_s, self.travels = (
            np.array([getattr(t.shown[DEPTH], name) for t in own]) for name in ("duration_s", "travel")
        )
        self.leniencies = np.array([template.leniency if DEPTH in template.sufficient else 0 for template in own])
        longest_s = self.durations_s[self.leniencies > 0].max(initial=0)
        self.max_ticks = min(round(longest_s * PARAMS.max_duration_ratio * RATE_HZ), PROPOSALS.max_ticks)
        self.models, self.model_numbers = {}, {}
        for name, method in methods.items() if own else ():
            alike = [
                list(run) for _, run in groupby(own, key=lambda t: (t.label, t.is_mirrored) if method.voting else t)
            ]
            self.models[name] = PhaseModels(method, [([t.example for t in run], run[0].is_mirrored) for run in alike])
            self.model_numbers[name] = np.arange(len(alike)).repeat(list(map(len, alike)))
