"""Looking closely at fewer frames while nothing moves."""

import math

from gestured.models.tracking.regions import Region, Snapshot
from gestured.sensors.frames import Frame
from gestured.sensors.timing import Pace

_STILL_S = 2.0
_RATE_HZ = 10.0  # at which holds are renewed


class Doze:
    """Every frame gets a glance, and one that differs ends it. What a glance misses is found within 0.1 s."""

    def __init__(self) -> None:
        self._pace = Pace(_RATE_HZ)
        self._snapshot: Snapshot | None = None
        self._changed_t = -math.inf

    def passes_over(self, frame: Frame, stirred_t: float) -> bool:
        """stirred_t: when a closer look last found movement."""
        if frame.color is None or frame.people:  # a device's own skeletons move in the dark too
            return False
        if self._snapshot is None or self._snapshot.differs(frame.color):
            self._snapshot, self._changed_t = Snapshot(frame.color, Region.whole(frame.color)), frame.t
        return frame.t - max(self._changed_t, stirred_t) > _STILL_S and not self._pace.keeps(frame.t)
