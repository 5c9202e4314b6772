"""Postures: what a pipeline sees of a person at one instant, as a vector, resampled to a steady rate.

A posture is made of parts, such as an elbow or a finger. Its unit is a metre on a body of standard size, or
whatever moves a part about as noticeably, so that one set of thresholds serves every pipeline.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gestured.sensors.frames import Flags, Floats, Indices, Times
from gestured.sensors.kernel import kernel

RATE_HZ = 15.0  # resolves a clap at double speed; matching costs the square of it
MAX_GAP_S = 1.0  # frames further apart than this belong to different performances
_TRIM_JITTER = 0.03  # a posture that is nearer than this to its first or last value has not left it
_MIN_TRIMMED_TICKS = 4  # a movement that would be left with fewer is not trimmed


@dataclass(frozen=True)
class Part:
    """neutral: its value at rest, assumed when it has not been seen for `timeout_s`.

    anchored: False for a path that has no origin, so that only its shape can be compared.
    optional: a gesture in whose demonstration it was never seen does not care about it.
    still_weights: how much each value counts for keeping still, if not 1.
    twin: the part that it becomes in a mirror, where `flips` changes the signs.
    """

    name: str
    neutral: tuple[float, ...]
    timeout_s: float = np.inf
    twin: str | None = None
    flips: tuple[int, ...] = (-1, 1, 1)
    anchored: bool = True
    optional: bool = False
    still_weights: tuple[float, ...] | None = None


class PostureLayout:
    """The parts of a posture, laid out as arrays over its values."""

    def __init__(self, *parts: Part) -> None:
        self.parts = parts
        sizes = [len(part.neutral) for part in parts]
        self.bounds: Indices = np.cumsum([0, *sizes])
        self.part_of: Indices = np.repeat(np.arange(len(parts)), sizes)
        self.neutral: Floats = np.concatenate([part.neutral for part in parts], dtype=np.float32)
        self.still_weights: Floats = np.concatenate(
            [part.still_weights or (1,) * len(part.neutral) for part in parts], dtype=np.float32
        )
        self.anchored: Flags = np.array([part.anchored for part in parts])[self.part_of]
        self.optional: Flags = np.array([part.optional for part in parts])[self.part_of]
        self.timeout_s: Times = np.array([part.timeout_s for part in parts], np.float64)[self.part_of]

    @cached_property
    def _mirror(self) -> tuple[Indices, Floats]:
        names = [part.name for part in self.parts]
        twins = [names.index(part.twin or part.name) for part in self.parts]
        order = np.concatenate([np.arange(self.bounds[twin], self.bounds[twin + 1]) for twin in twins])
        return order, np.concatenate([part.flips for part in self.parts], dtype=np.float32)

    def mirrored(self, postures: Floats) -> Floats:
        order, signs = self._mirror
        return np.ascontiguousarray(postures[..., order] * signs)

    def heights(self, postures: Floats) -> Floats:
        """(T,): how high up its path a hand is. 0 for a layout without a path."""
        path = np.flatnonzero(~self.anchored)
        return -postures[:, path[1]] if len(path) else np.zeros(len(postures), np.float32)

    def lengths(self, vectors: Floats) -> Floats:
        """(…, values) to (…, parts): the length of each part's share."""
        return np.asarray(np.sqrt(np.add.reduceat(vectors**2, self.bounds[:-1], axis=-1)), np.float32)


class Resampler:
    """Turns postures that come at any rate into ticks at RATE_HZ, each the mean since the last, with no NaN."""

    def __init__(self, layout: PostureLayout) -> None:
        self._layout = layout
        self._clock = np.full(2, np.nan)  # the last frame's time, and the next tick's
        self._last = layout.neutral.copy()
        self._area = np.zeros_like(self._last)
        self._seen_t = np.full(len(self._last), -np.inf)

    def hidden(self, t: float) -> Flags:
        """The values that have been unseen for so long that their neutral ones stand in."""
        return np.asarray(t - self._seen_t > self._layout.timeout_s)

    def push(self, t: Times, postures: Floats) -> tuple[Times, Floats]:
        layout = self._layout
        return _resample(
            t, postures, layout.neutral, layout.timeout_s, self._clock, self._last, self._area, self._seen_t
        )


def resampled(layout: PostureLayout, t: Times, postures: Floats) -> tuple[Times, Floats]:
    """A whole take's ticks, from the first frame in which anything is seen to the last."""
    known = np.isfinite(postures)
    if not known.all():
        seen = known.any(axis=1)
        t, postures, known = t[seen], postures[seen], known[seen]
        if len(t):
            # A part that keeps its place when hidden has not moved just because it comes into view.
            (late,) = (~known[0] & np.isinf(layout.timeout_s)).nonzero()
            postures[0, late] = postures[known[:, late].argmax(axis=0), late]
    return Resampler(layout).push(t, postures)


def trimmed(layout: PostureLayout, postures: Floats, shares: tuple[float, float]) -> slice:
    """From where the posture has left its first value to where it nears its last, by `shares` of the furthest."""
    whole = np.array([[0, len(postures) - 1]])
    first, last = trimmed_spans(np.ascontiguousarray(postures), whole, layout.bounds, np.array([shares]))[0].tolist()
    return slice(first, last + 1)


