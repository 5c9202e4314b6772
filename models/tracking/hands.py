"""Finding hands in a picture, and reading their landmarks."""

from dataclasses import dataclass

import numpy as np

from gestured.models.tracking.bodies import Body
from gestured.models.tracking.networks import Detector, Network
from gestured.models.tracking.regions import Region
from gestured.sensors import hand_geometry
from gestured.sensors.frames import ELBOW, HAND, WRIST, Floats, Picture

_KNUCKLES = [5, 9, 9, 13]
_STEADY = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]  # fingertips would make the region jump
_DEPTH_UNIT = 0.4  # of the network's z, in pixels
_WRIST_CROP_M = 0.42
_MIN_CROP_PIXELS = 24
_MIN_PRESENCE, _SURE_PRESENCE = 0.12, 0.5
_DOUBTFUL_LOGIT = -3.7


@dataclass(frozen=True)
class Hand:
    """points: (21, 3) in pixels, with z behind the wrist. `region` is where to look next."""

    points: Floats
    region: Region
    presence: float

    @property
    def is_sure(self) -> bool:
        return self.presence >= _SURE_PRESENCE

    @property
    def palm_pixels(self) -> float:
        return float(np.linalg.norm(self.points[hand_geometry.MIDDLE_BASE] - self.points[hand_geometry.WRIST]))


class HandFinder:
    def __init__(self) -> None:
        self._detector = Detector(Network("palm_detection_lite.tflite", (0, 1)), {8: 2, 16: 6})
        self._cropper = Network("hand_recrop.tflite", (0,))
        self._landmarks = Network("hand_landmark_lite.tflite", (0, 1))

    def search(self, picture: Picture, within: Region, doubtful: bool) -> list[Region]:
        """The likeliest first. The `doubtful` ones include palms that are half out of the picture."""
        regions = []
        for _, (centre, corner, wrist, _, middle, *_) in self._detector.find(
            picture, within, _DOUBTFUL_LOGIT if doubtful else 0
        ):
            size, up = float(np.abs(corner - centre).max()), hand_geometry.unit(middle - wrist)
            regions.append(Region.facing(centre + 0.5 * size * up, up, 2.6 * size))
        return regions

    def at_wrist(self, picture: Picture, body: Body, side: int) -> Region | None:
        """Where a body's hand should be. A crop at full resolution shows hands too small for a whole picture."""
        elbow, wrist, knuckles = body.points[[side + ELBOW, side + WRIST, side + HAND], :2]
        size = _WRIST_CROP_M / body.metres_per_pixel
        inside = (knuckles > 0).all() and (knuckles < picture.shape[1::-1]).all()
        if size < _MIN_CROP_PIXELS or not inside or not body.visible[side + WRIST]:
            return None
        rough = Region.facing(knuckles, knuckles - wrist + 0.1 * (wrist - elbow), size)
        (pixels,) = self._cropper.run(picture, rough)
        centre, base = rough.to_picture(pixels.reshape(2, 2) / np.float32(self._cropper.size))
        up = centre - base
        return Region.facing(centre + 0.2 * up, up, 1.7 * float(np.linalg.norm(up)))  # tight suits blurred hands

    def read(self, picture: Picture, region: Region) -> Hand | None:
        """Also a doubtful hand, which only a body's wrist can vouch for."""
        raw, presence = self._landmarks.run(picture, region)
        if presence[0] < _MIN_PRESENCE:
            return None
        fractions = raw.reshape(-1, 3) / np.float32(self._landmarks.size)
        points = np.column_stack([region.to_picture(fractions[:, :2]), fractions[:, 2] * (region.side / _DEPTH_UNIT)])
        return Hand(points, _region(points[:, :2]), float(presence[0]))


def _region(pixels: Floats) -> Region:
    up = hand_geometry.unit(pixels[_KNUCKLES].mean(axis=0) - pixels[hand_geometry.WRIST])
    axes = np.array([[-up[1], up[0]], up])
    upright = pixels[_STEADY] @ axes.T
    low, high = upright.min(axis=0), upright.max(axis=0)
    centre = (low + high) / 2 + (0, 0.1 * float(high[1] - low[1]))
    return Region.facing(centre @ axes, up, 2 * (high - low).max())
