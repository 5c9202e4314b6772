"""A demonstrated motion as a template: how it is compared, and how far a performance may stray from it.

The constants were chosen on recordings of real people: docs/pipelines.md has the method.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from gestured.pipelines.dtw import warp_distance
from gestured.pipelines.kernel import kernel
from gestured.pipelines.postures import RATE_HZ, Anatomy, stretched, with_headings
from gestured.sensors.frames import Floats

_HEADING_KNEE = 0.7 / RATE_HZ  # m/s, a brisk arm
_HEADING_LENGTH = 0.15  # going the wrong way is as bad as being 0.3 m off
_IDLE_HEADING_WEIGHT = 0.9  # a limb that the gesture leaves alone must keep still: this is what rejects walking
_WARP_PENALTY = 0.1
_TOLERANCE = 0.19
_STILL_SHARE = 1.1  # of the distance at which keeping still would match: the limit for a small movement
_NEAR_MISS_MARGIN = 0.7  # a near miss wins only if clearly closer: many gestures are their own reverse
_CYCLE_LIKENESS = 0.7  # the distance between two cycles, as a share of their own spread


def features(anatomy: Anatomy, postures: Floats) -> Floats:
    return with_headings(postures, anatomy.bounds, _HEADING_KNEE, _HEADING_LENGTH)


class Motion:
    """postures: (ticks, values), trimmed. `frames` are its features, multiplied by `weights`."""

    def __init__(self, anatomy: Anatomy, postures: Floats) -> None:
        self._anatomy = anatomy
        self.postures = postures
        self._floating = np.flatnonzero(~anatomy.anchored).tolist()
        ranges = anatomy.lengths(postures.std(axis=0))
        self.involvement: Floats = ranges / max(float(ranges.max()), 1e-6)
        used = self.involvement**5
        places, headings = np.maximum(used, anatomy.idle_weights), np.maximum(used, _IDLE_HEADING_WEIGHT)
        self.weights: Floats = (np.stack([places, headings]) * anatomy.cared_for(postures))[:, anatomy.part_of].ravel()
        self.frames = self._frames(postures)
        self._size, self._vigour = _amounts(self.frames)
        # Chance imitates a long, lively movement less easily than a short or slow one, and people repeat it less
        # exactly. A wide movement is mostly the way up and down, which every gesture of those arms shares.
        ticks = min(len(postures), 5 * RATE_HZ)
        usual = _TOLERANCE * self._vigour**0.8 * ticks**0.35 / self._size**0.45
        self.tolerance: float = min(usual, _STILL_SHARE * math.hypot(self._size, self._vigour))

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
        limit = _NEAR_MISS_MARGIN * _distance(self.frames, frames)
        return any(_distance(miss, frames) < limit for miss in self._near_misses)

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
        if self._floating:
            paced[:, self._floating] -= paced[:, self._floating].mean(axis=0)
        return features(self._anatomy, paced) * self.weights


def other_counts(anatomy: Anatomy, postures: Floats) -> Iterator[Floats]:
    """A motion that repeats itself, such as a wave, with a cycle or two more and one fewer. Nobody counts them."""
    frames = features(anatomy, postures)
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


@kernel("UniTuple(f8, 2)(f4[:, ::1])")
def _amounts(frames: Floats) -> tuple[float, float]:
    """How widely the parts range, and how much they move: root mean squares."""
    count, half = len(frames), frames.shape[1] // 2
    size = vigour = 0.0
    for v in range(half):
        size += frames[:, v].var()
        for frame in range(count):
            vigour += frames[frame, half + v] ** 2 / count
    return math.sqrt(size) + 1e-4, math.sqrt(vigour) + 1e-4


def _straight(start: Floats, end: Floats, count: int) -> Floats:
    return np.linspace(start, end, count, dtype=np.float32)
