"""Where the operator's head is in a picture with depth: by the face, or else by the outline."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from gestured.models.tracking.networks import Detector, Network
from gestured.models.tracking.regions import Region
from gestured.sensors.frames import HEAD, Depth, Frame, Intrinsics

_FACE_M, _BELOW_CROWN_M, _TRUNK_RADIUS_M = 0.17, 0.08, 0.19
_HEAD_RADIUS_M, _OUTLINE_WIDTH = 0.095, 160
_HALO = np.array([(-0.2, -0.05), (-0.15, -0.17), (-0.05, -0.23), (0.05, -0.23), (0.15, -0.17), (0.2, -0.05)])
_SAME_PERSON_M, _LEFT_M = 0.5, 0.6


@dataclass(frozen=True)
class Head:
    """In the depth picture's pixels. `chest` is the depth reading below it."""

    x: float
    y: float
    pixels_per_m: float
    chest: float

    def is_near(self, other: Head) -> bool:
        return self.offset_m(other) < _SAME_PERSON_M

    def has_left(self, depth: Depth) -> bool:
        """Whether the place shows something further than an arm could reach."""
        chest = _chest(depth, self.x, self.y, self.pixels_per_m)
        return chest is None or abs(chest - self.chest) > _LEFT_M * units_per_m(depth)

    def offset_m(self, other: Head) -> float:
        """How far apart the two would put an outstretched hand."""
        return float(np.hypot(self.x - other.x, self.y - other.y) / self.pixels_per_m) + 0.5 * abs(
            float(np.log(self.pixels_per_m / other.pixels_per_m))
        )


def units_per_m(depth: Depth) -> float:
    """Relative depth has no unit, but usually spans a little over a metre."""
    return 1000.0 if depth.dtype == np.uint16 else 200.0


@cache
def face_finder() -> Detector:
    return Detector(Network("face_detection_full_range_sparse.tflite", (0, 1), low=-1), {4: 1})


def head_by_face(frame: Frame, depth: Depth, last: Head | None, only_there: bool) -> Head | None:
    """The one that is where the `last` was, or else the largest."""
    if frame.color is None:
        return None
    scale = depth.shape[1] / frame.color.shape[1]
    heads = []
    for _, (centre, corner, *_) in face_finder().find(frame.color, Region.whole(frame.color)):
        x, y = (centre * scale).tolist()
        heads.append(_head(frame, depth, x, y, float(np.abs(corner - centre).mean()) * scale / _FACE_M, True))
    real = [head for head in heads if head and _stands_out(head, depth)]
    there = [head for head in real if last and last.is_near(head)]
    return max(there if there or only_there else real, key=lambda head: head.pixels_per_m, default=None)


def head_by_joints(frame: Frame, depth: Depth) -> Head | None:
    """The operator's, where a tracker sees them."""
    if not frame.operator or frame.operator.body is None or not (joint := frame.operator.body[HEAD])[2] > 0:
        return None
    height, width = (depth if frame.color is None else frame.color).shape[:2]
    camera = (frame.intrinsics or Intrinsics.typical(width, height)).scaled(depth.shape[1] / width)
    x, y, z = joint.tolist()
    return _head(frame, depth, camera.cx + camera.fx * x / z, camera.cy + camera.fy * y / z, camera.fx / z, False)


def head_by_outline(frame: Frame, depth: Depth) -> Head | None:
    """The top of the thickest thing that stands out from its row. Floors and walls fill their rows."""
    scale = depth.shape[1] / _OUTLINE_WIDTH
    small = cv2.resize(depth, (_OUTLINE_WIDTH, max(round(depth.shape[0] / scale), 1)), interpolation=cv2.INTER_NEAREST)
    small = cv2.medianBlur(small, 3)
    sparse = np.sort(np.where(small[:, ::8] > 0, small[:, ::8], small.max()), axis=1)
    behind = sparse[:, -sparse.shape[1] // 5, None]
    figure = np.asarray((small > 0) & (small < behind - 0.12 * units_per_m(depth)), np.uint8)
    thickness = cv2.distanceTransform(np.pad(figure, 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
    radius, (x, y) = cv2.minMaxLoc(thickness)[1::2]
    if radius < 4:
        return None
    trunk = _head(frame, depth, (x + 0.5) * scale, y * scale - radius * scale, radius * scale / _TRUNK_RADIUS_M, False)
    if trunk is None:
        return None
    # A head is wider than an arm, and a neck may be too thin to join it to the trunk.
    cells_per_m = trunk.pixels_per_m / scale
    top, left = max(y - int(0.9 * cells_per_m), 0), max(x - int(0.2 * cells_per_m), 0)
    above = thickness[top : y + 1, left : x + int(0.2 * cells_per_m) + 1] >= min(max(0.065 * cells_per_m, 1.3), radius)
    crown = int(above.any(axis=1).argmax())
    rows = np.s_[top + crown : top + crown + int(0.1 * cells_per_m) + 1, left : left + above.shape[1]]
    centre = left + np.nonzero(above[crown:][: len(thickness[rows])])[1].mean()
    # The trunk seems wider with the arms down, and the head does not.
    pixels_per_m = (
        trunk.pixels_per_m if depth.dtype == np.uint16 else float(thickness[rows].max()) * scale / _HEAD_RADIUS_M
    )
    return Head(
        float(centre + 0.5) * scale,
        (top + crown) * scale + _BELOW_CROWN_M * pixels_per_m,
        pixels_per_m,
        trunk.chest,
    )


def _stands_out(head: Head, depth: Depth) -> bool:
    """A picture of a face does not, nor a pattern on a wall or a shirt. Relative depth is too rough to tell."""
    if depth.dtype != np.uint16:
        return True
    around = _HALO * head.pixels_per_m + (head.x, head.y)
    columns, rows = around.clip(0, np.array(depth.shape[::-1]) - 1).astype(int).T
    readings = depth[rows, columns]
    return bool(((readings == 0) | (readings > head.chest + 100) | (around[:, 1] < 0)).mean() > 0.6)


def _chest(depth: Depth, x: float, y: float, pixels_per_m: float) -> float | None:
    left, right, top, bottom = ([x, x, y, y] + np.array([-0.12, 0.12, -0.05, 0.35]) * pixels_per_m).clip(0).astype(int)
    readings = depth[top : bottom + 1, left : right + 1]
    return float(np.median(readings[readings > 0])) if readings.any() else None


def _head(frame: Frame, depth: Depth, x: float, y: float, pixels_per_m: float, is_face: bool) -> Head | None:
    if (chest := _chest(depth, x, y, pixels_per_m)) is None:
        return None
    if depth.dtype == np.uint16:  # measured, which is steadier than a face's size
        width = depth.shape[1] if frame.color is None else frame.color.shape[1]
        focal = (
            frame.intrinsics.fx * depth.shape[1] / width if frame.intrinsics else Intrinsics.typical(*depth.shape).fx
        )
        measured = focal * 1000 / chest
        pixels_per_m = measured if frame.intrinsics or not is_face else pixels_per_m
    return Head(float(x), float(y), pixels_per_m, chest)
