"""Skipping frames while nothing moves."""

import math
from dataclasses import dataclass

from gestured.models.tracking.change_detection import ChangeDetector
from gestured.models.tracking.regions import Region
from gestured.sensors.frames import Frame
from gestured.sensors.timing import RateLimiter


@dataclass(frozen=True)
class IdleParameters:
    still_s: float = 2.0  # longer than a pause within a gesture
    rate_hz: float = 10.0  # of the frames that are still processed: holds are renewed at this rate


PARAMS = IdleParameters()


class IdleGate:
    """Every frame is checked for change, and the first that has changed is processed."""

    def __init__(self) -> None:
        self._limiter = RateLimiter(PARAMS.rate_hz)
        self._change_detector: ChangeDetector | None = None
        self._changed_t = -math.inf

    def skips(self, frame: Frame, moved_t: float) -> bool:
        """moved_t: when tracking last found a movement, which may be too small for the check of the whole picture."""
        if frame.color is None or frame.people:  # a device's own skeletons move in the dark too
            return False
        if self._change_detector is None or self._change_detector.differs(frame.color):
            self._change_detector, self._changed_t = ChangeDetector(frame.color, Region.whole(frame.color)), frame.t
        return frame.t - max(self._changed_t, moved_t) > PARAMS.still_s and not self._limiter.accepts(frame.t)
