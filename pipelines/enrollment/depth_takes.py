"""Segmenting a take by its depth alone, cheaply enough to do it over and over while recording."""

from dataclasses import dataclass

import numpy as np

from gestured.models.library.settings import MAX_TAKE_S, EnrollmentError, Kind
from gestured.pipelines.enrollment.segmentation import Take, TakeSegmenter
from gestured.pipelines.rgbd.features import nearer
from gestured.sensors.frames import MAX_CROP_GAP_S
from gestured.sensors.track import CropSequence


@dataclass(frozen=True)
class DepthTakeParameters:
    """Areas are in pixels of a depth crop, of which a hand covers about a hundred."""

    moving_pixels: int = 12  # that change between two crops: fewer are noise
    displaced_pixels: int = 120  # that are nearer than at rest: a raised hand
    min_total_pixels: int = 150  # that change over a whole movement: less is a twitch
    pause_s: float = 2.5  # with a hand raised, a stillness must last this long to be a rest
    spare_s: float = 0.5  # below the limit of a take, because a movement's slow start and end go unnoticed


PARAMS = DepthTakeParameters()


class DepthTakeSegmenter(TakeSegmenter):
    """Its samples are the crops. It finds only motions."""

    def __init__(self, crops: CropSequence) -> None:
        self._t, depths = crops.t, crops.pictures[:, 1]
        reframed = np.diff(crops.t, prepend=-np.inf) > MAX_CROP_GAP_S
        self._changed, self._is_displaced, rest = np.zeros(len(depths), int), np.zeros(len(depths), bool), depths[0]
        for at, depth in enumerate(depths):
            if reframed[at]:
                rest = depth
            else:
                self._changed[at] = np.count_nonzero(nearer(depth, depths[at - 1]) | nearer(depths[at - 1], depth))
                self._is_displaced[at] = np.count_nonzero(nearer(depth, rest)) > PARAMS.displaced_pixels
        super().__init__(self._changed < PARAMS.moving_pixels, reframed)

    def largest(self, kind: Kind | None) -> Take:
        if kind == "pose" or (movement := self.largest_movement()).start == 0:  # no movement has the first crop
            raise EnrollmentError.no_gesture(kind)
        return self._take(movement, kind)

    def _is_rest(self, still: slice, rest_s: float) -> bool:
        return self._duration_s(still) >= (PARAMS.pause_s if self._is_displaced[still.stop - 1] else rest_s)

    def _movement(self, moving: slice) -> slice | None:
        return moving if self._amount(moving) >= PARAMS.min_total_pixels else None

    def _amount(self, movement: slice) -> float:
        return float(self._changed[movement].sum())

    def _duration_s(self, movement: slice, kind: Kind | None = None) -> float:
        return float(self._t[movement.stop - 1] - self._t[movement.start])

    def _is_deliberate(self, movement: slice, kind: Kind | None) -> bool:
        return kind != "pose"

    def _was_seen_whole(self, movement: slice) -> bool:
        """Not if it was already under way, nor if it is a walk, which ends in a new framing."""
        return not self._breaks[max(movement.start - 1, 0) : movement.stop + 1].any()

    def _take(self, movement: slice, kind: Kind | None) -> Take:
        start, end = self._t[movement][~self._at_rest[movement]][[0, -1]].tolist()
        if end - start > MAX_TAKE_S - PARAMS.spare_s:
            raise EnrollmentError.too_long()
        return Take("motion", start, end, is_distinctive=False)
