"""What the pipelines need to be observed. Light enough for a configuration to name."""

import math
from dataclasses import dataclass

import msgspec


class Zone(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """From and to, in metres: to the right of the camera's axis, and away from the camera."""

    x: tuple[float, float] = (-math.inf, math.inf)
    z: tuple[float, float] = (0.0, math.inf)

    def __post_init__(self) -> None:
        if not (self.x[0] < self.x[1] and self.z[0] < self.z[1]):
            raise ValueError("a zone's first number must be less than its second")


@dataclass(frozen=True)
class TrackingOptions:
    """`everyone` is followed as closely as the operator."""

    people: bool = True
    crops: bool = True
    zone: Zone | None = None
    everyone: bool = False
