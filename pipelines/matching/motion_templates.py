"""A demonstrated motion as a template: how it is compared, and how far a performance may stray from it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gestured.pipelines.candidates import Label, Side
from gestured.pipelines.matching.dtw import frame_costs, warp_distance
from gestured.pipelines.matching.parameters import MOTIONS as PARAMS
from gestured.pipelines.matching.parameters import SpottingParameters
from gestured.pipelines.matching.postures import RATE_HZ, PostureLayout, stretched, with_headings
from gestured.pipelines.matching.spotting import Check, MotionTemplates, new_template_id
from gestured.sensors.frames import Flags, Floats
from gestured.sensors.kernel import kernel


def features(layout: PostureLayout, postures: Floats) -> Floats:
    return with_headings(postures, layout.bounds, layout.brisk_speed / RATE_HZ, PARAMS.heading_length)


class Motion:
    """postures: (ticks, values), trimmed. `frames` are its features, multiplied by `weights`."""

    def __init__(self, layout: PostureLayout, postures: Floats) -> None:
        self.id, self._layout, self.postures = new_template_id(), layout, postures
        ranges = layout.lengths(postures.std(axis=0))
        self.involvement: Floats = ranges / max(float(ranges.max()), 1e-6)
        used = self.involvement**PARAMS.involvement_power
        places, headings = np.maximum(used, layout.idle_weights), np.maximum(used, layout.idle_headings)
        weights = np.stack([places, headings]) * layout.relevant_parts(postures)
        self.weights: Floats = weights[:, layout.part_of].ravel()
        self.frames = self._frames(postures)
        self._size, self._vigour = _amounts(self.frames)
        ticks = min(len(postures), PARAMS.max_length_s * RATE_HZ)
        usual = float(np.average(layout.tolerances, weights=used + 1e-9))
        usual *= self._vigour**PARAMS.vigour_power * ticks**PARAMS.length_power / self._size**PARAMS.size_power
        self.tolerance: float = min(usual, layout.still_share * math.hypot(self._size, self._vigour))

    def score(self, performance: Floats) -> float:
        """The distance of a performance's postures from this motion, as a share of the tolerance."""
        frames = self._frames(performance)
        size, vigour = _amounts(frames)
        slowness = abs(math.log(len(performance) / len(frames)))
        penalty = (
            PARAMS.size_penalty * abs(math.log(size / self._size))
            + PARAMS.vigour_penalty * abs(math.log(vigour / self._vigour))
            + PARAMS.speed_penalty * max(slowness - math.log(PARAMS.free_speed_ratio), 0)
        )
        return _distance(self.frames, frames) * math.exp(penalty) / self.tolerance

    def is_near_miss(self, performance: Floats) -> bool:
        """Whether it is more like this motion reversed, cut short or left out than like the motion itself."""
        frames = self._frames(performance)
        own = _distance(self.frames, frames)
        misses = zip(self._near_misses, PARAMS.near_miss_margins, strict=True)
        return any(_distance(miss, frames) < margin * own for miss, margin in misses)

    @cached_property
    def _near_misses(self) -> list[Floats]:
        postures, count = self.postures, len(self.postures)
        edge, half = max(count // PARAMS.near_miss_edge_parts, 1), count // 2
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
class PostureMotionEntry:
    """One way to make a gesture. Scores are multiplied by `strictness`."""

    label: Label
    group: str | None
    side: Side | None
    motion: Motion
    strictness: float

    @property
    def template_id(self) -> int:
        return self.motion.id

    def score(self, performance: Floats) -> float:
        return self.motion.score(performance) * self.strictness


class PostureMotions(MotionTemplates):
    """A stream's ticks are its postures."""

    entries: Sequence[PostureMotionEntry]

    def __init__(
        self, layout: PostureLayout, parameters: SpottingParameters, entries: Sequence[PostureMotionEntry]
    ) -> None:
        lengths = [len(entry.motion.frames) for entry in entries]
        super().__init__(parameters, entries, lengths, [entry.motion.tolerance / entry.strictness for entry in entries])
        self.layout = layout
        nothing = np.empty((0, 2 * len(layout.neutral)), np.float32)
        self._frames: Floats = np.concatenate([nothing, *(entry.motion.frames for entry in entries)])
        self._weights: Floats = np.vstack([nothing, *(entry.motion.weights for entry in entries)])
        # Where a path without an origin lies is known only once its span is. Until then only its headings count.
        floating = np.flatnonzero(~layout.anchored)
        self._frames[:, floating] = self._weights[:, floating] = 0

    def costs(self, recent: Floats) -> Floats:
        """For each frame. The middle one of the last three postures is the newest whose heading is known."""
        latest = features(self.layout, recent[-3:])[-2 if len(recent) > 1 else 0]
        return frame_costs(self._frames, self.bounds, self._weights, latest)

    def is_idle(self, ticks: Floats) -> bool:
        return bool(np.abs(ticks - ticks[-1]).max() < PARAMS.idle_range)

    def verify(self, index: int, performance: Floats, proposed: float) -> Check:
        score = self.entries[index].score(performance)
        return Check(score, float(np.linalg.norm(np.diff(performance, axis=0), axis=1).sum()) if score < 1 else 0)

    def is_near_miss(self, index: int, performance: Floats) -> bool:
        return self.entries[index].motion.is_near_miss(performance)


def other_counts(layout: PostureLayout, postures: Floats) -> Iterator[Floats]:
    """A motion that repeats itself, such as a wave, with a cycle or two more and one fewer. Nobody counts them."""
    frames = features(layout, postures)
    count = len(frames)
    best, cycle = PARAMS.cycle_likeness, None
    for period in range(PARAMS.min_cycle_ticks, count // 2 + 1):
        gaps = np.linalg.norm(frames[period:] - frames[:-period], axis=1)
        start = int(np.convolve(gaps, np.ones(period), "valid").argmin())
        first = frames[start : start + period]
        spread = float(np.linalg.norm(first - first.mean(axis=0), axis=1).mean())
        likeness = gaps[start : start + period].mean() / max(spread, 1e-6)
        if spread > PARAMS.min_cycle_spread and likeness < PARAMS.longer_cycle_gain * best:
            repeats = 1 + np.count_nonzero(gaps < spread) / period
            best, cycle = likeness, (start + int(gaps[start : start + period].argmin()), period, repeats)
    if cycle:
        at, period, repeats = cycle
        for times in (0, 2, 3) if repeats >= PARAMS.min_cycles_to_drop_one else (2, 3):
            yield np.concatenate([postures[:at], *[postures[at : at + period]] * times, postures[at + period :]])


def _distance(template: Floats, frames: Floats) -> float:
    return warp_distance(template, frames, len(template) // PARAMS.window_parts + 1, PARAMS.warp_penalty)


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
