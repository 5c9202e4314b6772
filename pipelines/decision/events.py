"""The events that robots hear."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from gestured.pipelines.candidates import Candidate, PipelineScore, Position, Side
from gestured.pipelines.spans import Span

Phase = Literal["trigger", "begin", "hold", "end"]
Reason = Literal["released", "person_lost", "fault", "enrolling", "shutdown"]
WIRE_VERSION = 1


@dataclass(frozen=True)
class Event:
    """The fields of docs/protocol.md. Times are on the frames' clock until the daemon sends them."""

    v: int
    run: str
    seq: int
    gesture: str
    phase: Phase
    confidence: float
    start: float
    end: float
    time: float
    sensor: str
    person: int
    pipelines: list[str]
    side: Side | None
    position: Position | None
    reason: Reason | None = None
    age_ms: float = 0.0
    explain: dict[str, PipelineScore] | None = None


class EventSequence:
    """Numbers each gesture's events."""

    def __init__(self, run: str) -> None:
        self._run, self._counts = run, Counter[str]()

    def next(
        self,
        phase: Phase,
        sensor: str,
        candidate: Candidate,
        span: Span,
        t: float,
        pipelines: list[str],
        reason: Reason | None = None,
    ) -> Event:
        name = candidate.label.gesture
        self._counts[name] += 1
        scores = candidate.pipeline_scores if phase in ("trigger", "begin") else None
        return Event(
            v=WIRE_VERSION,
            run=self._run,
            seq=self._counts[name],
            gesture=name,
            phase=phase,
            confidence=round(1 - min(candidate.score, 1) ** 2 / 2, 3),
            start=span.start,
            end=span.end,
            time=t,
            sensor=sensor,
            person=candidate.person,
            pipelines=pipelines,
            side=candidate.side,
            position=candidate.position,
            reason=reason,
            explain=scores and {pipeline: _rounded(score) for pipeline, score in scores.items()},
        )


def _rounded(own: PipelineScore) -> PipelineScore:
    score, runner_up_score = (value and round(value, 3) for value in (own.score, own.runner_up_score))
    return PipelineScore(score, own.threshold, own.runner_up, runner_up_score)
