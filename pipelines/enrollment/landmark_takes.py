"""Finding the demonstration in a take, and telling a motion from a held pose."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from gestured.models.library.settings import MAX_TAKE_S, EnrollmentError, Kind
from gestured.pipelines.matching.posture_model import PostureModel
from gestured.pipelines.matching.postures import RATE_HZ, PostureLayout
from gestured.sensors.frames import Flags, Floats

_NEAR = 0.13  # postures this close are the same place
MIN_DISTINCTNESS = 0.2  # of a pose from every resting posture
_LIVE, _FIDGET = 1.5, 3.0  # times the least movement: while we wait people shift about, and more so at rest
_STILL_TICKS = 7
_LIVE_HOLD_S, _UNASKED_HOLD_S = 1.8, 3.0
_LIVE_REST_S, _RECORDED_REST_S = 0.55, 1.0
_HOLD_SHARE = 0.4  # of the whole: slow people pause for longer
_MAX_DETOUR = 1.8  # the way into a pose is about straight; a longer one is the gesture itself
_JITTER = 0.03


@dataclass(frozen=True)
class Span:
    """A demonstration, in ticks. `hold` is its longest still stretch away from rest, and may be empty."""

    kind: Kind
    whole: slice
    hold: slice

    @property
    def shown(self) -> slice:
        return self.hold if self.kind == "pose" else self.whole


class LandmarkTakeSegmenter:
    """A take's ticks, and which of them were `seen` and not filled in."""

    def __init__(self, model: PostureModel, postures: Floats, seen: Flags) -> None:
        self._layout, self._manner = model.layout, model.manner
        self.postures, self.seen = postures, seen
        self._distinct = model.distinctness(postures) >= MIN_DISTINCTNESS

    def best(self, kind: Kind | None) -> Span:
        """The largest demonstration. Always gives one: `check` says whether it is fit to be enrolled."""
        bursts = self._bursts(_RECORDED_REST_S) or [slice(0, len(self.postures))]
        return self._span(max(bursts, key=self._travel), kind)

    def first_complete(self, kind: Kind | None) -> Span | Literal["waiting", "recording"]:
        for burst in self._bursts(_LIVE_REST_S):
            span = self._span(burst, kind)
            over, held_s = burst.stop < len(self.postures), _seconds(span.hold)
            if span.kind == "pose" and held_s:
                # Held from the first frame on, it may be just how this person waits.
                usual_s = self._manner.min_hold_s if over else _LIVE_HOLD_S
                if held_s >= (_UNASKED_HOLD_S if span.hold.start == 0 else usual_s):
                    return span
                if not over:
                    return "recording"
            elif self._extent(burst) >= self._manner.min_movement * (_LIVE if self._distinct[burst].any() else _FIDGET):
                if _seconds(span.whole) > MAX_TAKE_S:
                    return span
                if not over and not (span.hold.stop == burst.stop and held_s >= _LIVE_HOLD_S):
                    return "recording"
                under_way = burst.start == 0 and self._extent(slice(0, 3)) > _NEAR / 2
                if kind != "pose" and not under_way:  # half a motion would be a wrong one
                    return span
        return "waiting"

    def shows_gesture(self, span: Span) -> bool:
        if span.kind == "pose":
            return _seconds(span.hold) > 0
        return self._extent(span.whole) >= self._manner.min_movement

    def check(self, span: Span, asked: Kind | None) -> None:
        if not self.shows_gesture(span):
            raise EnrollmentError.no_gesture(asked)
        if _seconds(span.whole) > MAX_TAKE_S:
            raise EnrollmentError.too_long()

    @cached_property
    def _still(self) -> Flags:
        """Whether each tick lies in some window in which no part moves."""
        width = min(_STILL_TICKS, len(self.postures))
        windows = np.lib.stride_tricks.sliding_window_view(self.postures, width, axis=0)
        calm = self._layout.lengths(windows.std(axis=-1)).max(axis=1) < self._manner.still_spread
        return np.convolve(calm, np.ones(width)) > 0

    def _bursts(self, rest_s: float) -> list[slice]:
        """The stretches between rests. A rest is still, and ordinary or back where the take began."""
        home = self._from(self.postures, self.postures[0]) < _NEAR
        resting = self._still & (~self._distinct | (home & (np.cumsum(~home) > 0)))
        busy = np.ones(len(resting), bool)
        for run in runs(resting):
            if _seconds(run) >= rest_s or run.start == 0:
                busy[run] = False
        # A slow start is still by the measure above, so a burst reaches into the rest on both sides.
        margin = _STILL_TICKS // 2 + 1
        return [slice(max(run.start - margin, 0), min(run.stop + margin, len(busy))) for run in runs(busy)]

    def _span(self, burst: slice, kind: Kind | None) -> Span:
        held = np.zeros_like(self._still)
        held[burst] = (self._still & self._distinct)[burst]
        hold = max(runs(held), key=_seconds, default=slice(0, 0))
        moved = self._trimmed(burst)
        if kind is None:
            approaches = slice(burst.start, hold.start + 1), slice(max(hold.stop - 1, 0), burst.stop)
            direct = all(self._travel(way) <= _MAX_DETOUR * self._extent(way) + _NEAR for way in approaches)
            only_held = _seconds(hold) > 0 and self._extent(burst) < _NEAR
            steady = (
                _seconds(hold) >= min(max(self._manner.min_hold_s, _HOLD_SHARE * _seconds(burst)), _LIVE_HOLD_S)
                and self._extent(hold) < 2 * _NEAR
            )
            kind = "pose" if only_held or (steady and direct) else "motion"
        if kind == "pose" and _seconds(hold):
            hold = slice(hold.start, min(hold.stop, hold.start + int(MAX_TAKE_S * RATE_HZ / 3)))
            return Span(kind, burst if _seconds(burst) <= MAX_TAKE_S else hold, hold)
        return Span(kind, moved, hold)

    def _trimmed(self, burst: slice) -> slice:
        core = trimmed(self._layout, self.postures[burst], self._manner.trim_shares)
        end = burst.start + core.stop
        pause = self._still[end:][: self._manner.kept_pause_ticks + 2]
        return slice(burst.start + core.start, end + min(int(pause.sum()), self._manner.kept_pause_ticks))

    def _from(self, postures: Floats, origin: Floats) -> Floats:
        return np.asarray(self._layout.lengths(postures - origin).max(axis=1))

    def _extent(self, ticks: slice) -> float:
        """How far the part that ranges most does so."""
        return float(self._layout.lengths(np.ptp(self.postures[ticks], axis=0)).max()) if _seconds(ticks) > 0 else 0.0

    def _travel(self, ticks: slice) -> float:
        """The longest way that a part goes, not counting jitter."""
        steps = self._layout.lengths(np.diff(self.postures[ticks][::2], axis=0))
        return float(np.maximum(steps - 0.015, 0).sum(axis=0).max())


def trimmed(layout: PostureLayout, postures: Floats, shares: tuple[float, float]) -> slice:
    """From where the posture has left its first value to where it nears its last, by `shares` of the furthest."""
    away = (layout.lengths(way - way[0]).max(axis=1) for way in (postures, postures[::-1]))
    lead, tail = (
        max(int(np.argmax(d > max(_JITTER, share * float(d.max())))) - 1, 0)
        for d, share in zip(away, shares, strict=True)
    )
    return slice(lead, len(postures) - tail) if len(postures) - lead - tail > 3 else slice(0, len(postures))


def _seconds(ticks: slice) -> float:
    return float(ticks.stop - ticks.start) / RATE_HZ


def runs(flags: Flags) -> list[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]
