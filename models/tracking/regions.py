"""Squares of a picture, and cutting them out for a network."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from gestured.models.tracking.warping import warped
from gestured.sensors.frames import Floats, Picture

_MAX_SAMPLING_STEP = 2.5  # pixels: sparser sampling would alias, and a large picture would differ from its small copy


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
        if self.side > _MAX_SAMPLING_STEP * size:
            picture, matrix = (
                np.asarray(cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)),
                matrix / 2,
            )
        return warped(picture, matrix, (size, size))