@kernel("f4(f4[::1], f4[::1], i8[::1])")
def _furthest_part(a: Floats, b: Floats, bounds: Indices) -> float:
    furthest = np.float32(0)
    for part in range(len(bounds) - 1):
        squares = np.float32(0)
        for v in range(bounds[part], bounds[part + 1]):
            squares += (a[v] - b[v]) ** 2
        furthest = max(furthest, squares)
    return float(np.sqrt(furthest))


@kernel("i8[:, ::1](f4[:, ::1], i8[:, :], i8[::1], f8[:, :])")
def trimmed_spans(postures: Floats, spans: Indices, bounds: Indices, shares: Times) -> Indices:
    """`trimmed` for many spans, each a first and a last tick. shares: (1, 2) for all, or a row for each."""
    result = np.empty((len(spans), 2), np.int64)
    for at in range(len(spans)):
        count = spans[at, 1] - spans[at, 0] + 1
        away = np.empty(count, np.float32)
        for side, step in enumerate((1, -1)):
            end = spans[at, side]
            for tick in range(count):
                away[tick] = _furthest_part(postures[end + step * tick], postures[end], bounds)
            limit = max(_TRIM_JITTER, shares[at % len(shares), side] * away.max())
            result[at, side] = end + step * max(int(np.argmax(away > limit)) - 1, 0)
        if result[at, 1] - result[at, 0] + 1 < _MIN_TRIMMED_TICKS:
            result[at] = spans[at]
    return result


@kernel("Tuple((f8[::1], f4[:, ::1]))(f8[:], f4[:, :], f4[::1], f8[::1], f8[::1], f4[::1], f4[::1], f8[::1])")
def _resample(
    t: Times,
    postures: Floats,
    neutral: Floats,
    timeout_s: Times,
    clock: Times,
    last: Floats,
    area: Floats,
    seen_t: Times,
) -> tuple[Times, Floats]:
    """Integrates the straight lines between frames. The last four arguments are the state."""
    size = len(last)
    room = int((t[-1] - (t[0] if np.isnan(clock[0]) else clock[0])) * RATE_HZ) + 2 if len(t) else 0
    times, ticks, count = np.empty(room), np.empty((room, size), np.float32), 0
    now = np.empty(size, np.float32)
    for frame in range(len(t)):
        for v in range(size):
            if np.isfinite(postures[frame, v]):
                now[v], seen_t[v] = postures[frame, v], t[frame]
            else:
                now[v] = last[v] if t[frame] - seen_t[v] <= timeout_s[v] else neutral[v]
        if np.isnan(clock[0]):
            clock[0] = clock[1] = t[frame]
            for v in range(size):
                last[v], area[v] = now[v], now[v] / RATE_HZ
        while True:
            until = min(clock[1], t[frame])
            share = (until - clock[0]) / max(t[frame] - clock[0], 1e-9)
            for v in range(size):
                reached = last[v] + share * (now[v] - last[v])
                area[v] += (until - clock[0]) * (last[v] + reached) / 2
                last[v] = reached
            clock[0] = until
            if clock[1] > t[frame] + 1e-4 or count == room:
                break
            times[count] = until
            for v in range(size):
                ticks[count, v], area[v] = area[v] * RATE_HZ, 0
            count += 1
            clock[1] += 1 / RATE_HZ
    return times[:count], ticks[:count]


@kernel("f4[:, ::1](f4[:, ::1], i8)")
def stretched(postures: Floats, count: int) -> Floats:
    """The same movement in `count` evenly spaced frames."""
    result = np.empty((count, postures.shape[1]), np.float32)
    for frame in range(count):
        at = frame * (len(postures) - 1) / max(count - 1, 1)
        before = int(at)
        after, share = min(before + 1, len(postures) - 1), np.float32(at - before)
        for v in range(postures.shape[1]):
            result[frame, v] = postures[before, v] + share * (postures[after, v] - postures[before, v])
    return result


@kernel("f4[:, ::1](f4[:, ::1], i8[::1], f8, f8)")
def with_headings(postures: Floats, bounds: Indices, knee: float, length: float) -> Floats:
    """Each posture followed by where each of its parts is heading.

    A heading is a velocity that saturates: it grows with speed up to about `knee` a frame, and never passes `length`.
    So jitter has no direction, and the same movement at another speed has nearly the same.
    """
    count, size = postures.shape
    features = np.empty((count, 2 * size), np.float32)
    for frame in range(count):
        before, after = max(frame - 1, 0), min(frame + 1, count - 1)
        for part in range(len(bounds) - 1):
            squares = knee * knee
            for v in range(bounds[part], bounds[part + 1]):
                features[frame, v] = postures[frame, v]
                features[frame, size + v] = (postures[after, v] - postures[before, v]) / max(after - before, 1)
                squares += features[frame, size + v] ** 2
            scale = length / np.sqrt(squares)
            for v in range(bounds[part], bounds[part + 1]):
                features[frame, size + v] *= scale
    return features
