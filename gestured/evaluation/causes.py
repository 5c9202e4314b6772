"""Why a gesture was missed. docs/evaluation.md defines the causes."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args
from weakref import WeakKeyDictionary

from gestured.clip import Clip
from gestured.evaluation.visibility import Visible, needed_by, visible_in
from gestured.models.library.gestures import Example
from gestured.pipelines.candidates import Label
from gestured.pipelines.decision.events import Event
from gestured.pipelines.matching.judging import Judgement
from gestured.pipelines.spans import Span
from gestured.recognizer import Recognizer
from gestured.sensors.frames import Frame

Cause = Literal[
    "not tracked",
    "enrolled wrongly",
    "not proposed",
    "lost to another gesture",
    "under the threshold",
    "dropped by a rule",
]
CAUSES: tuple[Cause, ...] = get_args(Cause)
CauseOf = Callable[[str, Span], Cause]
_ANYBODY = (Visible.LEFT_ARM, Visible.RIGHT_ARM, Visible.HAND, Visible.DEPTH)


class _Judged(NamedTuple):
    t: float
    label: Label
    score: float


class _Seen(NamedTuple):
    t: float
    visible: Visible


@dataclass
class _Record:
    """What happened in one stream, each in order of time."""

    seen: list[_Seen] = field(default_factory=list)
    judged: list[_Judged] = field(default_factory=list)

    def best_score(self, name: str, span: Span) -> float | None:
        return min((each.score for each in _within(self.judged, span) if each.label == Label(name)), default=None)

    def mostly_shows(self, any_of: Sequence[Visible], span: Span) -> bool:
        frames = _within(self.seen, span)
        return 2 * sum(any(parts in frame.visible for parts in any_of) for frame in frames) > len(frames)


class MissFinder:
    """Runs a recogniser, and keeps enough of what its matcher did to explain a miss."""

    def __init__(self) -> None:
        self._needs = WeakKeyDictionary[Recognizer, dict[Example, list[Visible]]]()

    def spot(
        self, recognizer: Recognizer, clip: Clip, frames: Iterable[Frame] | None = None
    ) -> tuple[list[Event], CauseOf]:
        """The events, and a function from a gesture that has none in a span to the cause.

        frames: the clip's own, from a caller that needs them too.
        """
        record, tracking = _Record(), recognizer.tracking

        def note(judgement: Judgement) -> None:
            record.judged.append(_Judged(judgement.span.middle, judgement.label, judgement.score))

        def noted() -> Iterator[Frame]:
            for frame in clip.frames(tracking) if frames is None else frames:
                record.seen.append(_Seen(frame.t, visible_in(frame, tracking)))
                yield frame

        events = list(recognizer.events_in(noted(), clip.path.stem, note))
        record.judged.sort()
        commands = [(e.gesture, Span(e.start, e.end).middle) for e in events if e.phase in ("trigger", "begin")]

        def cause_of(name: str, span: Span) -> Cause:
            score = record.best_score(name, span)
            if score is None or score >= 1:
                needs = self._needs_of(recognizer, name)
                if not record.mostly_shows(needs or _ANYBODY, span):
                    return "not tracked"
                if not needs:
                    return "enrolled wrongly"
                if score is None:
                    return "dropped by a rule" if record.mostly_shows([Visible.IGNORED], span) else "not proposed"
            if any(other != name and span.surrounds(t) for other, t in commands):
                return "lost to another gesture"
            return "under the threshold" if score >= 1 else "dropped by a rule"

        return events, cause_of

    def _needs_of(self, recognizer: Recognizer, name: str) -> list[Visible]:
        """Any of these is enough to match the gesture. There is none unless some example matches itself."""
        gesture, known = recognizer.library.gestures.get(name), self._needs.setdefault(recognizer, {})
        examples = gesture.examples if gesture else ()
        for example in examples:
            if example not in known:
                known[example] = _needs_when_played(recognizer, name, example)
        return [*dict.fromkeys(parts for example in examples for parts in known[example])]


def _needs_when_played(recognizer: Recognizer, name: str, example: Example) -> list[Visible]:
    """By matches and not by events, because a zone, a rival or a low sensitivity is no fault of the take."""
    needs = set[Visible]()

    def note(judgement: Judgement) -> None:
        if judgement.label == Label(name) and judgement.score * min(judgement.template.leniency, 1) < 1:
            needs.update(needed_by(judgement))

    list(recognizer.events_in(example.track.frames(), trace=note))
    return list(needs)


def _within[Timed: (_Seen, _Judged)](ordered: list[Timed], span: Span) -> list[Timed]:
    first = bisect_right(ordered, span.start, key=lambda each: each.t)
    return ordered[first : bisect_left(ordered, span.end, key=lambda each: each.t)]
