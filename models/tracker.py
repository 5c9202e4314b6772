"""Following a person from frame to frame, for sources that bring no landmarks of their own."""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from gestured.sensors.frames import Frame, Intrinsics, Person, Picture

if TYPE_CHECKING:
    from gestured.models.bodies import Body, BodyFinder

_SAME_PERSON_S = 1.0  # someone found again this soon, in the same place, keeps their id


@cache
def body_finder() -> "BodyFinder":
    from gestured.models.bodies import BodyFinder  # slow to load, and landmark tracks do without

    return BodyFinder()


class Tracker:
    """Follows the largest person in one sensor's pictures, for as long as they stay in view."""

    def __init__(self) -> None:
        self._body: Body | None = None
        self._seen_t = 0.0
        self._in_view = False
        self._id = 0

    def observe(self, frame: Frame) -> Frame:
        """The frame with its `people`."""
        if frame.people is not None or frame.color is None:
            return frame
        body = body_finder().read(frame.color, self._body.region) if self._body and self._in_view else None
        if body is None and (body := self._find(frame.color)) and not self._is_same(body, frame.t):
            self._id += 1
        self._in_view = body is not None
        if body is None:
            return replace(frame, people=())
        self._body, self._seen_t = body, frame.t
        camera = frame.intrinsics or Intrinsics.typical(frame.color.shape[1], frame.color.shape[0])
        return replace(frame, people=(Person(self._id, body.in_metres(camera)),))

    def _find(self, picture: Picture) -> "Body | None":
        finder = body_finder()
        region = max(finder.search(picture), key=lambda region: region.side, default=None)
        rough = finder.read(picture, region) if region else None
        # A second look from the first one's region, or the joints would jump on the next frame.
        return finder.read(picture, rough.region) if rough else None

    def _is_same(self, body: "Body", t: float) -> bool:
        if self._body is None or t - self._seen_t > _SAME_PERSON_S:
            return False
        before, now = self._body.region, body.region
        return abs(now.x - before.x) + abs(now.y - before.y) < 0.25 * before.side
