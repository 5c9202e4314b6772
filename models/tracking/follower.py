"""Following one body or one hand, running its network only when the picture has changed there."""

from collections.abc import Callable
from dataclasses import replace

from gestured.models.tracking.bodies import Body
from gestured.models.tracking.hands import Hand
from gestured.models.tracking.regions import ChangeDetector, Region
from gestured.models.tracking.smoothing import OneEuroFilter
from gestured.sensors.frames import Floats, Picture

_REFRESH_S = 2.0, 16.0  # even on a still scene, so that a mistake does not last; ever more seldom
_SETTLING_READS = 2  # each read improves the region for the next
_LEAD = 0.7  # how much of its last movement a region is expected to repeat


class Follower[Found: (Body, Hand)]:
    def __init__(
        self, read: Callable[[Picture, Region], Found | None], found: Found, t: float, picture: Picture
    ) -> None:
        self._read: Callable[[Picture, Region], Found | None] = read
        self.found: Found = found
        self._filter = OneEuroFilter(t, found.points)
        self._change_detector = ChangeDetector(picture, found.region)
        self.read_t, self._reads, self._step = t, 1, (0.0, 0.0)
        self.moved_t = t

    def is_due(self, t: float, picture: Picture, interval_s: float) -> bool:
        """Whether to `follow` it in this picture: at most once in `interval_s`."""
        waited = t - self.read_t
        if waited < interval_s:
            return False
        if self._reads < _SETTLING_READS or self._change_detector.differs(picture):
            self.moved_t = t
        elif waited < max(_REFRESH_S[0], min(self.read_t - self.moved_t, _REFRESH_S[1])):
            self._filter.rest(t)
            self._step = 0.0, 0.0
            return False
        return True

    def follow(self, t: float, picture: Picture) -> bool:
        """Runs the network. False if it is lost."""
        last = self.found.region
        found = self._read(picture, replace(last, x=last.x + _LEAD * self._step[0], y=last.y + _LEAD * self._step[1]))
        if found is None:
            return False
        self.found, self.read_t, self._reads = found, t, self._reads + 1
        if isinstance(found, Hand) and self._reads > _SETTLING_READS:
            self._step = found.region.x - last.x, found.region.y - last.y
        self._change_detector = ChangeDetector(picture, found.region)
        self._filter.update(t, found.points, found.region.side)
        return True

    def points(self, t: float) -> Floats:
        return self._filter.at(t)
