"""How a person's landmarks become postures: the protocol of the body's model and the hand's."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from gestured.models.library.settings import Kind
from gestured.pipelines.candidates import Side
from gestured.pipelines.matching.embedding import Embedder
from gestured.pipelines.matching.parameters import ModelParameters
from gestured.pipelines.matching.postures import PostureLayout
from gestured.pipelines.protocol import Terms
from gestured.sensors.frames import Floats, Person, Times
from gestured.sensors.track import Track

MIN_DISTINCTNESS = 0.2  # of a pose from the usual ways of resting, in a posture's unit


@dataclass(frozen=True)
class Reading:
    """posture: (1, values), with NaN for what is not seen. landmarks: those that it was made from.

    A body has one channel, and hands one for each that may be the acting one. `side` is that hand's.
    """

    posture: Floats
    landmarks: Floats
    channel: int = 0
    side: Side | None = None


class Readings(NamedTuple):
    """The same for each frame of a take."""

    t: Times
    postures: Floats
    landmarks: Floats


@dataclass(frozen=True)
class PoseView:
    """What a view makes of a clip in which nothing moves, at a fraction of the cost.

    features: from a posture and its landmarks. weights: of each feature, from a template's weights of its posture.
    """

    features: Callable[[Floats, Floats], Floats]
    weights: Callable[[Floats], Floats]


Reader = Callable[[float, Person], Sequence[Reading]]


class PostureModel(Hashable, Protocol):
    @property
    def name(self) -> str: ...

    @property
    def layout(self) -> PostureLayout: ...

    @property
    def embedder(self) -> Embedder: ...

    @property
    def parameters(self) -> ModelParameters: ...

    def take(self, track: Track) -> Readings | None:
        """From the streaming code, so that a template has the same dropouts as live input. None without landmarks."""

    def reader(self) -> Reader:
        """For one person's stream."""

    def track(self, t: Times, landmarks: Floats, with_optional: bool) -> Track:
        """For the views. It has the layout's optional parts only if they are asked for."""

    def distinctness(self, postures: Floats) -> Floats:
        """(T,): how far each is from the usual ways of resting. A take's own rest is learned from the take."""

    def min_hold_s(self, posture: Floats) -> float:
        """For which a demonstration must keep this posture to be taken for a pose."""

    def pose_weights(self, posture: Floats, rest: Floats | None) -> Floats:
        """Of each value, in a pose of this posture that was shown from that rest."""

    def amounts(self, ranges: Floats) -> Terms:
        """What else tells one kind of motion from another, from how far each part ranges. None is negative."""

    def pose_terms(self, posture: Floats, weights: Floats) -> Terms:
        """How unlike ordinary postures a pose is."""

    def is_distinctive(self, postures: Floats, kind: Kind) -> bool:
        """False if this model sees only what goes with the gesture, such as the arm that raises a signing hand."""

    def side(self, involvement: Floats) -> Side | None:
        """The acting side, from how much each part is used."""

    def everyday(self) -> dict[str, Track]:
        """Everyday movements, by what a user would call them."""
