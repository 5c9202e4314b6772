"""What every pipeline is, and what it gives."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Literal, Protocol

from gestured.models.library.gestures import Example, Gesture
from gestured.models.library.settings import Kind
from gestured.sensors.frames import Person
from gestured.sensors.track import Track

if TYPE_CHECKING:  # the supervisor reads reports, and must not load the compiler for that
    from gestured.pipelines.enrollment.segmentation import TakeSegmenter
    from gestured.pipelines.matching.ranking import RankingView
    from gestured.pipelines.rgbd.quantization import QuantizedKeypoints

Side = Literal["left", "right", "both"]
Position = tuple[float, float, float]
NOBODY = Person(0)
TOO_ALIKE = 0.75  # of a threshold: closer than this, ordinary variation crosses over


class Visibility(IntEnum):
    NOTHING = 0
    SOMETHING = 1
    THE_GESTURE = 2


@dataclass(frozen=True)
class Candidate:
    """A pipeline's opinion: a motion, given once, or a pose, given with every frame in which it is held.

    `score` is the distance from the demonstration as a share of the threshold: 0 is perfect and 1 barely passes.
    """

    gesture: str
    kind: Kind
    score: float
    start: float
    end: float
    pipeline: str
    person: int
    side: Side | None = None
    position: Position | None = None
    explain: dict[str, PipelineScore] | None = None


@dataclass(frozen=True)
class PipelineScore:
    """What one pipeline made of a performance. `score` is None if it was nowhere near."""

    score: float | None
    threshold: float
    runner_up: str | None
    runner_up_score: float | None


@dataclass(frozen=True)
class Report:
    """What one frame showed."""

    sensor: str
    t: float
    people: tuple[int, ...]
    candidates: Sequence[Candidate]
    operator: int | None = None


@dataclass(frozen=True)
class Demonstration:
    kind: Kind
    example: Example


@dataclass(frozen=True)
class Lookalikes:
    """The gestures that a take is too much like, and the everyday movements that would pass for it."""

    alike: Sequence[str] = ()
    habits: Sequence[str] = ()


@dataclass(frozen=True)
class Observation:
    """What one frame shows of the operator. `keypoints` is None in a frame without a crop."""

    t: float
    person: Person = NOBODY
    keypoints: QuantizedKeypoints | None = None


class Matcher(Protocol):
    """One pipeline's state for one person, or for one stream of crops."""

    pipeline: str

    def step(self, view: Observation) -> list[Candidate]: ...

    def scores(self, seconds: float) -> dict[str, float]:
        """The lowest in the last `seconds`, for each gesture that it knows. Empty if it sees nothing."""

    def finish(self) -> list[Candidate]:
        """The motions that were waiting for more frames, now that there will be none."""


class Pipeline(Protocol):
    """Has no clock, socket or camera, and never sees a later frame."""

    @property
    def name(self) -> str: ...

    @property
    def uses_depth(self) -> bool:
        """Whether it looks at crops, and not at landmarks."""

    @property
    def shows_in_depth(self) -> bool:
        """Whether the gestures that it spots are large enough for the depth pipelines."""

    def segmenter(self, track: Track, is_live: bool) -> TakeSegmenter:
        """For finding the demonstration in a take. Raises `EnrollmentError` if the take shows it nobody."""

    def sees(self, example: Example, kind: Kind) -> Visibility:
        """How well it could spot the gesture by this example."""

    def learn(self, gestures: Sequence[Gesture]) -> None:
        """Spot exactly these from now on. Watchers carry on."""

    def lookalikes(self, gesture: Gesture) -> Lookalikes:
        """About a gesture's newest example, next to the gestures that are known."""

    def watch(self) -> Matcher: ...


@dataclass(frozen=True)
class PipelineParts:
    """What one name in the registry adds: `spotters` find gestures in a stream, and `views` rank them for a clip."""

    spotters: Sequence[Pipeline]
    views: Sequence[RankingView]


# Takes the pipeline's name, its table of the configuration, and the names of all pipelines that run.
Builder = Callable[[str, Any, Collection[str]], PipelineParts]
