"""Finding a head in a picture with depth: by the face, by the joints, or by the outline."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from gestured.models.tracking.networks import Detector, Network
from gestured.models.tracking.regions import Region
from gestured.sensors.frames import HEAD, Depth, Frame, Intrinsics, depth_units_per_m


@dataclass(frozen=True)
class HeadParameters:
    # A typical adult, in metres.
    face_m: float = 0.17  # the side of the face detector's box
    head_radius_m: float = 0.095
    centre_below_crown_m: float = 0.08
    trunk_radius_m: float = 0.19
    hand_from_head_m: float = 0.5  # turns a change of scale into how far it would move a hand
    chest_box_m: tuple[float, float, float, float] = (
        -0.12,
        0.12,
        -0.05,
        0.35,
    )  # left, right, top, bottom, from the head

    same_person_m: float = 0.5  # two people's heads are seldom nearer
    left_m: float = 0.6  # a chest's depth changes by less when an arm passes before it

    # A real face has a farther background beside and above it. A picture of one does not.
    surround_m: tuple[tuple[float, float], ...] = (
        (-0.2, -0.05), (-0.15, -0.17), (-0.05, -0.23), (0.05, -0.23), (0.15, -0.17), (0.2, -0.05),
    )  # fmt: skip
    surround_behind_mm: float = 100  # holds even for someone who leans on a wall
    surround_share: float = 0.6  # of those points: a raised hand may cover some

    outline_width_pixels: int = 160  # enough for a head at four metres
    background_column_step: int = 8  # pixels between the samples of a row's background
    background_parts: int = 5  # the farthest fifth of a row is its background
    foreground_m: float = 0.12  # before that background: above the noise of a slanted wall
    min_trunk_pixels: float = 4  # its radius in the outline: a thinner thing is no person
    crown_search_m: tuple[float, float] = (0.9, 0.2)  # above the trunk's centre, and to each side
    crown_thickness_m: float = 0.065  # a head is thicker than this, and a raised arm is not
    min_crown_pixels: float = 1.3  # thicker than a line of noise
    head_rows_m: float = 0.1  # below the crown, over which the head's centre and size are measured


PARAMS = HeadParameters()


@dataclass(frozen=True)
class Head:
    """In the depth picture's pixels. `chest` is the depth reading below it."""

    x: float
    y: float
    pixels_per_m: float
    chest: float

    def is_near(self, other: Head) -> bool:
        return self.offset_m(other) < PARAMS.same_person_m

    def has_left(self, depth: Depth) -> bool:
        """Whether the depth at the chest has changed by more than an arm could explain."""
        chest = _chest(depth, self.x, self.y, self.pixels_per_m)
        return chest is None or abs(chest - self.chest) > PARAMS.left_m * depth_units_per_m(depth)

    def offset_m(self, other: Head) -> float:
        """How far apart the two would put an outstretched hand."""
        shift_m = float(np.hypot(self.x - other.x, self.y - other.y) / self.pixels_per_m)
        return shift_m + PARAMS.hand_from_head_m * abs(float(np.log(self.pixels_per_m / other.pixels_per_m)))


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
        pixels_per_m = float(np.abs(corner - centre).mean()) * scale / PARAMS.face_m
        heads.append(_head(frame, depth, x, y, pixels_per_m, is_face=True))
    real = [head for head in heads if head and _stands_out(head, depth)]
    there = [head for head in real if last and last.is_near(head)]
    return max(there if there or only_there else real, key=lambda head: head.pixels_per_m, default=None)


def head_by_joints(frame: Frame, depth: Depth) -> Head | None:
    """The primary person's, where a tracker sees them."""
    if not frame.primary or frame.primary.body is None or not (joint := frame.primary.body[HEAD])[2] > 0:
        return None
    height, width = (depth if frame.color is None else frame.color).shape[:2]
    camera = (frame.intrinsics or Intrinsics.typical(width, height)).scaled(depth.shape[1] / width)
    x, y, z = joint.tolist()
    return _head(frame, depth, camera.cx + camera.fx * x / z, camera.cy + camera.fy * y / z, camera.fx / z, False)


def head_by_outline(frame: Frame, depth: Depth) -> Head | None:
    """The top of the thickest thing that stands out from its row. Floors and walls fill their rows."""
    width = PARAMS.outline_width_pixels
    scale = depth.shape[1] / width
    small = cv2.resize(depth, (width, max(round(depth.shape[0] / scale), 1)), interpolation=cv2.INTER_NEAREST)
    small = cv2.medianBlur(small, 3)
    samples = small[:, :: PARAMS.background_column_step]
    samples = np.sort(np.where(samples > 0, samples, small.max()), axis=1)
    background = samples[:, -samples.shape[1] // PARAMS.background_parts, None]
    figure = np.asarray((small > 0) & (small < background - PARAMS.foreground_m * depth_units_per_m(depth)), np.uint8)
    thickness = cv2.distanceTransform(np.pad(figure, 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
    radius, (x, y) = cv2.minMaxLoc(thickness)[1::2]
    if radius < PARAMS.min_trunk_pixels:
        return None
    trunk_pixels_per_m = radius * scale / PARAMS.trunk_radius_m
    trunk = _head(frame, depth, (x + 0.5) * scale, y * scale - radius * scale, trunk_pixels_per_m, is_face=False)
    if trunk is None:
        return None
    # The head is sought by its thickness, because a neck may be too thin to join it to the trunk.
    cells_per_m = trunk.pixels_per_m / scale
    up, aside = (int(metres * cells_per_m) for metres in PARAMS.crown_search_m)
    top, left = max(y - up, 0), max(x - aside, 0)
    min_thickness = min(max(PARAMS.crown_thickness_m * cells_per_m, PARAMS.min_crown_pixels), radius)
    above = thickness[top : y + 1, left : x + aside + 1] >= min_thickness
    crown = int(above.any(axis=1).argmax())
    head = thickness[top + crown :][: int(PARAMS.head_rows_m * cells_per_m) + 1, left : left + above.shape[1]]
    centre = left + np.nonzero(above[crown:][: len(head)])[1].mean()
    # Without metres the head gives the scale, because the trunk seems wider with the arms down.
    pixels_per_m = trunk.pixels_per_m if depth.dtype == np.uint16 else float(head.max()) * scale / PARAMS.head_radius_m
    centre_y = (top + crown) * scale + PARAMS.centre_below_crown_m * pixels_per_m
    return Head(float(centre + 0.5) * scale, centre_y, pixels_per_m, trunk.chest)


def _stands_out(head: Head, depth: Depth) -> bool:
    """Whether it is nearer than its surround, unlike a picture or a pattern. Relative depth is too rough to tell."""
    if depth.dtype != np.uint16:
        return True
    around = np.array(PARAMS.surround_m) * head.pixels_per_m + (head.x, head.y)
    columns, rows = around.clip(0, np.array(depth.shape[::-1]) - 1).astype(int).T
    readings = depth[rows, columns]
    is_behind = (readings == 0) | (readings > head.chest + PARAMS.surround_behind_mm) | (around[:, 1] < 0)
    return bool(is_behind.mean() > PARAMS.surround_share)


def _chest(depth: Depth, x: float, y: float, pixels_per_m: float) -> float | None:
    left, right, top, bottom = ([x, x, y, y] + np.array(PARAMS.chest_box_m) * pixels_per_m).clip(0).astype(int)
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
