"""Random gestures of one hand, and how a tracker sees different people make them.

A state is a posture in palm sizes: the finger spans, where the hand points and faces, and its path.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from gestured.pipelines.hands.hand_model import MOTION_SCALES, finger_spans
from gestured.pipelines.training.scripts import (
    KEYS,
    Reals,
    Scripts,
    by_family,
    chance,
    directions,
    factors,
    key_counts,
    played,
    swing_axes,
)
from gestured.sensors.frames import Flags, Indices
from gestured.sensors.hand_geometry import unit
from gestured.sensors.simulation.hand import SHAPES, shaped

_SHAPE, _POINTING, _FACING, _TURN, _PATH = slice(0, 20), slice(20, 23), slice(23, 26), slice(20, 26), slice(26, 29)
_VALUES = _PATH.stop


@dataclass(frozen=True)
class HandGestureParameters:
    """In palm sizes. A `spread` is the deviation of a logarithm."""

    generated_shapes: int = 20_000  # about as many as the recorded ones, which lack many shapes
    curl_beta: float = 0.35  # of the distribution of their fingers' curls: mostly straight or folded
    # How often a gesture moves the hand, changes its shape, turns it, moves and shapes it, or moves and turns it.
    kinds: tuple[float, ...] = (0.5, 0.18, 0.1, 0.12, 0.1)
    upright: tuple[float, ...] = (0, -0.9, -0.4, 0, 0, -0.3)  # where a hand tends to point and to face
    turn_scatter: float = 0.6
    stroke: float = 2.2
    swing: float = 0.7
    size_spread: float = 0.5
    depth_share: float = 0.4  # of a movement towards the camera, which trackers flatten
    circle_share: float = 0.4
    single_circle_share: float = 0.3  # of the swings, which go round only once
    shape_swing: float = 0.5  # of the way to another shape, and likewise to another turn
    # The way in and out: none, only in shape, or rising from below. Each also without the way out.
    way_shares: tuple[float, ...] = (0.4, 0.25, 0.35)
    stays_share: float = 0.4
    rise: float = 2.5
    other_way_share: float = 0.25  # of performances
    ordinary_size: float = 0.6  # of a gesture's, for fidgeting and talking


@dataclass(frozen=True)
class HandPerformanceParameters:
    """Deviations, for the spans, the turn and the path. They grow with the variation."""

    place: tuple[float, ...] = (0.07,) * 20 + (0.22,) * 6 + (0,) * 3  # of a whole gesture
    key: tuple[float, ...] = (0.03,) * 20 + (0.1,) * 6 + (0.2, 0.2, 0.3)
    other_shape: float = 0.15  # of the way to some other shape
    size_spread: float = 0.35
    aspect_spread: float = 0.15
    slant: float = 0.15
    follow: float = 0.09  # of the turn, for each palm size of the path: a hand swings about its elbow and wrist
    sway: tuple[float, ...] = (0.015,) * 20 + (0.04,) * 6 + (0.06, 0.06, 0.15)
    sway_ticks: int = 7
    # The tracker.
    bias: float = 0.06  # of each span
    span_spread: float = 0.07
    noise: tuple[float, ...] = (0.015,) * 20 + (0.02,) * 6 + (0.01, 0.01, 0.06)
    noise_spread: float = 0.8
    glitch_share: float = 0.015  # of the ticks, in which it sees another shape


GESTURES, PERFORMANCES = HandGestureParameters(), HandPerformanceParameters()


@dataclass(frozen=True)
class HandMovements:
    """shapes: finger spans to draw from. ways: each gesture's way in and out. stays: it has no way out."""

    scripts: Scripts
    shapes: Reals
    ways: Indices
    stays: Flags

    def performed(self, random: Generator, traits: Reals, variation: Reals) -> tuple[Reals, Indices]:
        params, count, spread = PERFORMANCES, len(traits), variation[:, None, None]
        keys, swing = (
            self.scripts.keys.copy(),
            self.scripts.swing * factors(random, params.size_spread * spread / 2, count, 1, 1),
        )
        warp = np.eye(3) * factors(
            random, params.aspect_spread * spread, count, 1, 3
        ) + params.slant * spread * random.normal(size=(count, 3, 3))
        warp *= factors(random, params.size_spread * spread, count, 1, 1)
        keys[..., _PATH], swing[..., _PATH] = (keys[..., _PATH] - keys[:, :1, _PATH]) @ warp, swing[..., _PATH] @ warp
        other_shape = random.choice(self.shapes, (count, 1)) - keys[..., _SHAPE]
        keys[..., _SHAPE] += (
            other_shape * (params.other_shape * spread * random.exponential(size=(count, 1, 1))).clip(max=1) / 2
        )
        keys += spread * (
            random.normal(size=(count, 1, _VALUES)) * params.place + random.normal(size=keys.shape) * params.key
        )
        changes = chance(random, GESTURES.other_way_share * variation, count)
        ways = np.where(changes, random.choice(3, count, p=GESTURES.way_shares), self.ways)
        start, end = (
            self._rest(random, key, ways) for key in (keys[:, 0], keys[np.arange(count), self.scripts.counts - 1])
        )
        stays = np.where(changes, chance(random, GESTURES.stays_share, count), self.stays)
        end[stays] = keys[stays, self.scripts.counts[stays] - 1]
        play = played(random, replace(self.scripts, keys=keys, swing=swing), start, end, variation)

        owners, states = play.owners, (play.states + play.swings).astype(np.float32)
        follow = (np.eye(3, 6) + random.normal(size=(count, 3, 6))) * params.follow * random.random((count, 1, 1))
        states[:, _TURN] += (states[:, None, _PATH] @ follow.astype(np.float32)[owners])[:, 0]
        states += (
            play.wander(random, _VALUES, params.sway_ticks) * (params.sway * factors(random, 0.6, count, 1))[owners]
        )
        biases, scale, noisiness = np.split(traits[:, : _SHAPE.stop + 2], [_SHAPE.stop, _SHAPE.stop + 1], axis=1)
        noisiness = np.exp(params.noise_spread * noisiness)[owners]
        glitches = chance(random, params.glitch_share * noisiness[:, 0], len(states))
        states[glitches, _SHAPE] = (states[glitches, _SHAPE] + random.choice(self.shapes, glitches.sum())) / 2
        states[:, _SHAPE] = (
            states[:, _SHAPE] * np.exp(params.span_spread * scale)[owners] + params.bias * biases[owners]
        )
        states += random.standard_normal(states.shape, np.float32) * noisiness * params.noise
        states[:, _POINTING] = pointing = unit(states[:, _POINTING])
        states[:, _FACING] = unit(
            states[:, _FACING] - pointing * np.sum(pointing * states[:, _FACING], 1, keepdims=True)
        )
        return states * MOTION_SCALES, play.spans

    def _rest(self, random: Generator, key: Reals, ways: Indices) -> Reals:
        """The state before or after this key: the same, a slack hand or a fist there, or one further down."""
        rest, resting_shapes = key.copy(), finger_spans(shaped([SHAPES["slack"], SHAPES["fist"]]))
        rest[ways > 0, _SHAPE] = random.choice(resting_shapes, len(key))[ways > 0]
        below = random.normal((0, GESTURES.rise, 0), GESTURES.rise / 3, (len(key), 3))
        rest[ways == 2, _PATH] += below[ways == 2]
        rest[ways == 2, _POINTING] += below[ways == 2] / GESTURES.rise
        return rest


