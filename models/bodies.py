"""Finding bodies in a picture, and reading their joints."""

from dataclasses import dataclass

import numpy as np

from gestured.models.networks import Detector, Network, Region, sigmoid
from gestured.sensors.frames import JOINTS, Floats, Intrinsics, Picture

_MARGIN = 1.25  # what the landmark network was trained on
_LANDMARKS = 33
_HIP_CENTRE, _CROWN = 33, 34
_TRUNK = [0, 11, 12, 13, 14, 23, 24]
# Each of our joints is the mean of these landmarks.
_SOURCES = {
    "pelvis": [23, 24],
    "spine": [11, 12, 23, 24],
    "neck": [11, 12],
    "head": [7, 8],
    **{
        f"{joint}_{side}": [landmark + offset for landmark in landmarks]
        for offset, side in enumerate(("left", "right"))
        for joint, landmarks in {
            "shoulder": [11], "elbow": [13], "wrist": [15], "hand": [17, 19],
            "hip": [23], "knee": [25], "ankle": [27], "foot": [31],
        }.items()
    },
}  # fmt: skip
_MIX = np.array([np.bincount(_SOURCES[joint], minlength=_LANDMARKS) / len(_SOURCES[joint]) for joint in JOINTS], "f")
# An arm that is blurred or half out of the picture is still guessed well. Hidden legs are made up.
_MIN_VISIBILITY = np.array([0.2 if joint.startswith(("elbow", "wrist", "hand")) else 0.6 for joint in JOINTS])


@dataclass(frozen=True)
class Body:
    """pixels: (len(JOINTS), 2). depth_m: each joint's, behind the hips. `region` is where to look next."""

    pixels: Floats
    depth_m: Floats
    visibility: Floats
    metres_per_pixel: float
    region: Region

    def in_metres(self, camera: Intrinsics) -> Floats:
        """(len(JOINTS), 3), at the distance that a body of typical size would be."""
        across = (self.pixels - (camera.cx, camera.cy)) * self.metres_per_pixel
        joints = np.column_stack([across, self.depth_m + camera.fx * self.metres_per_pixel]).astype(np.float32)
        joints[self.visibility < _MIN_VISIBILITY] = np.nan
        return joints


class BodyFinder:
    def __init__(self) -> None:
        self._detector = Detector(Network("pose_detection.tflite", low=-1), {8: 2, 16: 2, 32: 6})
        self._landmarks = Network("pose_landmark_full.tflite")

    def search(self, picture: Picture) -> list[Region]:
        return [
            Region.around(points[0], points[1], _MARGIN)
            for points in self._detector.find(picture, Region.whole(picture))
        ]

    def read(self, picture: Picture, region: Region) -> Body | None:
        raw, presence, _, heatmaps, raw_world = self._landmarks.run(picture, region)
        if presence[0] < 0.5:
            return None
        raw, world = raw.reshape(-1, 5), raw_world.reshape(-1, 3)
        pixels = region.to_picture(_refined(raw[:, :2] / self._landmarks.size, heatmaps))
        spread_m, spread_px = (np.sqrt(points[_TRUNK, :2].var(axis=0).sum()) for points in (world, pixels))
        return Body(
            _MIX @ pixels[:_LANDMARKS],
            _MIX @ world[:_LANDMARKS, 2],
            _MIX @ sigmoid(raw[:_LANDMARKS, 3]),
            float(spread_m / max(spread_px, 1.0)),
            Region.around(pixels[_HIP_CENTRE], pixels[_CROWN], _MARGIN),
        )


def _refined(points: Floats, heatmaps: Floats) -> Floats:
    """Move each (x, y) fraction to the centre of the heat around it, where there is any."""
    side = len(heatmaps)
    around = np.floor(points * side).astype(np.int64)[:, :, None] + np.arange(-3, 4)
    inside = (around >= 0) & (around < side)
    columns, rows = around.clip(0, side - 1).transpose(1, 0, 2)
    heat = sigmoid(heatmaps[rows[:, :, None], columns[:, None, :], np.arange(len(points))[:, None, None]])
    heat *= inside[:, 1, :, None] & inside[:, 0, None, :]
    moments = np.column_stack([(heat.sum(axis=1) * columns).sum(axis=1), (heat.sum(axis=2) * rows).sum(axis=1)])
    centres = moments / (side * heat.sum(axis=(1, 2))[:, None] + 1e-9)
    return np.where(heat.max(axis=(1, 2))[:, None] >= 0.5, centres, points).astype(np.float32)
