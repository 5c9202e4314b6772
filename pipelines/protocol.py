"""What every pipeline implements."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Protocol

from gestured.models.library.gestures import Example, Gesture
from gestured.models.library.settings import Kind
from gestured.pipelines.candidates import Candidate, Label
from gestured.sensors.frames import Person
from gestured.sensors.track import Track

if TYPE_CHECKING:  # the supervisor imports this module, and must not load the compiler
    from gestured.pipelines.enrollment.segmentation import TakeSegmenter
    from gestured.pipelines.matching.ranking import RankingView
    from gestured.pipelines.rgbd.quantization import QuantizedKeypoints

LOOKALIKE_SCORE = 0.75  # between two gestures: when they are closer, ordinary variation takes one for the other
Scores = dict[Label, float]


class Visibility(IntEnum):
    """How much of a gesture a pipeline sees in an example."""

    NOTHING = 0
    SOMETHING = 1
    THE_GESTURE = 2


@dataclass(frozen=True)
class Target:
    """Examples for a pipeline to match, with the settings of `gesture`.

    The targets of one `group` compete for the spans of a stream, and those of different groups never affect each other.
    None is the common group.
    """

    label: Label
    gesture: Gesture
    group: str | None = None


@dataclass(frozen=True)
class Demonstration:
    kind: Kind
    example: Example


@dataclass(frozen=True)
class Lookalikes:
    """The templates that a take is too much like, and the everyday movements that would pass for it."""

    labels: Sequence[Label] = ()
    everyday: Sequence[str] = ()


@dataclass(frozen=True)
class Observation:
    """What one frame shows of one person. `keypoints` is None in a frame without a depth crop."""

    t: float
    person: Person
    keypoints: QuantizedKeypoints | None = None


class Matcher(Protocol):
    """One pipeline's state for one person, or for one stream of depth crops."""

    pipeline: str

    def step(self, observation: Observation) -> list[Candidate]: ...

    def scores(self, seconds: float) -> Scores:
        """The lowest in the last `seconds`, for each label that it knows. Empty if it sees nothing."""

    def finish(self) -> list[Candidate]:
        """What was waiting for more frames, now that there will be none."""


class Pipeline(Protocol):
    """It measures, and decides nothing. It has no clock, socket or camera, and never sees a later frame."""

    @property
    def name(self) -> str: ...

    @property
    def uses_depth(self) -> bool:
        """Whether it matches depth crops, and not landmarks."""

    @property
    def shows_in_depth(self) -> bool:
        """Whether the gestures that it spots are large enough for the depth pipelines."""

    def segmenter(self, track: Track, is_live: bool) -> TakeSegmenter:
        """For finding the demonstration in a take. Raises `EnrollmentError` if the take shows it nobody."""

    def visibility(self, example: Example, kind: Kind) -> Visibility: ...

    def learn(self, targets: Sequence[Target]) -> None:
        """Match exactly these from now on. Each group's are together. Matchers keep what they have under way."""

    def lookalikes(self, gesture: Gesture) -> Lookalikes:
        """Of a gesture's newest example, among the targets that were learned."""

    def matcher(self) -> Matcher: ...


@dataclass(frozen=True)
class PipelineParts:
    """What one name in the registry adds: `spotters` find gestures in a stream, and `views` rank them for a clip."""

    spotters: Sequence[Pipeline]
    views: Sequence[RankingView]


# Takes the pipeline's name, its table of the configuration, and the names of all pipelines that run.
Builder = Callable[[str, Any, Collection[str]], PipelineParts]
