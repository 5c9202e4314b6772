"""Demonstrated poses as templates, and how long each must be kept still."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gestured.pipelines.candidates import Label, Side
from gestured.pipelines.matching.parameters import POSES as PARAMS
from gestured.pipelines.matching.parameters import ModelParameters
from gestured.pipelines.matching.posture_model import PoseTolerance
from gestured.pipelines.matching.postures import RATE_HZ, PostureLayout
from gestured.pipelines.matching.template_set import TemplateSet
from gestured.pipelines.scheduling import yield_to_frames
from gestured.sensors.frames import Floats


@dataclass(frozen=True)
class PoseEntry:
    """One way to hold a gesture. It has to be kept still for `wait_ticks` longer than usual."""

    label: Label
    group: str | None
    side: Side | None
    posture: Floats
    tolerance: PoseTolerance
    wait_ticks: int = 0

    @property
    def scales(self) -> Floats:
        """From differences of postures to shares of the threshold."""
        return self.tolerance.weights / self.tolerance.threshold


class PoseTemplates(TemplateSet):
    entries: Sequence[PoseEntry]

    def __init__(self, layout: PostureLayout, params: ModelParameters, entries: Sequence[PoseEntry]) -> None:
        super().__init__(entries)
        self.layout, self._params = layout, params
        shape = len(entries), len(layout.neutral)
        self._postures = np.array([entry.posture for entry in entries], np.float32).reshape(shape)
        self._scales = np.array([entry.scales for entry in entries], np.float32).reshape(shape)
        self.label_numbers = {label: number for number, label in enumerate(self.labels)}
        self.is_common = np.array([entries[first].group is None for first in self.label_bounds[:-1]], bool)

    def scores(self, postures: Floats) -> Floats:
        """(…, values) to (…, entries)."""
        return np.asarray(np.linalg.norm((postures[..., None, :] - self._postures) * self._scales, axis=-1))

    def outlasting(self, motions: Sequence[Floats]) -> PoseTemplates:
        """With each pose of the common group held for longer than any of these motions pauses in it."""
        if not self.entries:
            return self
        pauses = np.zeros(len(self.entries))
        for postures in motions:
            yield_to_frames()
            is_slow = self.layout.lengths(np.diff(postures, axis=0)).max(axis=1) < PARAMS.pause_speed / RATE_HZ
            pauses = np.maximum(pauses, (self.scores(postures[1:][is_slow]) < 1).sum(axis=0))
        waits = np.minimum(PARAMS.pause_margin * pauses, PARAMS.max_wait_s * RATE_HZ) * (
            pauses >= PARAMS.min_pause_ticks
        )
        entries = [
            entry if entry.group else replace(entry, wait_ticks=int(wait))
            for entry, wait in zip(self.entries, waits, strict=True)
        ]
        return PoseTemplates(self.layout, self._params, entries)

    def settled_ticks(self, entry: PoseEntry, score: float, recent: Floats) -> int:
        """For how long the pose has been still, if that is long enough, or else 0."""
        tolerance, extra = entry.tolerance, entry.wait_ticks + self._params.doubt_ticks * score**2
        if tolerance.restless_ticks:
            before = recent[-PARAMS.restless_ticks :] * tolerance.weights
            travel = np.maximum(np.linalg.norm(np.diff(before, axis=0), axis=1) - PARAMS.jitter_per_tick, 0).sum()
            detour = travel - PARAMS.direct_travel * np.linalg.norm(before - before[-1], axis=1).max()
            extra += tolerance.restless_ticks * min(max(detour / PARAMS.restless_detour, 0), 1)
        weights = np.where(self.layout.anchored, tolerance.weights, PARAMS.path_weight)
        for least, spread in self._params.settling:
            settling = recent[-(ticks := least + round(extra)) :]
            if len(settling) == ticks and self.layout.lengths(settling.std(axis=0) * weights).max() < spread:
                return ticks
        return 0
