"""Demonstrated motions as templates of votes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gestured.models.library.gestures import Example
from gestured.pipelines.candidates import Label, Side
from gestured.pipelines.matching.spotting import Check, MotionTemplates, new_template_id
from gestured.pipelines.rgbd.parameters import SPOTTING as PARAMS
from gestured.pipelines.rgbd.quantization import QuantizedKeypoints, quantized_keypoints
from gestured.pipelines.rgbd.views import DepthMethod, merged
from gestured.pipelines.rgbd.votes import VoteTable, Window
from gestured.sensors.frames import MAX_CROP_GAP_S, Floats, Times
from gestured.sensors.track import Track

# The amounts of a crop, which add up over a performance: its moving keypoints times its seconds, those seconds, and
# how far the keypoints travelled.
KEYPOINTS, SECONDS, TRAVEL = AMOUNTS = range(3)


class VoteTemplate:
    """From one example, or from several that vote together."""

    def __init__(self, method: DepthMethod, examples: Sequence[Example], mirrored: bool) -> None:
        self.id, tracks = new_template_id(), [example.track for example in examples]
        spans = np.array([method.movement(track, PARAMS.template_trim) for track in tracks])
        amounts = [_amounts(track, span, method) for track, span in zip(tracks, spans, strict=True)]
        frames = max(round(np.mean([len(crops) for crops in amounts])), PARAMS.min_template_frames)
        self.windows: list[Window] = merged(
            [
                method.windows(track, mirrored, np.linspace(start, end, frames), PARAMS.template_radius_s)
                for track, (start, end) in zip(tracks, spans, strict=True)
            ]
        )
        self.amounts: Floats = np.mean([crops.sum(axis=0) for crops in amounts], axis=0) + PARAMS.min_amount
        usual = PARAMS.voting_threshold if method.voting else PARAMS.alstf_threshold
        self.threshold: float = usual * (self.amounts[SECONDS] / PARAMS.usual_s) ** PARAMS.length_power


@dataclass(frozen=True)
class VoteEntry:
    label: Label
    group: str | None
    template: VoteTemplate
    sensitivity: float
    side: Side | None = None

    @property
    def template_id(self) -> int:
        return self.template.id


class VoteTemplates(MotionTemplates):
    """A stream's ticks are its crops' amounts."""

    entries: Sequence[VoteEntry]

    def __init__(self, method: DepthMethod, entries: Sequence[VoteEntry]) -> None:
        lengths = [len(entry.template.windows) for entry in entries]
        super().__init__(PARAMS.spotting, entries, lengths, [e.template.threshold * e.sensitivity for e in entries])
        self.table = VoteTable([window for entry in entries for window in entry.template.windows]) if entries else None
        self.rest_votes = np.array([self.table.votes(part) for part in method.rest if self.table], np.float32)

    def is_idle(self, ticks: Floats) -> bool:
        return not ticks[:, KEYPOINTS].any()

    def verify(self, index: int, performance: Floats, proposed: float) -> Check:
        # A template starts with its movement. Rest before a span would let half a performance pass for a whole one.
        idle_ticks = int(np.argmax(performance[:, KEYPOINTS] > 0))
        amounts = performance[idle_ticks:].sum(axis=0)
        ratios = (amounts + PARAMS.min_amount) / self.entries[index].template.amounts
        keypoints, seconds, travel = map(math.log, ratios.tolist())
        penalty = (
            PARAMS.keypoints_penalty * max(abs(keypoints) - PARAMS.keypoints_slack, 0)
            + PARAMS.duration_penalty * max(abs(seconds) - PARAMS.duration_slack, 0)
            + max(-travel - PARAMS.travel_slack, 0)
        )
        return Check(proposed * math.exp(penalty), float(amounts[KEYPOINTS]), math.exp(travel), idle_ticks)

    def is_near_miss(self, index: int, performance: Floats) -> bool:
        return False  # flow and place are in every code: reversed or with the other arm, nothing matches


def crop_amounts(keypoints: QuantizedKeypoints, seconds: float) -> Floats:
    return np.array([len(keypoints.words.places) * seconds, seconds, keypoints.travel], np.float32)


def _amounts(track: Track, span: Times, method: DepthMethod) -> Floats:
    """A row for each crop in the span."""
    assert track.crops
    t, keypoints = track.crops.t, quantized_keypoints(track, False, method.with_forests)
    rows = np.array(list(map(crop_amounts, keypoints, np.diff(t, prepend=t[0]).clip(0, MAX_CROP_GAP_S), strict=True)))
    return np.asarray(rows[(t >= span[0]) & (t <= span[1])])
