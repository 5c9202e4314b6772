"""Stretches of time, in seconds or in ticks."""

from typing import NamedTuple


class Span(NamedTuple):
    start: float
    end: float

    @property
    def length(self) -> float:
        return self.end - self.start

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    def overlaps(self, other: Span, share: float = 0.0) -> bool:
        """Whether they have more than `share` of the shorter one in common."""
        return min(self.end, other.end) - max(self.start, other.start) > share * min(self.length, other.length)

    def surrounds(self, instant: float) -> bool:
        return self.start < instant < self.end
