"""How a landmark pipeline turns a person into postures: the protocol of the body's model and the hand's."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

from gestured.models.library.settings import Kind
from gestured.pipelines.candidates import Side
from gestured.pipelines.matching.parameters import ModelParameters
from gestured.pipelines.matching.postures import PostureLayout
from gestured.sensors.frames import Floats, Person, Times
from gestured.sensors.track import Track

MIN_DISTINCTNESS = 0.2  # of a pose from every resting posture, in a posture's unit


@dataclass(frozen=True)
class Reading:
    """posture: (1, values), with NaN for what is not seen.

    A body has one channel, and hands one for each that may be the acting one. `side` is that hand's.
    """

    posture: Floats
    channel: int = 0
    side: Side | None = None


@dataclass(frozen=True)
class PoseTolerance:
    """For one pose: each value's weight, the threshold, and how much longer it takes to settle after fidgeting."""

    weights: Floats
    threshold: float
    restless_ticks: float = 0


Reader = Callable[[float, Person], Sequence[Reading]]


class PostureModel(Hashable, Protocol):
    @property
    def layout(self) -> PostureLayout: ...

    @property
    def parameters(self) -> ModelParameters: ...

    @property
    def shows_in_depth(self) -> bool:
        """Whether its gestures are large enough for the depth pipelines."""

    def take(self, track: Track) -> tuple[Times, Floats] | None:
        """A demonstration's postures, (T, values), or None if it can make nothing of such landmarks."""

    def as_streamed(self, track: Track) -> tuple[Times, Floats] | None:
        """The same from the streaming code, so that a template has the same dropouts as live input."""

    def reader(self) -> Reader:
        """For one person's stream."""

    def distinctness(self, postures: Floats) -> Floats:
        """(T,): how far each is from the nearest way of resting."""

    def pose_tolerance(self, posture: Floats) -> PoseTolerance: ...

    def is_distinctive(self, postures: Floats, kind: Kind) -> bool:
        """False if this model sees only what goes with the gesture, such as the arm that raises a signing hand."""

    def side(self, involvement: Floats) -> Side | None:
        """The acting side, from how much each part is used."""

    def everyday(self) -> dict[str, Floats]:
        """Everyday movements, as postures at RATE_HZ."""
