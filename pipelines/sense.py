"""What a landmark pipeline looks at."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

from gestured.pipelines.base import Side
from gestured.pipelines.postures import Anatomy
from gestured.sensors.frames import Floats, Person, Times
from gestured.sensors.track import Track


@dataclass(frozen=True)
class Reading:
    """posture: (1, values), with NaN for what is not seen.

    A body has one channel, and hands one for each that may be the acting one. `side` is that hand's.
    """

    posture: Floats
    channel: int = 0
    side: Side | None = None


Reader = Callable[[float, Person], Sequence[Reading]]


class Sense(Hashable, Protocol):
    @property
    def anatomy(self) -> Anatomy: ...

    @property
    def min_movement(self) -> float:
        """How far some part must go in a demonstrated motion."""

    def take(self, track: Track) -> tuple[Times, Floats] | None:
        """A demonstration's postures, (T, values), or None if it can make nothing of such landmarks."""

    def reader(self) -> Reader:
        """For one person's stream."""

    def distinctness(self, postures: Floats) -> Floats:
        """(T,): how far each is from the nearest way of resting."""

    def pose(self, posture: Floats) -> tuple[Floats, float]:
        """The weight of each value, and the threshold, for holding this posture."""

    def side(self, involvement: Floats) -> Side | None:
        """The acting side, from how much each part is used."""

    def everyday(self) -> dict[str, Floats]:
        """Things that people do all day, as postures at RATE_HZ."""
