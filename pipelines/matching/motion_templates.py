"""A demonstrated motion as a template: how it is compared, and how far a performance may stray from it.

The constants were chosen on recordings of real people: docs/pipelines.md has the method.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gestured.pipelines.matching.dtw import frame_costs, warp_distance
from gestured.pipelines.matching.postures import RATE_HZ, PostureLayout, stretched, with_headings
from gestured.pipelines.matching.spotting import Check, Rules, TemplateSet
from gestured.pipelines.protocol import Side
from gestured.sensors.frames import Flags, Floats
from gestured.sensors.kernel import kernel

_HEADING_LENGTH = 0.15  # going the wrong way is as bad as being 0.3 m off
_WARP_PENALTY = 0.1
_NEAR_MISS_MARGINS = 0.7, 0.7, 0.7, 0.85  # one wins only if clearly closer: many gestures are their own reverse
_IDLE = 0.02  # well below the least movement of any sense
_CYCLE_LIKENESS = 0.7  # the distance between two cycles, as a share of their own spread


def features(layout: PostureLayout, postures: Floats) -> Floats:
    return with_headings(postures, layout.bounds, layout.brisk_speed / RATE_HZ, _HEADING_LENGTH)


class Motion:
    """postures: (ticks, values), trimmed. `frames` are its features, multiplied by `weights`."""

    def __init__(self, layout: PostureLayout, postures: Floats) -> None:
        self._layout = layout
        self.postures = postures
        ranges = layout.lengths(postures.std(axis=0))
        self.involvement: Floats = ranges / max(float(ranges.max()), 1e-6)
        used = self.involvement**5
        places, headings = np.maximum(used, layout.idle_weights), np.maximum(used, layout.idle_headings)
        self.weights: Floats = (np.stack([places, headings]) * layout.cared_for(postures))[:, layout.part_of].ravel()
        self.frames = self._frames(postures)
        self._size, self._vigour = _amounts(self.frames)
        # Chance imitates a long, lively movement less easily than a short or slow one, and people repeat it less
        # exactly. A wide movement is mostly the way up and down, which every gesture of those arms shares.
        ticks = min(len(postures), 5 * RATE_HZ)
        usual = float(np.average(layout.tolerances, weights=used + 1e-9))
        usual *= self._vigour**0.8 * ticks**0.35 / self._size**0.45
        self.tolerance: float = min(usual, layout.still_share * math.hypot(self._size, self._vigour))

    def score(self, performance: Floats) -> float:
        """The distance of a performance's postures from this motion, as a share of the tolerance."""
        frames = self._frames(performance)
        size, vigour = _amounts(frames)
        # Alignment forgives the right shape at the wrong size, or beyond half to double speed. These do not.
        unlike = 0.25 * abs(math.log(size / self._size)) + 0.45 * abs(math.log(vigour / self._vigour))
        unlike += 1.5 * max(abs(math.log(len(performance) / len(frames))) - math.log(2), 0)
        return _distance(self.frames, frames) * math.exp(unlike) / self.tolerance

    def is_near_miss(self, performance: Floats) -> bool:
        """Whether it is more like this motion reversed, cut short or left out than like the motion itself."""
        frames = self._frames(performance)
        own = _distance(self.frames, frames)
        misses = zip(self._near_misses, _NEAR_MISS_MARGINS, strict=True)
        return any(_distance(miss, frames) < margin * own for miss, margin in misses)

    @cached_property
    def _near_misses(self) -> list[Floats]:
        postures, count = self.postures, len(self.postures)
        edge, half = max(count // 5, 1), count // 2
        peak = postures[edge:-edge].mean(axis=0, keepdims=True) if count > 2 * edge else postures[:1]
        return [
            self._frames(np.concatenate(pieces))
            for pieces in (
                [postures[::-1]],
                [postures[:half], _straight(postures[half], postures[-1], edge)],
                [_straight(postures[0], postures[half], edge), postures[half:]],
                [
                    _straight(postures[0], peak[0], edge),
                    peak.repeat(half, axis=0),
                    _straight(peak[0], postures[-1], edge),
                ],
            )
        ]

    def _frames(self, postures: Floats) -> Floats:
        """At this motion's own pace, so that speed does not count."""
        paced = stretched(np.ascontiguousarray(postures), len(self.postures))
        _centre(paced, self._layout.anchored)
        return features(self._layout, paced) * self.weights


@dataclass(frozen=True)
class MotionEntry:
    """One way to make a gesture. Scores are multiplied by `strictness`."""

    gesture: str
    motion: Motion
    side: Side | None
    strictness: float


class MotionTemplates(TemplateSet):
    """What it is shown of a stream are the postures."""

    entries: Sequence[MotionEntry]

    def __init__(self, layout: PostureLayout, rules: Rules, entries: Sequence[MotionEntry]) -> None:
        lengths = [len(entry.motion.frames) for entry in entries]
        super().__init__(rules, entries, lengths, [entry.motion.tolerance / entry.strictness for entry in entries])
        self.layout = layout
        nothing = np.empty((0, 2 * len(layout.neutral)), np.float32)
        self._frames: Floats = np.concatenate([nothing, *(entry.motion.frames for entry in entries)])
        self._weights: Floats = np.vstack([nothing, *(entry.motion.weights for entry in entries)])
        # Where a path without an origin lies is known only once its span is. Until then its headings must do.
        floating = np.flatnonzero(~layout.anchored)
        self._frames[:, floating] = self._weights[:, floating] = 0

    def costs(self, recent: Floats) -> Floats:
        """For each frame. The middle one of the last three postures is the newest whose heading is known."""
        latest = features(self.layout, recent[-3:])[-2 if len(recent) > 1 else 0]
        return frame_costs(self._frames, self.bounds, self._weights, latest)

    def is_idle(self, ticks: Floats) -> bool:
        return bool(np.abs(ticks - ticks[-1]).max() < _IDLE)

    def verify(self, index: int, performance: Floats, proposed: float) -> Check:
        entry = self.entries[index]
        score = entry.motion.score(performance) * entry.strictness
        return Check(score, float(np.linalg.norm(np.diff(performance, axis=0), axis=1).sum()) if score < 1 else 0)

    def is_near_miss(self, index: int, performance: Floats) -> bool:
        return self.entries[index].motion.is_near_miss(performance)


def other_counts(layout: PostureLayout, postures: Floats) -> Iterator[Floats]:
    """A motion that repeats itself, such as a wave, with a cycle or two more and one fewer. Nobody counts them."""
    frames = features(layout, postures)
    count = len(frames)
    best, cycle = _CYCLE_LIKENESS, None
    for period in range(4, count // 2 + 1):
        gaps = np.linalg.norm(frames[period:] - frames[:-period], axis=1)
        start = int(np.convolve(gaps, np.ones(period), "valid").argmin())
        first = frames[start : start + period]
        spread = float(np.linalg.norm(first - first.mean(axis=0), axis=1).mean())
        likeness = gaps[start : start + period].mean() / max(spread, 1e-6)
        if spread > 0.08 and likeness < 0.85 * best:
            repeats = 1 + np.count_nonzero(gaps < spread) / period
            best, cycle = likeness, (start + int(gaps[start : start + period].argmin()), period, repeats)
    if cycle:
        at, period, repeats = cycle
        for times in (0, 2, 3) if repeats >= 2.8 else (2, 3):
            yield np.concatenate([postures[:at], *[postures[at : at + period]] * times, postures[at + period :]])


def _distance(template: Floats, frames: Floats) -> float:
    return warp_distance(template, frames, len(template) // 3 + 1, _WARP_PENALTY)


@kernel("void(f4[:, ::1], b1[::1])")
def _centre(postures: Floats, anchored: Flags) -> None:
    for v in range(len(anchored)):
        if not anchored[v]:
            postures[:, v] -= postures[:, v].mean()


@kernel("UniTuple(f8, 2)(f4[:, ::1])")
def _amounts(frames: Floats) -> tuple[float, float]:
    """How widely the parts range, and how much they move: root mean squares."""
    count, half = len(frames), frames.shape[1] // 2
    size = vigour = 0.0
    for v in range(half):
        size += float(frames[:, v].var())
        for frame in range(count):
            vigour += frames[frame, half + v] ** 2 / count
    return math.sqrt(size) + 1e-4, math.sqrt(vigour) + 1e-4


def _straight(start: Floats, end: Floats, count: int) -> Floats:
    return np.linspace(start, end, count, dtype=np.float32)
