"""Following one body or one hand, running its network only when the picture has changed there."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from gestured.models.tracking.bodies import Body
from gestured.models.tracking.change_detection import ChangeDetector
from gestured.models.tracking.hands import Hand
from gestured.models.tracking.regions import Region
from gestured.models.tracking.smoothing import OneEuroFilter
from gestured.sensors.frames import Floats, Picture


@dataclass(frozen=True)
class FollowerParameters:
    # Even on a still scene the network runs now and then, so that a mistake does not last. The interval grows.
    first_refresh_s: float = 2.0
    last_refresh_s: float = 16.0
    settling_reads: int = 2  # at the start, changed or not: each read improves the region for the next
    lead: float = 0.7  # of a hand's last step, by which its region is moved on: hands slow down as often as not


PARAMS = FollowerParameters()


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
        if self._reads < PARAMS.settling_reads or self._change_detector.differs(picture):
            self.moved_t = t
        elif waited < max(PARAMS.first_refresh_s, min(self.read_t - self.moved_t, PARAMS.last_refresh_s)):
            self._filter.rest(t)
            self._step = 0.0, 0.0
            return False
        return True

    def follow(self, t: float, picture: Picture) -> bool:
        """Runs the network. False if it is lost."""
        last, (dx, dy) = self.found.region, self._step
        found = self._read(picture, replace(last, x=last.x + PARAMS.lead * dx, y=last.y + PARAMS.lead * dy))
        if found is None:
            return False
        self.found, self.read_t, self._reads = found, t, self._reads + 1
        if isinstance(found, Hand) and self._reads > PARAMS.settling_reads:
            self._step = found.region.x - last.x, found.region.y - last.y
        self._change_detector = ChangeDetector(picture, found.region)
        self._filter.update(t, found.points, found.region.side)
        return True

    def points(self, t: float) -> Floats:
        return self._filter.at(t)
