"""What every source gives. Axes are an unmirrored camera's: x right, y down, z away."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Times = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]
Picture = NDArray[np.uint8]
Depth = NDArray[np.uint16] | NDArray[np.uint8]

_PAIRED = ("shoulder", "elbow", "wrist", "hand", "hip", "knee", "ankle", "foot")
JOINTS = ("pelvis", "spine", "neck", "head", *(f"{joint}_{side}" for side in ("left", "right") for joint in _PAIRED))
PELVIS, SPINE, NECK, HEAD = range(4)
# A paired joint's index is its side's plus one of these.
SHOULDER, ELBOW, WRIST, HAND, HIP, KNEE, ANKLE, FOOT = range(8)
LEFT, RIGHT = 4, 12
SIDES = np.array([LEFT, RIGHT])
OTHER_SIDE = np.r_[:LEFT, RIGHT : len(JOINTS), LEFT:RIGHT]  # each joint's twin
HAND_POINTS = 21
MAX_SIDE = 1280  # of a picture: enough for the hands of someone four metres away, and more only costs time
CROP_SHAPE, CROP_PIXEL_M, CROP_RATE_HZ = (120, 160), 0.0115, 15.0
MAX_CROP_GAP_S = 0.45  # crops further apart were framed differently, and show no movement
CHEST_LEVEL, FAR_LEVEL = 170, 255
_TURNED_AWAY_RAD = 2.0  # well past side-on, which a throw or a kick may reach
_TYPICAL_FOCAL_SIDES = 0.87  # a webcam's focal length, in its picture's longer side: about 60° across


def depth_units_per_m(depth: Depth) -> float:
    """Relative depth has no unit, but its 255 levels usually span a little over a metre."""
    return 1000.0 if depth.dtype == np.uint16 else 200.0


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera, in pixels."""

    fx: float
    fy: float
    cx: float
    cy: float

    def scaled(self, factor: float) -> Intrinsics:
        return Intrinsics(
            self.fx * factor, self.fy * factor, (self.cx + 0.5) * factor - 0.5, (self.cy + 0.5) * factor - 0.5
        )

    @classmethod
    def typical(cls, width: int, height: int) -> Intrinsics:
        """A typical webcam's."""
        focal = _TYPICAL_FOCAL_SIDES * max(width, height)
        return cls(focal, focal, width / 2, height / 2)


@dataclass(frozen=True)
class Person:
    """One person in one frame. NaN is "not seen".

    body: (len(JOINTS), 3) metres.
    hands: (2, 21, 3) in MediaPipe's order. The slot says nothing about the side. With a body they share its frame.
    measured: the metres come from a depth sensor, not from a typical body's size.
    """

    id: int
    body: Floats | None = None
    hands: Floats | None = None
    measured: bool = False

    @cached_property
    def place(self) -> tuple[float, float] | None:
        """x and z of the middle of what is seen of the body."""
        seen = [] if self.body is None else [joint for joint in self.body.tolist() if math.isfinite(joint[0])]
        if not seen:
            return None
        xs, _, zs = zip(*seen, strict=True)
        return sum(xs) / len(seen), sum(zs) / len(seen)

    @property
    def is_turned_away(self) -> bool:
        return self.turn > _TURNED_AWAY_RAD

    @cached_property
    def turn(self) -> float:
        """Radians from facing the camera, either way. 0 if that is not known."""
        if self.body is None:
            return 0.0
        x, _, z = (self.body[LEFT + SHOULDER] - self.body[RIGHT + SHOULDER]).tolist()
        return abs(math.atan2(z, x)) if math.isfinite(x) else 0.0


@dataclass(frozen=True, eq=False)
class DepthCrop:
    """The primary person in a small picture: CROP_SHAPE, the head always in one place, and CROP_PIXEL_M to a pixel.

    depth: levels of about 5 mm, with the chest at CHEST_LEVEL and the background at FAR_LEVEL. It has no holes.
    """

    grey: Picture
    depth: Picture


@dataclass(frozen=True)
class Frame:
    """One capture, at `t` seconds: a recording's own time, or the monotonic clock's when live.

    color: (height, width, 3) RGB.
    depth: (height, width), uint16 millimetres or uint8 relative, darker nearer. 0 is a hole.
    intrinsics: the colour picture's, or without one the depth's. The depth shows the same view, at any size.
    people: None until a device or the tracker has looked for them.
    crop: made from the depth, for CROP_RATE_HZ frames a second.
    has_primary: the first of the people is the primary one, whom the crop shows. Otherwise all are bystanders.
    """

    t: float
    color: Picture | None = None
    depth: Depth | None = None
    intrinsics: Intrinsics | None = None
    people: tuple[Person, ...] | None = None
    sensor: str = ""
    crop: DepthCrop | None = None
    has_primary: bool = True

    @property
    def primary(self) -> Person | None:
        return self.people[0] if self.people and self.has_primary else None

    def with_primary(self, id_: int | None) -> Frame:
        """With that person first, or without a primary one if they are not there."""
        if self.primary and self.primary.id == id_:
            return self
        people = tuple(sorted(self.people or (), key=lambda person: person.id != id_))
        return replace(self, people=people, has_primary=bool(people) and people[0].id == id_)

    def of_person(self, id_: int) -> Frame:
        """With that person as the primary one, and without a crop that shows somebody else."""
        shows_another = self.primary is not None and self.primary.id != id_
        return replace(self.with_primary(id_), crop=None if shows_another else self.crop)


class Recording(Protocol):
    """A finite source. Opening one checks it."""

    @property
    def span(self) -> tuple[float, float]:
        """The times of the first and the last frame."""

    def frames(self, start: float | None = None, end: float | None = None) -> Iterator[Frame]:
        """The frames between two times, both included."""
