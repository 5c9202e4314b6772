"""Parts of a picture: cutting them out for a network, and noticing whether anything has changed in them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from gestured.models.tracking.warping import warped
from gestured.sensors.frames import Flags, Floats, Picture
from gestured.sensors.kernel import kernel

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
    def whole(cls, picture: Picture) -> Region:
        height, width = picture.shape[:2]
        return cls(width / 2, height / 2, max(width, height))

    @classmethod
    def facing(cls, centre: Floats, up: Floats, side: float) -> Region:
        """The square whose top lies in the direction `up`."""
        return cls(float(centre[0]), float(centre[1]), float(side), math.atan2(up[0], -up[1]))

    @property
    def centre(self) -> Floats:
        return np.array([self.x, self.y], np.float32)

    @property
    def rotation(self) -> Floats:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.array([[cos, -sin], [sin, cos]], np.float32)

    def distance(self, other: Region) -> float:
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
        return warped(picture, matrix, (size, size))


class ChangeDetector:
    """How a region looked when a network last ran on it. Slow movement adds up against it until it counts."""

    def __init__(self, picture: Picture, region: Region) -> None:
        self._shape = picture.shape
        height, width = picture.shape[:2]
        left, top = (
            min(max(int(at - region.side / 2), 0), limit - 1) for at, limit in ((region.x, width), (region.y, height))
        )
        right, bottom = max(int(region.x + region.side / 2), left + 1), max(int(region.y + region.side / 2), top + 1)
        self._box = left, top, min(right, width) - left, min(bottom, height) - top
        self._cells = _cells(picture, *self._box)

    def differs(self, picture: Picture) -> bool:
        return int(np.count_nonzero(self._changed(picture))) >= _CHANGED_CELLS

    def changes(self, picture: Picture) -> Floats:
        """(N, 2): the pixels around which something has changed. Empty if that may be only noise."""
        if not self.differs(picture):
            return np.empty((0, 2), np.float32)
        cells = np.argwhere(self._changed(picture))[:, ::-1]
        return np.asarray((cells + 0.5) / _CELLS * self._box[2:] + self._box[:2], np.float32)

    def _changed(self, picture: Picture) -> Flags:
        if picture.shape != self._shape:
            return np.ones((_CELLS, _CELLS), bool)
        return _unlike(_cells(picture, *self._box), self._cells)


@kernel("f4[:, ::1](Array(u1, 3, 'A', readonly=True), i8, i8, i8, i8)")
def _cells(picture: Picture, left: int, top: int, width: int, height: int) -> Floats:
    """The green of sixteen pixels in each cell, which is as good as all of them and much cheaper."""
    cells = np.zeros((_CELLS, _CELLS), np.float32)
    columns = (left + np.arange(4 * _CELLS) * width // (4 * _CELLS)).astype(np.uint64)
    for row in range(4 * _CELLS):
        greens = picture[top + row * height // (4 * _CELLS), :, 1]
        for cell in range(_CELLS):
            total = 0
            for column in range(4 * cell, 4 * cell + 4):
                total += greens[columns[column]]
            cells[row // 4, cell] += np.float32(total) / 16
    return np.rint(cells)


@kernel("b1[:, ::1](f4[:, ::1], f4[:, ::1])")
def _unlike(now: Floats, before: Floats) -> Flags:
    difference = now - before
    return np.abs(difference - difference.mean()) > _CHANGED_LEVELS  # type: ignore[no-any-return]  # exposure is no change
