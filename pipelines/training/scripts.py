"""Random gestures as scripts, whatever part of the body makes them, and how a script is played.

A script goes from rest through a few key states and back. At one key it may swing to and fro, or round a circle.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gestured.pipelines.matching.postures import RATE_HZ
from gestured.sensors.frames import Flags, Indices

Reals = NDArray[np.floating[Any]]  # NumPy draws random numbers in double precision

KEYS, FAMILY = 5, 4  # gestures come in families of near misses


@dataclass(frozen=True)
class ScriptParameters:
    """A `spread` is the deviation of a logarithm. Those of a performance are multiplied by its variation."""

    key_counts: tuple[float, ...] = (0.36, 0.3, 0.18, 0.1, 0.06)  # how often a gesture has 1 to KEYS keys
    rise_s: float = 0.6  # from rest and back to it
    stroke_s: float = 0.42  # between two keys
    tempo_spread: float = 0.3
    dwell_s: float = 0.6
    dwell_spread: float = 0.7
    dwell_shares: tuple[float, float] = (0.6, 0.2)  # of lone keys and of the others, which are held for a while
    swing_shares: tuple[float, float] = (0.5, 0.15)  # of gestures with one key and with more
    swing_hz: float = 1.7
    swing_cycles: tuple[int, int] = (2, 5)
    axis_shares: tuple[float, ...] = (0.45, 0.3, 0.25)  # people move sideways or vertically more than in depth
    axis_slant: float = 0.2  # of the movements that follow an axis
    on_axis_share: float = 0.65
    # In a performance.
    pace_spread: float = 0.32
    stroke_spread: float = 0.24
    held_spread: float = 0.6
    cycles_spread: float = 0.35
    hesitation_s: float = 0.3
    hesitation_share: float = 0.25
    max_dwell_s: float = 5.0
    max_hz: float = 4.0
    max_overlap: float = 0.5  # of a stroke, which runs on into the next
    swing_fade_s: float = 0.25
    margin_s: float = 0.4  # of rest at each end


PARAMS = ScriptParameters()


@dataclass(frozen=True)
class Scripts:
    """N gestures, of which each uses its first `counts` keys.

    keys: (N, KEYS, values). move_s, dwell_s: (N, KEYS), on the way to each key and at it.
    swing: (N, 2, values), the amplitudes of the sine and the cosine, during the dwell at `swing_key`.
    """

    keys: Reals
    counts: Indices
    move_s: Reals
    dwell_s: Reals
    swing: Reals
    swing_key: Indices
    swing_hz: Reals

    @classmethod
    def timed(cls, random: Generator, keys: Reals, swing: Reals, counts: Indices) -> Scripts:
        """With random times. Only some keep their swing."""
        count, is_lone = len(keys), counts == 1
        move_s = np.where(np.arange(KEYS), PARAMS.stroke_s, PARAMS.rise_s) * factors(
            random, PARAMS.tempo_spread, count, 1
        )
        move_s *= factors(random, PARAMS.stroke_spread, count, KEYS)
        dwell_s = PARAMS.dwell_s * factors(random, PARAMS.dwell_spread, count, KEYS)
        dwell_s *= chance(random, np.where(is_lone, *PARAMS.dwell_shares)[:, None], count, KEYS)
        swings, swing_key = chance(random, np.where(is_lone, *PARAMS.swing_shares), count), random.integers(counts)
        swing_hz = PARAMS.swing_hz * factors(random, PARAMS.cycles_spread, count)
        dwell_s[swings, swing_key[swings]] = (random.integers(*PARAMS.swing_cycles, count) / swing_hz)[swings]
        return cls(keys, counts, move_s, dwell_s, swing * swings[:, None, None], swing_key, swing_hz)

    @property
    def swings(self) -> Flags:
        return np.asarray(self.swing.any(axis=(1, 2)))

    def in_families(self, random: Generator, shifts: Reals) -> Scripts:
        """The second and third of each family become its first, but for one thing.

        That is one key, the swing, the order of the keys, their number, or their place, which moves by `shifts`.
        """
        count, rows = len(self.keys), np.arange(len(self.keys))
        is_near_miss = np.isin(rows % FAMILY, (1, 2))
        first = np.where(is_near_miss, rows - rows % FAMILY, rows)
        keys, counts, swing = self.keys[first], self.counts[first], self.swing[first]
        _, other_swing, reverse, longer, shifted = (
            np.eye(5, dtype=bool)[:, random.integers(5, size=count)] & is_near_miss
        )
        other_swing &= self.swings | self.swings[first]
        reverse &= counts > 1
        longer &= counts < KEYS
        other_key = is_near_miss & ~(other_swing | reverse | longer | shifted)
        key = random.integers(counts)
        keys[other_key, key[other_key]] = self.keys[other_key, key[other_key]]
        keys[shifted] += shifts[shifted, None]
        keys[reverse] = keys[rows[:, None], (counts[:, None] - 1 - np.arange(KEYS)) % KEYS][reverse]
        swing[other_swing] = self.swing[other_swing]
        dwell_s, swing_key, swing_hz = self.dwell_s[first], self.swing_key[first], self.swing_hz[first]
        dwell_s[other_swing, swing_key[other_swing]] = self.dwell_s[rows, self.swing_key][other_swing]
        return replace(
            self,
            keys=keys,
            counts=counts + longer,
            move_s=self.move_s[first],
            dwell_s=dwell_s,
            swing=swing,
            swing_key=swing_key,
            swing_hz=swing_hz,
        )


@dataclass(frozen=True)
class Played:
    """Performances one after the other, a row for each tick. Performance n has the ticks spans[n, 0] to spans[n, 1].

    owners: each tick's performance. arcs: (T, KEYS + 1), each stroke's bulge: 1 halfway, and 0 at its ends.
    """

    states: Reals
    swings: Reals
    arcs: Reals
    owners: Indices
    spans: Indices

    def wander(self, random: Generator, values: int, ticks: int) -> Reals:
        """(T, values): smooth noise of about unit size, which changes within so many ticks."""
        knots = random.standard_normal((len(self.owners) // ticks + 2, 1, values), np.float32)
        shares = _eased(np.arange(ticks, dtype=np.float32) / ticks)[:, None]
        return np.asarray(knots[:-1] + shares * np.diff(knots, axis=0)).reshape(-1, values)[: len(self.owners)]


def played(random: Generator, scripts: Scripts, start: Reals, end: Reals, variation: Reals) -> Played:
    """From the states `start` to the states `end`, (N, values) each, at a pace of the performer's own."""
    count, rows, spread = len(start), np.arange(len(start)), variation[:, None]
    is_used = np.arange(KEYS + 1) < scripts.counts[:, None]
    pace = factors(random, PARAMS.pace_spread * spread, count, 1)
    move_s = np.hstack([scripts.move_s * is_used[:, :-1], scripts.move_s[:, :1]]) * pace
    move_s *= factors(random, PARAMS.stroke_spread * spread, count, KEYS + 1)
    dwell_s = scripts.dwell_s * factors(random, PARAMS.held_spread * spread, count, KEYS)
    dwell_s += chance(random, PARAMS.hesitation_share, count, KEYS) * random.exponential(
        PARAMS.hesitation_s * spread, (count, KEYS)
    )
    cycles = (
        scripts.dwell_s[rows, scripts.swing_key]
        * scripts.swing_hz
        * factors(random, PARAMS.cycles_spread * variation, count)
    )
    hz = np.minimum(scripts.swing_hz / pace[:, 0], PARAMS.max_hz)
    dwell_s[scripts.swings, scripts.swing_key[scripts.swings]] = (np.ceil(2 * cycles) / 2 / hz)[scripts.swings]
    dwell_s = np.pad(dwell_s.clip(max=PARAMS.max_dwell_s), ((0, 0), (0, 1))) * is_used
    ends = PARAMS.margin_s + np.cumsum(move_s + dwell_s, axis=1)
    ticks = ((ends[:, -1] + PARAMS.margin_s) * RATE_HZ).astype(int)
    owners, lasts = rows.repeat(ticks), np.cumsum(ticks) - 1
    t = ((np.arange(len(owners)) - (lasts + 1 - ticks)[owners]) / RATE_HZ).astype(np.float32)

    keys = scripts.keys[rows[:, None], np.minimum(np.arange(KEYS), scripts.counts[:, None] - 1)]
    strokes = np.diff(np.concatenate([start[:, None], keys, end[:, None]], axis=1), axis=1).astype(np.float32)
    stroke_s = move_s * random.uniform(1, 1 + PARAMS.max_overlap, (count, 1)) + 1e-3
    done = _eased(((t[:, None] - (ends - move_s - dwell_s)[owners]) / stroke_s[owners]).astype(np.float32))
    states = start[owners] + (done[:, None] @ strokes[owners])[:, 0]

    swing_s = dwell_s[rows, scripts.swing_key][owners]
    swung_s = t - ends[rows, scripts.swing_key][owners] + swing_s
    fade = (np.minimum(swung_s, swing_s - swung_s) / PARAMS.swing_fade_s + 0.5).clip(0, 1)
    angles = 2 * np.pi * (hz[owners] * swung_s + random.integers(2, size=count)[owners] / 2)
    waves = (np.stack([np.sin(angles), np.cos(angles)], axis=1) * fade[:, None]).astype(np.float32)
    swings = (waves[:, None] @ scripts.swing.astype(np.float32)[owners])[:, 0]
    return Played(states, swings, 4 * done * (1 - done), owners, np.stack([lasts + 1 - ticks, lasts], axis=1))


