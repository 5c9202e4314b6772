"""What the supervisor and a sensor runner's two processes tell each other."""

from dataclasses import dataclass

from gestured.daemon.ring import Ring
from gestured.daemon.snapshot import Snapshot
from gestured.models.library.settings import Kind
from gestured.pipelines.candidates import Report
from gestured.pipelines.options import Options
from gestured.pipelines.protocol import Demonstration
from gestured.sensors.process.shared import Blob
from gestured.sensors.settings import Source


@dataclass(frozen=True)
class SensorSetup:
    name: str
    source: Source
    ring: Ring


@dataclass(frozen=True)
class WorkerSetup:
    sensor: str
    options: Options
    ring: Ring
    has_pictures: bool


@dataclass(frozen=True)
class Identify:
    """To a sensor: answered with its source, named so that no other camera can take its place."""


@dataclass(frozen=True)
class Play:
    """To a sensor: the pipelines are ready. Answered when the source has ended."""


@dataclass(frozen=True)
class Learn:
    """Answered with the `Coverage` of these gestures, once they are live."""

    snapshot: Snapshot


@dataclass(frozen=True)
class Record:
    """Answered with a live `PackedDemonstration`, once there is one."""

    kind: Kind | None
    timeout_s: float


@dataclass(frozen=True)
class StopRecording:
    pass


@dataclass(frozen=True)
class Review:
    """Answered with the warnings about a gesture's newest example."""

    name: str


@dataclass(frozen=True)
class GetTrack:
    """Answered with a blob of one person's track between two times, or None if that is too long ago."""

    person: int
    start: float
    end: float


@dataclass(frozen=True)
class SetPrimary:
    """This person is the operator, and must be followed most closely."""

    person: int


@dataclass(frozen=True)
class GetView:
    """Answered with a blob of the reply to `view`, from the next frame. Only `has_operator` marks one."""

    depth: bool
    has_operator: bool


@dataclass(frozen=True)
class Finish:
    """There will be no more frames. Answered once all that was pending has been reported."""


WorkerRequest = Learn | Record | StopRecording | Review | GetTrack | SetPrimary | GetView | Finish


@dataclass(frozen=True)
class PackedDemonstration:
    """`track` is a `.npz` file."""

    kind: Kind
    track: Blob

    @classmethod
    def of(cls, shown: Demonstration) -> PackedDemonstration:
        return cls(shown.kind, Blob.of(shown.example.track.to_bytes()))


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
