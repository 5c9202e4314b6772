"""Looking closely at fewer frames while nothing moves."""

import math

from gestured.models.tracking.regions import ChangeDetector, Region
from gestured.sensors.frames import Frame
from gestured.sensors.timing import RateLimiter

_STILL_S = 2.0
_RATE_HZ = 10.0  # at which holds are renewed


class IdleGate:
    """Every frame gets a glance, and one that differs ends it. What a glance misses is found within 0.1 s."""

    def __init__(self) -> None:
        self._limiter = RateLimiter(_RATE_HZ)
        self._change_detector: ChangeDetector | None = None
        self._changed_t = -math.inf

    def skips(self, frame: Frame, moved_t: float) -> bool:
        """stirred_t: when a closer look last found movement."""
        if frame.color is None or frame.people:  # a device's own skeletons move in the dark too
            return False
        if self._change_detector is None or self._change_detector.differs(frame.color):
            self._change_detector, self._changed_t = ChangeDetector(frame.color, Region.whole(frame.color)), frame.t
        return frame.t - max(self._changed_t, moved_t) > _STILL_S and not self._limiter.accepts(frame.t)
