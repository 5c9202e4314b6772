"""From a sensor's pictures to what the pipelines match. Loads the networks only for a source that needs them."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from gestured.pipelines.candidates import PersonState
from gestured.pipelines.decision.operator import OperatorSelector, PersonKey
from gestured.pipelines.options import TrackingOptions
from gestured.sensors.frames import Frame

if TYPE_CHECKING:
    from gestured.models.tracking.idle_gate import IdleGate


class Observer:
    """For one sensor. It follows a primary person most closely: whoever would be the operator with no other sensor."""

    def __init__(self, options: TrackingOptions, has_pictures: bool = True) -> None:
        self._selector, self._tracker, self._cropper = OperatorSelector(options.zone), None, None
        self._idle_gate: IdleGate | None = None
        if has_pictures:
            from gestured.models.tracking import depth_crop, idle_gate, tracker

            self._tracker = tracker.Tracker(options.everyone) if options.people else None
            self._cropper = depth_crop.DepthCropper() if options.crops else None
            self._idle_gate = idle_gate.IdleGate()

    def observe(self, frame: Frame) -> Frame | None:
        """With its people and its crop, and without its pictures, so that it can be kept. None if it is skipped."""
        moved_t = max((part.moved_t for part in (self._tracker, self._cropper) if part), default=frame.t)
        if self._idle_gate and self._idle_gate.skips(frame, moved_t):
            return None
        if self._tracker:
            frame = self._tracker.observe(frame, self._selector.operator and self._selector.operator.person)
        if frame.people:
            self._selector.update("", frame.t, tuple(map(PersonState.of, frame.people)))
            present = self._selector.present_operator
            frame = frame.with_primary(present and present.person)
        if self._cropper:
            frame = self._cropper.observe(frame)
        return Frame(frame.t, people=frame.people, sensor=frame.sensor, crop=frame.crop, has_primary=frame.has_primary)

    def observe_all(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        return filter(None, map(self.observe, frames))

    def set_primary(self, person: int) -> None:
        """The decision layer, which knows all sensors, has made this person the operator."""
        self._selector.appoint(PersonKey("", person))
