"""From a sensor's pictures to what the pipelines look at. Loads the networks only for a source that needs them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gestured.sensors.frames import Frame


@dataclass(frozen=True)
class Needs:
    people: bool = True
    shots: bool = True


class Observer:
    """For one sensor."""

    def __init__(self, needs: Needs) -> None:
        self._steps = []
        if needs.people:
            from gestured.models.tracker import Tracker

            self._steps.append(Tracker().observe)
        if needs.shots:
            from gestured.models.filming import Filmer

            self._steps.append(Filmer().observe)

    def observe(self, frame: "Frame") -> "Frame":
        """With its people and its shot, and without its pictures, so that it can be kept."""
        for step in self._steps:
            frame = step(frame)
        return type(frame)(frame.t, people=frame.people, sensor=frame.sensor, shot=frame.shot)
