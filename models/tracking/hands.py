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


@dataclass(frozen=True)
class HandParameters:
    sure_presence: float = 0.5  # MediaPipe's own threshold for the landmark network
    min_presence: float = 0.12  # enough for a hand at a body's wrist, which may be blurred
    doubtful_logit: float = -3.7  # of the palm detector: low enough for a palm that is half out of the picture
    palm_region_palms: float = 2.6  # a detected palm's region, as the landmark network was trained
    palm_shift_palms: float = 0.5  # of that region towards the fingers, likewise
    tracked_region_extents: float = 2.0  # a tracked hand's next region, likewise
    tracked_shift_extents: float = 0.1  # of that region towards the fingers, likewise
    wrist_region_m: float = 0.42  # around a body's knuckles: two hands' lengths, since the joints are rough
    min_wrist_region_pixels: int = 24  # in a smaller region no fingers can be made out
    forearm_weight: float = 0.1  # in that region's direction: it decides when the hand points at the camera
    recrop_region_lengths: float = 1.7  # tighter than MediaPipe's, which suits blurred hands
    recrop_shift_lengths: float = 0.2  # of that region towards the fingers


PARAMS = HandParameters()


@dataclass(frozen=True)
class Hand:
    """points: (21, 3) in pixels, with z behind the wrist. `region` is where to look next."""

    points: Floats
    region: Region
    presence: float

    @property
    def is_sure(self) -> bool:
        return self.presence >= PARAMS.sure_presence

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
        min_logit = PARAMS.doubtful_logit if doubtful else 0
        for _, (centre, corner, wrist, _, middle, *_) in self._detector.find(picture, within, min_logit):
            size, up = float(np.abs(corner - centre).max()), hand_geometry.unit(middle - wrist)
            shifted = centre + PARAMS.palm_shift_palms * size * up
            regions.append(Region.facing(shifted, up, PARAMS.palm_region_palms * size))
        return regions

    def at_wrist(self, picture: Picture, body: Body, side: int) -> Region | None:
        """Where a body's hand should be. A crop at full resolution shows hands too small for a whole picture."""
        elbow, wrist, knuckles = body.points[[side + ELBOW, side + WRIST, side + HAND], :2]
        size = PARAMS.wrist_region_m / body.metres_per_pixel
        inside = (knuckles > 0).all() and (knuckles < picture.shape[1::-1]).all()
        if size < PARAMS.min_wrist_region_pixels or not inside or not body.visible[side + WRIST]:
            return None
        rough = Region.facing(knuckles, knuckles - wrist + PARAMS.forearm_weight * (wrist - elbow), size)
        (pixels,) = self._cropper.run(picture, rough)
        centre, base = rough.to_picture(pixels.reshape(2, 2) / np.float32(self._cropper.size))
        up = centre - base
        side_pixels = PARAMS.recrop_region_lengths * float(np.linalg.norm(up))
        return Region.facing(centre + PARAMS.recrop_shift_lengths * up, up, side_pixels)

    def read(self, picture: Picture, region: Region) -> Hand | None:
        """Gives doubtful hands too. The caller keeps those only at a body's wrist."""
        raw, presence = self._landmarks.run(picture, region)
        if presence[0] < PARAMS.min_presence:
            return None
        fractions = raw.reshape(-1, 3) / np.float32(self._landmarks.size)
        points = np.column_stack([region.to_picture(fractions[:, :2]), fractions[:, 2] * (region.side / _DEPTH_UNIT)])
        return Hand(points, _region(points[:, :2]), float(presence[0]))


def _region(pixels: Floats) -> Region:
    up = hand_geometry.unit(pixels[_KNUCKLES].mean(axis=0) - pixels[hand_geometry.WRIST])
    axes = np.array([[-up[1], up[0]], up])
    upright = pixels[_STEADY] @ axes.T
    low, high = upright.min(axis=0), upright.max(axis=0)
    centre = (low + high) / 2 + (0, PARAMS.tracked_shift_extents * float(high[1] - low[1]))
    return Region.facing(centre @ axes, up, PARAMS.tracked_region_extents * (high - low).max())