def key_counts(random: Generator, count: int) -> Indices:
    return 1 + random.choice(KEYS, count, p=PARAMS.key_counts)


def directions(random: Generator, *shape: int) -> Reals:
    """(*shape, 3) unit vectors, most of them nearly along an axis."""
    axes = np.eye(3)[random.choice(3, shape, p=PARAMS.axis_shares)] * random.choice((-1, 1), (*shape, 1))
    anywhere = random.normal(size=(*shape, 3))
    vectors = np.where(chance(random, PARAMS.on_axis_share, *shape, 1), axes + PARAMS.axis_slant * anywhere, anywhere)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def swing_axes(random: Generator, count: int, circle_share: float) -> Reals:
    """(count, 2, 3): a line, or a circle."""
    first = directions(random, count)
    second = np.cross(first, directions(random, count))
    second /= np.linalg.norm(second, axis=1, keepdims=True)
    return np.stack([first, second * chance(random, circle_share, count, 1)], axis=1)


def factors(random: Generator, spread: float | Reals, *shape: int) -> Reals:
    return np.asarray(np.exp(spread * random.normal(size=shape)))


def chance(random: Generator, share: float | Reals, *shape: int) -> Flags:
    return np.asarray(random.random(shape) < share)


def by_family[Values: np.ndarray](values: Values) -> Values:
    """Each gesture gets the value of the first in its family."""
    return values[np.arange(len(values)) // FAMILY * FAMILY]  # type: ignore[return-value]


def _eased(shares: Reals) -> Reals:
    """The way of a hand that moves with the least jerk."""
    u = shares.clip(0, 1)
    return np.asarray(u * u * u * (10 + u * (6 * u - 15)))
