"""Finding the demonstration in a take from its depth alone, cheaply enough to do it over and over while recording."""

from typing import Literal

import numpy as np

from gestured.models.library.settings import MAX_TAKE_S, EnrollmentError, Kind
from gestured.pipelines.enrollment.landmark_takes import runs
from gestured.pipelines.protocol import Take
from gestured.pipelines.rgbd.features import nearer
from gestured.sensors.frames import MAX_CROP_GAP_S
from gestured.sensors.track import CropSequence

# In pixels of a crop, of which a hand has about a hundred.
_STIRRING, _AWAY, _MIN_TOTAL = 12, 120, 150
_RECORDED_REST_S, _LIVE_REST_S, _PAUSE_S = 1.0, 0.55, 2.5


class DepthTakeSegmenter:
    def __init__(self, crops: CropSequence) -> None:
        self._t, depths = crops.t, crops.pictures[:, 1]
        self._cuts = np.diff(crops.t, prepend=-np.inf) > MAX_CROP_GAP_S
        self._moved, self._away, rest = np.zeros(len(depths), int), np.zeros(len(depths), bool), depths[0]
        for at, depth in enumerate(depths):
            if self._cuts[at]:
                rest = depth
            else:
                self._moved[at] = np.count_nonzero(nearer(depth, depths[at - 1]) | nearer(depths[at - 1], depth))
                self._away[at] = np.count_nonzero(nearer(depth, rest)) > _AWAY

    def best(self, kind: Kind | None) -> Take:
        bursts = self._bursts(_RECORDED_REST_S)
        if kind == "pose" or not bursts:
            raise EnrollmentError.no_gesture(kind)
        return self._take(max(bursts, key=lambda burst: self._moved[burst].sum()))

    def first_complete(self) -> Take | Literal["waiting", "recording"]:
        for burst in self._bursts(_LIVE_REST_S):
            if burst.stop == len(self._t) and self._t[-1] - self._t[burst.start] <= MAX_TAKE_S:
                return "recording"
            # Not what was already under way, nor a walk, which ends in a new framing.
            if not self._cuts[max(burst.start - 1, 0) : burst.stop + 1].any():
                return self._take(burst)
        return "waiting"

    def _bursts(self, rest_s: float) -> list[slice]:
        """The stretches between rests. A pause away from the resting posture has to be longer to be one."""
        busy = np.ones(len(self._t), bool)
        for run in runs(self._moved < _STIRRING):
            needed_s = _PAUSE_S if self._away[run.stop - 1] else rest_s
            busy[run] = run.start > 0 and self._t[run.stop - 1] - self._t[run.start] < needed_s
        return [burst for burst in runs(busy & ~self._cuts) if self._moved[burst].sum() >= _MIN_TOTAL]

    def _take(self, burst: slice) -> Take:
        start, end = self._t[burst][self._moved[burst] >= _STIRRING][[0, -1]].tolist()
        if end - start > MAX_TAKE_S - 0.5:
            raise EnrollmentError.too_long()
        return Take("motion", start, end, is_distinctive=False)
