"""From a sensor's pictures to what the pipelines look at. Loads the networks only for a source that needs them."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from gestured.sensors.frames import Frame


class Zone(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """From and to, in metres: to the right of the camera's axis, and away from the camera."""

    x: tuple[float, float] = (-math.inf, math.inf)
    z: tuple[float, float] = (0.0, math.inf)

    def __post_init__(self) -> None:
        if not (self.x[0] < self.x[1] and self.z[0] < self.z[1]):
            raise ValueError("a zone's first number must be less than its second")


@dataclass(frozen=True)
class Needs:
    """`everyone` is followed as closely as the operator."""

    people: bool = True
    shots: bool = True
    zone: Zone | None = None
    everyone: bool = False


class Observer:
    """For one sensor. A source without pictures needs only its operator picked."""

    def __init__(self, needs: Needs, has_pictures: bool = True) -> None:
        from gestured.models.stage import Stage

        self._stage, self._tracker, self._filmer = Stage(needs.zone), None, None
        if needs.people and has_pictures:
            from gestured.models.tracker import Tracker

            self._tracker = Tracker(needs.everyone)
        if needs.shots and has_pictures:
            from gestured.models.filming import Filmer

            self._filmer = Filmer()

    def observe(self, frame: "Frame") -> "Frame":
        """With its people and its shot, and without its pictures, so that it can be kept."""
        frame = self._stage.observe(self._tracker.observe(frame, self._stage.operator) if self._tracker else frame)
        frame = self._filmer.observe(frame) if self._filmer else frame
        return type(frame)(frame.t, people=frame.people, sensor=frame.sensor, shot=frame.shot, vacant=frame.vacant)
