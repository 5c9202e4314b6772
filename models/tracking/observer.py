"""From a sensor's pictures to what the pipelines look at. Loads the networks only for a source that needs them."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from gestured.models.tracking.operator import OperatorSelector
from gestured.models.tracking.options import TrackingOptions
from gestured.sensors.frames import Frame

if TYPE_CHECKING:
    from gestured.models.tracking.idle_gate import IdleGate


class Observer:
    """For one sensor. A source without pictures needs only its operator picked."""

    def __init__(self, tracking: TrackingOptions, has_pictures: bool = True) -> None:
        self._stage, self._tracker, self._cropper = OperatorSelector(tracking.zone), None, None
        self._idle_gate: IdleGate | None = None
        if has_pictures:
            from gestured.models.tracking import depth_crop, idle_gate, tracker

            self._tracker = tracker.Tracker(tracking.everyone) if tracking.people else None
            self._cropper = depth_crop.DepthCropper() if tracking.crops else None
            self._idle_gate = idle_gate.IdleGate()

    def observe(self, frame: Frame) -> Frame | None:
        """With its people and its crop, and without its pictures, so that it can be kept. None if it is passed over."""
        moved_t = max((part.moved_t for part in (self._tracker, self._cropper) if part), default=frame.t)
        if self._idle_gate and self._idle_gate.skips(frame, moved_t):
            return None
        frame = self._stage.observe(self._tracker.observe(frame, self._stage.operator) if self._tracker else frame)
        frame = self._cropper.observe(frame) if self._cropper else frame
        return Frame(frame.t, people=frame.people, sensor=frame.sensor, crop=frame.crop, vacant=frame.vacant)

    def observe_all(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        return filter(None, map(self.observe, frames))
