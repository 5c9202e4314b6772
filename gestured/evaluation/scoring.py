"""Tallying what a recogniser said against a suite's labels."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from rapidfuzz.distance import Levenshtein

from gestured.evaluation.causes import CAUSES
from gestured.evaluation.suite import IGNORED, Row
from gestured.pipelines.decision.events import Event
from gestured.pipelines.spans import Span

RANKS = (1, 10, 20)
_SLACK_S = 0.25


@dataclass
class Tally:
    """`confusions` counts (true, reported) labels, where None is "nothing". trade_off: by sensitivity."""

    enrolled: int = 0
    refused: list[dict[str, Any]] = field(default_factory=list)
    confusions: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    causes: Counter[str] = field(default_factory=Counter)
    trade_off: dict[float, Tally] = field(default_factory=dict)
    _places: list[float] = field(default_factory=list)
    _delays_s: list[float] = field(default_factory=list)
    _spot: Counter[str] = field(default_factory=Counter)
    _stream_s: float = 0.0

    def add_ranking(self, label: str, ranked: Sequence[str]) -> None:
        self._places.append(ranked.index(label) if label in ranked else math.inf)
        self.confusions[label, ranked[0] if ranked else None] += 1

    def add_stream(
        self,
        rows: Sequence[Row],
        events: Sequence[Event],
        duration_s: float,
        cause_of: Callable[[str, Span], str] | None = None,
    ) -> None:
        truth = sorted((row for row in rows if row.label not in ("", IGNORED)), key=lambda row: row.start or 0)
        ignored = [row for row in rows if row.label == IGNORED]
        missed, false, reported = list(truth), [], []
        for event in (event for event in events if event.phase in ("trigger", "begin")):
            if hit := next((row for row in missed if row.label == event.gesture and _covers(row, event)), None):
                missed.remove(hit)
                self.confusions[hit.label, hit.label] += 1
                if event.phase == "trigger" and hit.end is not None:
                    self._delays_s.append(event.time - hit.end)
            elif any(_covers(row, event) for row in ignored):
                continue
            else:
                false.append(event)
            reported.append(event.gesture)
        self._stream_s += duration_s
        self.causes.update(cause_of(row.label, span_of(row)) for row in missed if cause_of)
        edits = Levenshtein.distance([row.label for row in truth], reported)
        self._spot.update(streams=1, gestures=len(truth), hits=len(truth) - len(missed), false=len(false), edits=edits)
        for event in false:
            if mistaken := next((row for row in missed if _covers(row, event)), None):
                missed.remove(mistaken)
            self.confusions[mistaken.label if mistaken else None, event.gesture] += 1
        self.confusions.update((row.label, None) for row in missed)

    def figures(self) -> dict[str, Any]:
        """Shares are from 0 to 1. A figure that the suite cannot give is None."""
        result: dict[str, Any] = {"enrolled": self.enrolled, "refused": self.refused}
        result |= dict.fromkeys(("rank", "spot", "trade_off"))
        if places := self._places:
            shares = {f"top{rank}": sum(place < rank for place in places) / len(places) for rank in RANKS}
            result["rank"] = {"queries": len(places), **shares}
        if self._spot:
            gestures, hits, false = (self._spot[key] for key in ("gestures", "hits", "false"))
            result["spot"] = {
                "gestures": gestures,
                "hits": hits,
                "false_events": false,
                "stream_s": self._stream_s,
                "recall": _ratio(hits, gestures),
                "precision": _ratio(hits, hits + false),
                "f1": _ratio(2 * hits, gestures + hits + false),
                "false_per_hour": _ratio(3600 * false, self._stream_s),
                "median_delay_s": statistics.median(self._delays_s) if self._delays_s else None,
                "levenshtein": _ratio(self._spot["edits"], gestures),
                "misses": {cause: self.causes[cause] for cause in CAUSES},
            }
        if self._spot and self.trade_off:
            result["trade_off"] = [tally._point(sensitivity) for sensitivity, tally in self.trade_off.items()]
        result["confusions"] = [
            {"true": true, "reported": reported, "count": count}
            for (true, reported), count in self.confusions.most_common()
            if true != reported
        ]
        return result

    def _point(self, sensitivity: float) -> dict[str, Any]:
        spot = self.figures()["spot"]
        missed = _ratio(spot["gestures"] - spot["hits"], spot["gestures"])
        shared = {key: spot[key] for key in ("recall", "false_events", "false_per_hour")}
        return {"sensitivity": sensitivity, "missed": missed, **shared}


def span_of(row: Row) -> Span:
    """In which the middle of an event counts for it."""
    start, end = -math.inf if row.start is None else row.start, math.inf if row.end is None else row.end
    return Span(start - _SLACK_S, end + _SLACK_S)


def _covers(row: Row, event: Event) -> bool:
    return span_of(row).surrounds(Span(event.start, event.end).middle)


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
