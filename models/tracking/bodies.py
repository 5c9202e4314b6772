"""Finding bodies in a picture, and reading their joints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gestured.models.tracking.networks import Detector, Network, sigmoid
from gestured.models.tracking.regions import Region
from gestured.sensors.frames import HEAD, JOINTS, Flags, Floats, Picture


@dataclass(frozen=True)
class BodyParameters:
    region_margin: float = 1.25  # around the body, as the landmark network was trained
    min_presence: float = 0.5  # MediaPipe's own threshold for the landmark network
    # In a close-up of a hand, both pose networks find a body that is not there. So a weak one needs a face too.
    min_logit_with_face: float = 2.0
    head_region_m: float = 0.5  # in which that face is sought: twice a head, since the joint is rough
    same_region_sides: float = 0.12  # a detection this near to a known body is that body
    min_arm_visibility: float = 0.2  # an arm that is blurred or half out of the picture is still estimated well
    min_visibility: float = 0.6  # of the other joints: hidden legs are made up
    heatmap_radius: int = 3  # cells around a landmark, as in MediaPipe's refinement
    min_heat: float = 0.5  # MediaPipe's too: with less, the regressed landmark is better


PARAMS = BodyParameters()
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
_IS_ARM = [joint.startswith(("elbow", "wrist", "hand")) for joint in JOINTS]
_MIN_VISIBILITY = np.where(_IS_ARM, PARAMS.min_arm_visibility, PARAMS.min_visibility)


@dataclass(frozen=True)
class Body:
    """points: (len(JOINTS), 3) in pixels, with z behind the hips. `region` is where to look next."""

    points: Floats
    visible: Flags
    metres_per_pixel: float
    region: Region


class BodyFinder:
    def __init__(self) -> None:
        self._detector = Detector(Network("pose_detection.tflite", (0, 1), low=-1), {8: 2, 16: 2, 32: 6})
        self._landmarks = Network("pose_landmark_full.tflite", (0, 1, 3, 4))  # all but the silhouette
        self._faces = Network("face_detection_short_range.tflite", (1,), low=-1)

    def search(self, picture: Picture, within: Region, known: Sequence[Region]) -> Iterator[Body]:
        """The bodies that are not known yet, the largest first."""
        found = [(_region(points[2], points[3]), logit) for logit, points in self._detector.find(picture, within)]
        for region, logit in sorted(found, key=lambda pair: -pair[0].side):
            is_new = all(region.distance(other) > PARAMS.same_region_sides for other in known)
            rough = is_new and self.read(picture, region)
            if rough and logit + self._face_logit(picture, rough) > PARAMS.min_logit_with_face:
                # Read again in the region that the first reading gives, or the joints would jump on the next frame.
                yield from filter(None, [self.read(picture, rough.region)])

    def _face_logit(self, picture: Picture, body: Body) -> float:
        x, y = body.points[HEAD, :2].tolist()
        head = Region(x, y, PARAMS.head_region_m / body.metres_per_pixel, body.region.angle)
        return float(self._faces.run(picture, head)[0].max())

    def read(self, picture: Picture, region: Region) -> Body | None:
        raw, presence, heatmaps, raw_world = self._landmarks.run(picture, region)
        raw, world = raw.reshape(-1, 5), raw_world.reshape(-1, 3)
        if presence[0] < PARAMS.min_presence:
            return None
        pixels = region.to_picture(_refined(raw[:, :2] / np.float32(self._landmarks.size), heatmaps))
        spread_m, spread_px = (np.sqrt(points[_TRUNK, :2].var(axis=0).sum()) for points in (world, pixels))
        metres_per_pixel = float(spread_m / max(spread_px, 1.0))
        points = np.column_stack([pixels, world[:, 2] / metres_per_pixel])[:_LANDMARKS]
        visible = _MIX @ sigmoid(raw[:_LANDMARKS, 3]) >= _MIN_VISIBILITY
        return Body(_MIX @ points, visible, metres_per_pixel, _region(pixels[_HIP_CENTRE], pixels[_CROWN]))


def _region(hips: Floats, crown: Floats) -> Region:
    return Region.facing(hips, crown - hips, 2 * PARAMS.region_margin * float(np.linalg.norm(crown - hips)))


def _refined(points: Floats, heatmaps: Floats) -> Floats:
    """Move each (x, y) fraction to the centre of the heat around it, where there is any."""
    side, radius = len(heatmaps), PARAMS.heatmap_radius
    around = np.floor(points * side).astype(np.int64)[:, :, None] + np.arange(-radius, radius + 1)
    inside = (around >= 0) & (around < side)
    columns, rows = around.clip(0, side - 1).transpose(1, 0, 2)
    heat = sigmoid(heatmaps[rows[:, :, None], columns[:, None, :], np.arange(len(points))[:, None, None]])
    heat *= inside[:, 1, :, None] & inside[:, 0, None, :]
    moments = np.column_stack([(heat.sum(axis=1) * columns).sum(axis=1), (heat.sum(axis=2) * rows).sum(axis=1)])
    centres = moments / (side * heat.sum(axis=(1, 2))[:, None] + 1e-9)
    return np.where(heat.max(axis=(1, 2))[:, None] >= PARAMS.min_heat, centres, points).astype(np.float32)
