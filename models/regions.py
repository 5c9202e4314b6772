"""Parts of a picture: cutting them out for a network, and noticing whether anything has changed in them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from gestured.sensors.frames import Flags, Floats, Picture

_CELLS = 40
_CHANGED_LEVELS = 9  # of 255, after averaging: above a dim webcam's noise
_CHANGED_CELLS = 4


@dataclass(frozen=True)
class Region:
    """A square of the picture, in pixels, turned clockwise by `angle` radians about its centre."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    @classmethod
    def whole(cls, picture: Picture) -> "Region":
        height, width = picture.shape[:2]
        return cls(width / 2, height / 2, max(width, height))

    @classmethod
    def facing(cls, centre: Floats, up: Floats, side: float) -> "Region":
        """The square whose top lies in the direction `up`."""
        return cls(float(centre[0]), float(centre[1]), float(side), math.atan2(up[0], -up[1]))

    @property
    def centre(self) -> Floats:
        return np.array([self.x, self.y], np.float32)

    @property
    def rotation(self) -> Floats:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.array([[cos, -sin], [sin, cos]], np.float32)

    def distance(self, other: "Region") -> float:
        """Between the centres, in sides of the larger."""
        return math.hypot(self.x - other.x, self.y - other.y) / max(self.side, other.side)

    def to_picture(self, points: Floats) -> Floats:
        """(…, 2) fractions of the square, to pixels."""
        return np.asarray((points - 0.5) @ self.rotation.T * self.side + (self.x, self.y), np.float32)

    def crop(self, picture: Picture, size: int) -> Picture:
        corner = self.to_picture(np.zeros(2, np.float32))
        matrix = np.column_stack([self.rotation * (self.side / size), corner])
        if self.side > 2.5 * size:  # sampling so sparsely would alias, and a large picture would differ from its copy
            picture, matrix = (
                np.asarray(cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)),
                matrix / 2,
            )
        return np.asarray(cv2.warpAffine(picture, matrix, (size, size), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP))


class Snapshot:
    """How a region looked when a network last ran on it. Slow movement adds up against it until it counts."""

    def __init__(self, picture: Picture, region: Region) -> None:
        self._shape = picture.shape
        limits = np.array(picture.shape[1::-1])
        self._low = (region.centre - region.side / 2).astype(int).clip(0, limits - 1)
        self._high = (region.centre + region.side / 2).astype(int).clip(self._low + 1, limits)
        self._cells = self._sample(picture)

    def differs(self, picture: Picture) -> bool:
        return int(self._changed(picture).sum()) >= _CHANGED_CELLS

    def changes(self, picture: Picture) -> Floats:
        """(N, 2): the pixels around which something has changed. Empty if that may be only noise."""
        cells = np.argwhere(self._changed(picture))[:, ::-1]
        places = self._low + (cells + 0.5) / _CELLS * (self._high - self._low)
        return np.asarray(places if len(places) >= _CHANGED_CELLS else places[:0], np.float32)

    def _changed(self, picture: Picture) -> Flags:
        if picture.shape != self._shape:
            return np.ones((_CELLS, _CELLS), bool)
        difference = self._sample(picture) - self._cells
        return np.asarray(np.abs(difference - difference.mean()) > _CHANGED_LEVELS)  # a change of exposure is none

    def _sample(self, picture: Picture) -> Floats:
        """The green of sixteen pixels in each cell, which is as good as all of them and much cheaper."""
        (left, top), (right, bottom) = self._low, self._high
        sparse = cv2.resize(picture[top:bottom, left:right], (4 * _CELLS, 4 * _CELLS), interpolation=cv2.INTER_NEAREST)
        green = cv2.extractChannel(sparse, 1)
        return cv2.resize(green, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA).astype(np.float32)