class HandGenerator:
    """recorded: (N, 21, 3) real hands, whose shapes it uses beside generated ones."""

    def __init__(self, recorded: Reals) -> None:
        curls = np.random.default_rng(0).beta(GESTURES.curl_beta, GESTURES.curl_beta, (GESTURES.generated_shapes, 7))
        self._shapes = finger_spans(np.concatenate([recorded, shaped(curls)]))

    def gestures(self, random: Generator, count: int) -> HandMovements:
        params = GESTURES
        kinds = by_family(random.choice(len(params.kinds), count, p=params.kinds))
        varies = np.zeros((count, 1, _VALUES), bool)
        for values, own in ((_PATH, (0, 3, 4)), (_SHAPE, (1, 3)), (_TURN, (2, 4))):
            varies[np.isin(kinds, own), :, values] = True
        states = self._states(random, count)
        keys = np.where(varies, states[:, :KEYS], states[:, :1])
        swing = np.zeros((count, 2, _VALUES))
        swing[:, 0] = (states[:, -1] - keys[:, 0]) * params.shape_swing
        swing[..., _PATH] = swing_axes(random, count, params.circle_share) * (1, 1, params.depth_share)
        swing[..., _PATH] *= params.swing * factors(random, params.size_spread, count, 1, 1)
        # A near miss has another shape or another turn throughout.
        shifts = (self._states(random, count)[:, 0] - by_family(keys[:, 0])) * np.where(
            chance(random, 0.7, count, 1), np.arange(_VALUES) < _SHAPE.stop, np.arange(_VALUES) >= _SHAPE.stop
        )
        scripts = Scripts.timed(random, keys, swing * varies, key_counts(random, count))
        # One key without a swing would be a pose.
        scripts.counts[(scripts.counts == 1) & ~scripts.swings] = 2
        is_single = np.flatnonzero(scripts.swing[:, 1].any(axis=1) & chance(random, params.single_circle_share, count))
        scripts.swing[is_single] *= 2
        scripts.swing_hz[is_single] /= 3
        scripts.dwell_s[is_single, scripts.swing_key[is_single]] = 1 / scripts.swing_hz[is_single]
        scripts = scripts.in_families(random, shifts)
        scripts.keys[..., _PATH] -= scripts.keys[:, :1, _PATH]
        ways, stays = random.choice(3, count, p=params.way_shares), chance(random, params.stays_share, count)
        return HandMovements(scripts, self._shapes, by_family(ways), by_family(stays))

    def ordinary(self, random: Generator, count: int) -> HandMovements:
        movements, states = self.gestures(random, count), self._states(random, count)[:, :KEYS]
        states[..., _SHAPE] = finger_spans(
            shaped(random.random((count, KEYS, 1)) * SHAPES["fist"] + random.normal(0, 0.1, (count, KEYS, 7)))
        )
        keys = states[:, :1] + (states - states[:, :1]) * GESTURES.ordinary_size
        return replace(
            movements,
            scripts=replace(movements.scripts, keys=keys, swing=movements.scripts.swing * GESTURES.ordinary_size / 2),
        )

    def _states(self, random: Generator, count: int) -> Reals:
        """(count, KEYS + 1, values), along a path of strokes."""
        params, shape = GESTURES, (count, KEYS + 1)
        scattered: Reals = random.normal(params.upright, params.turn_scatter, (*shape, 6))
        turns = unit(scattered.reshape(*shape, 2, 3))
        strokes = directions(random, *shape) * (1, 1, params.depth_share) * params.stroke
        strokes *= factors(random, params.size_spread, count, 1, 1) * factors(random, params.size_spread / 2, *shape, 1)
        return np.concatenate(
            [random.choice(self._shapes, shape), turns.reshape(*shape, 6), strokes.cumsum(axis=1)], axis=2
        )
