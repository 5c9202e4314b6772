"""Picking frames by their times."""

import math
from collections.abc import Iterable, Iterator

TIME_SLACK_S = 1e-4  # times stored as float32 miss the decimals that people type
_USUAL_SLACK = 0.3  # of an interval: more than a camera's jitter, and less than a frame at twice the rate


class RateLimiter:
    """Thins frames to a rate. One that comes early by less than `slack` of an interval is on time.

    Due times keep to a grid, so that 50 fps is thinned to 32 and not to 25, and a jittery 30 loses nothing.
    """

    def __init__(self, rate_hz: float, slack: float = _USUAL_SLACK) -> None:
        self._interval_s, self._slack_s = 1 / rate_hz, slack / rate_hz
        self.due = -math.inf

    def accepts(self, t: float) -> bool:
        if t < self.due - self._slack_s:
            return False
        self.due = max(self.due, t - self._slack_s) + self._interval_s
        return True


def within[Item](
    timed: Iterable[tuple[float, Item]], start: float | None, end: float | None
) -> Iterator[tuple[float, Item]]:
    """Both ends included. Nothing is read past the first item after the end."""
    for t, item in timed:
        if end is not None and t > end + TIME_SLACK_S:
            return
        if start is None or t >= start - TIME_SLACK_S:
            yield t, item
