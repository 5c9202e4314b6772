"""From a sensor's pictures to what the pipelines look at. Loads the networks only for a source that needs them."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from gestured.models.tracking.operator import Stage
from gestured.models.tracking.options import Needs
from gestured.sensors.frames import Frame

if TYPE_CHECKING:
    from gestured.models.tracking.idle_gate import Doze


class Observer:
    """For one sensor. A source without pictures needs only its operator picked."""

    def __init__(self, needs: Needs, has_pictures: bool = True) -> None:
        self._stage, self._tracker, self._filmer = Stage(needs.zone), None, None
        self._doze: Doze | None = None
        if has_pictures:
            from gestured.models.tracking import depth_crop, idle_gate, tracker

            self._tracker = tracker.Tracker(needs.everyone) if needs.people else None
            self._filmer = depth_crop.Filmer() if needs.shots else None
            self._doze = idle_gate.Doze()

    def observe(self, frame: Frame) -> Frame | None:
        """With its people and its shot, and without its pictures, so that it can be kept. None if it is passed over."""
        stirred_t = max((part.stirred_t for part in (self._tracker, self._filmer) if part), default=frame.t)
        if self._doze and self._doze.passes_over(frame, stirred_t):
            return None
        frame = self._stage.observe(self._tracker.observe(frame, self._stage.operator) if self._tracker else frame)
        frame = self._filmer.observe(frame) if self._filmer else frame
        return Frame(frame.t, people=frame.people, sensor=frame.sensor, shot=frame.shot, vacant=frame.vacant)

    def observe_all(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        return filter(None, map(self.observe, frames))
