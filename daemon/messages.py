"""What the supervisor and its child processes tell each other, pickled, over a socket pair of their own."""

from dataclasses import dataclass

from gestured.daemon.ring import Ring
from gestured.models.gestures import Example, Gesture
from gestured.models.settings import Kind, Settings
from gestured.pipelines.base import Report
from gestured.pipelines.options import Options
from gestured.sensors.errors import GesturedError
from gestured.sensors.settings import Source
from gestured.sensors.track import Track


@dataclass(frozen=True)
class SensorSetup:
    """A child's first message decides what it is. This one is answered with the source, identified."""

    name: str
    source: Source
    ring: Ring


@dataclass(frozen=True)
class WorkerSetup:
    options: Options
    ring: Ring
    has_pictures: bool


@dataclass(frozen=True)
class Play:
    """To a sensor: the pipelines are ready. Answered when the source has ended."""


@dataclass(frozen=True)
class Learn:
    """Every gesture, with examples and counterexamples by id. `examples` are those that the worker has not had."""

    gestures: list[tuple[str, Settings, list[str], list[str]]]
    examples: list[Example]


@dataclass(frozen=True)
class Examine:
    """Answered with the `Demonstration` in a track."""

    track: Track
    kind: Kind | None
    usual: Kind | None


@dataclass(frozen=True)
class Record:
    """Answered with a live `Demonstration`, once there is one."""

    kind: Kind | None
    timeout_s: float


@dataclass(frozen=True)
class StopRecording:
    pass


@dataclass(frozen=True)
class Review:
    """Answered with the warnings about a gesture's newest example."""

    gesture: Gesture


@dataclass(frozen=True)
class Rank:
    """Answered with the `top` matches for a track."""

    track: Track
    top: int


@dataclass(frozen=True)
class Recall:
    """Answered with the `Example` that the operator gave between two times, or None if that is too long ago."""

    start: float
    end: float


@dataclass(frozen=True)
class Look:
    """Answered with the next frame's picture, people and scores."""

    depth: bool


@dataclass(frozen=True)
class Finish:
    """There will be no more frames. Answered once all that was pending has been reported."""


Request = (
    SensorSetup | WorkerSetup | Play | Learn | Examine | Record | StopRecording | Review | Rank | Recall | Look | Finish
)


@dataclass(frozen=True)
class Answer:
    """To the request with this number: its result, or its error."""

    number: int
    result: object = None
    error: GesturedError | None = None


@dataclass(frozen=True)
class Alive:
    """From a child that has had nothing else to say for ALIVE_S."""


ALIVE_S = 0.2


@dataclass(frozen=True)
class Processed:
    """From a worker, for every frame that it did not pass over. It has `read` so many, and `dropped` so many.

    recording: a demonstration is under way. offered: what the source has.
    """

    report: Report
    read: int
    dropped: int
    recording: bool
    offered: set[str]
