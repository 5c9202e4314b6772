"""What a landmark pipeline looks at."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

from gestured.models.library.settings import Kind
from gestured.pipelines.matching.postures import PostureLayout
from gestured.pipelines.matching.spotting import Rules
from gestured.pipelines.protocol import Side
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


@dataclass(frozen=True)
class Manner:
    """How gestures of this kind are made. Distances are in a posture's unit.

    min_movement: how far some part must go in a demonstrated motion.
    still_spread, min_hold_s: a demonstrated pose is kept this still for this long.
    trim_shares: of a motion's furthest reach, cut from its start and its end, so that an event need not wait for it.
    kept_pause_ticks: this much of the pause at the end of a motion belongs to it.
    settling: a pose begins when, for any of these pairs, it has for so many ticks had at most that spread.
    doubt_ticks: it takes this much longer for one that barely matches.
    """

    min_movement: float
    still_spread: float
    min_hold_s: float
    trim_shares: tuple[float, float]
    kept_pause_ticks: int
    settling: tuple[tuple[int, float], ...]
    doubt_ticks: float
    rules: Rules


@dataclass(frozen=True)
class Pose:
    """How a posture is held: each value's weight, the threshold, and how much longer it takes after fidgeting."""

    weights: Floats
    threshold: float
    restless_ticks: float = 0


Reader = Callable[[float, Person], Sequence[Reading]]


class PostureModel(Hashable, Protocol):
    @property
    def layout(self) -> PostureLayout: ...

    @property
    def manner(self) -> Manner: ...

    def take(self, track: Track) -> tuple[Times, Floats] | None:
        """A demonstration's postures, (T, values), or None if it can make nothing of such landmarks."""

    def as_streamed(self, track: Track) -> tuple[Times, Floats] | None:
        """The same without hindsight, for a template: one that is steadier than any stream would match none well."""

    def reader(self) -> Reader:
        """For one person's stream."""

    def distinctness(self, postures: Floats) -> Floats:
        """(T,): how far each is from the nearest way of resting."""

    def pose(self, posture: Floats) -> Pose: ...

    def is_distinctive(self, postures: Floats, kind: Kind) -> bool:
        """False for a demonstration that this sense sees only the frame of, so that another should spot it."""

    def side(self, involvement: Floats) -> Side | None:
        """The acting side, from how much each part is used."""

    def everyday(self) -> dict[str, Floats]:
        """Things that people do all day, as postures at RATE_HZ."""
