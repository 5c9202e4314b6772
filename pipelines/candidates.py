"""What the matcher reports to the decision layer. A score is a distance as a share of the threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from gestured.pipelines.spans import Span
from gestured.sensors.frames import Person

Side = Literal["left", "right", "both"]
Position = tuple[float, float, float]
UNTRACKED = 0  # the id of someone whom only the depth pipelines see


class Label(NamedTuple):
    """What a template stands for."""

    gesture: str
    role: Literal["example", "counterexample"] = "example"


@dataclass(frozen=True)
class PipelineScore:
    """What one pipeline made of a performance. `score` is None if it was nowhere near."""

    score: float | None
    threshold: float
    runner_up: str | None
    runner_up_score: float | None


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A gesture that is near to what one person does.

    channel: which of the person's hands is taken as the acting one, 1 or 2, or else 0.
    pipeline_scores: of every pipeline that knows the gesture and saw the performance, once that is complete.
    """

    label: Label
    score: float
    span: Span
    pipeline: str
    person: int
    channel: int = 0
    side: Side | None = None
    position: Position | None = None
    pipeline_scores: dict[str, PipelineScore] | None = None

    @property
    def agreeing_pipelines(self) -> list[str]:
        """Its own first."""
        agreeing = (
            name for name, own in (self.pipeline_scores or {}).items() if own.score is not None and own.score < 1
        )
        return [*dict.fromkeys([self.pipeline, *agreeing])]


@dataclass(frozen=True, kw_only=True)
class MotionCandidate(Candidate):
    """Reported once it is complete, together with the other gestures that match the same span.

    evidence: how much movement it explains, and how well. It compares only candidates for one span.
    is_complete: false in each frame in which it is still under way. Only a gesture that is matched alone reports that.
    """

    evidence: float = 0.0
    is_complete: bool = True


@dataclass(frozen=True, kw_only=True)
class PoseCandidate(Candidate):
    """Reported in every frame while it is near. Its span begins when it settled.

    state: `released` is reported once, and only if the person was seen to leave the pose. One that is hidden just ends.
    entered_t: when the person was last seen outside the pose. Unless `was_seen_entering`, when it came into view.
    """

    state: Literal["moving", "still", "released"]
    entered_t: float
    was_seen_entering: bool


class PersonState(NamedTuple):
    """place: x and z in metres, or None if no body is seen. turn: radians from facing the camera."""

    id: int
    place: tuple[float, float] | None
    turn: float

    @classmethod
    def of(cls, person: Person) -> PersonState:
        return cls(person.id, person.place, person.turn)


@dataclass(frozen=True)
class Report:
    """What one frame showed. `primary` is the person whom it followed most closely. No frame follows `is_last`."""

    sensor: str
    t: float
    people: tuple[PersonState, ...]
    candidates: Sequence[Candidate]
    primary: int | None = None
    is_last: bool = False
