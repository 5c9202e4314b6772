"""Random gestures of the arms, legs and trunk, and how a sensor sees different people make them.

Until they are rendered, x points outward for the limbs of both sides, y down and z backward.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from gestured.pipelines.skeleton.body_model import BodyModel, weighted_limbs
from gestured.pipelines.skeleton.limbs import LEG_BONE_M, TRUNK_M, UPPER_ARM_M
from gestured.pipelines.training.scripts import (
    KEYS,
    Played,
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
from gestured.sensors.hand_geometry import length, unit

Vector = tuple[float, float, float]
# A state: each arm's wrist and how far its elbow swivels out, each ankle, and the trunk. The right side is first.
_ARMS, _LEGS, _VALUES = (slice(0, 4), slice(4, 8)), (slice(8, 11), slice(11, 14)), 18
_WRISTS, _LOWER = (slice(0, 3), slice(4, 7)), slice(8, None)
_SIDE_LEAN, _BOW, _TWIST, _SQUAT = range(14, 18)


@dataclass(frozen=True)
class BodyGestureParameters:
    """In metres and radians. Pairs are a mean and a deviation, unless they are a `range`."""

    # How often a gesture is of one arm, of both alike, of both side by side, of one beside the other held still, of two
    # that differ, of one leg, of both legs, and of the trunk.
    kinds: tuple[float, ...] = (0.44, 0.2, 0.04, 0.04, 0.03, 0.1, 0.035, 0.115)
    arms_join_share: float = 0.3  # of the gestures of legs and trunk
    left_share: float = 0.28
    rests: tuple[Vector, ...] = ((0.07, 0.54, -0.08), (-0.05, 0.12, -0.27), (-0.1, 0.45, -0.2), (0, 0.3, -0.3))
    rest_shares: tuple[float, ...] = (0.8, 0.07, 0.07, 0.06)  # hanging, on guard, clasped, and on a desk
    azimuth: tuple[float, float] = (0.3, 0.85)  # of a wrist, outward from straight ahead
    azimuth_range: tuple[float, float] = (-1.3, 1.9)
    elevation: tuple[float, float] = (0.05, 0.65)
    elevation_range: tuple[float, float] = (-1.0, 1.5)
    square_share: float = 0.25  # of the keys, whose arm points straight ahead, sideways or up
    reach_range: tuple[float, float] = (0.2, 0.8)  # an arm stretches no further than its length, so often just that far
    swivel: float = 0.5
    near_key_share: float = 0.55  # of the keys, which are a stroke away from the one before
    stroke: float = 0.27
    swing: float = 0.09
    size_spread: float = 0.5
    circle_share: float = 0.22
    opposed_share: float = 0.25  # of two arms or legs that swing, which do so in turns
    shift_range: tuple[float, float] = (0.18, 0.38)  # of a near miss
    kick_azimuths: tuple[float, ...] = (0, 0, 1.45)
    kick_azimuth_spread: float = 0.3
    kick_range: tuple[float, float] = (0.4, 1.3)
    leg_reach_range: tuple[float, float] = (0.45, 1.4)
    stepping_share: float = 0.3  # of a kick, by which both legs swing
    trunk_shares: tuple[float, ...] = (0.16, 0.4, 0.14, 0.3)  # leaning sideways, bowing, twisting, squatting
    trunk_sizes: tuple[float, ...] = (0.7, 1.3, 0.8, 0.8)
    trunk_range: tuple[float, float] = (0.35, 1)
    # Ordinary movement goes slowly between these places: mouth, ear, chest, talking, reaching, hip, watch and rest.
    ordinary_places: tuple[Vector, ...] = (
        (-0.13, -0.08, -0.17), (-0.03, -0.14, -0.06), (-0.1, 0.22, -0.27), (0.1, 0.27, -0.3),
        (0, 0.3, -0.45), (-0.05, 0.42, 0.02), (-0.2, 0.25, -0.15), (0.06, 0.52, -0.1),
    )  # fmt: skip
    ordinary_scatter: float = 0.07
    ordinary_size: float = 0.4  # of a gesture's swings, and of its movements of legs and trunk
    ordinary_slowness: float = 1.5


@dataclass(frozen=True)
class BodyPerformanceParameters:
    """Deviations, for an arm's four values, an ankle's three, and the trunk's four. They grow with the variation."""

    rest: tuple[float, ...] = (0.025, 0.025, 0.03, 0.1) * 2 + (0.04,) * 6 + (0.02, 0.05, 0, 0)
    place: tuple[float, ...] = (0.065, 0.065, 0.065, 0.45) * 2 + (0,) * 10  # of a whole gesture
    key: tuple[float, ...] = (0.04,) * 8 + (0.05,) * 10
    idle: tuple[float, ...] = (
        (0.035,) * 8 + (0.025,) * 6 + (0.06, 0.06, 0.15, 0.02)
    )  # of the parts that it does not use
    balancing: float = 4.0  # times as much for idle arms, in a gesture of the legs or the trunk
    vigorous: float = 1.35  # times the variation, in such a gesture
    size_spread: float = 0.28
    swing_spread: float = 0.35
    swing_slant: float = 0.2
    other_rest_share: float = 0.12
    stays_share: float = 0.07  # of performances, which do not return to rest
    arc: float = 0.3  # of a stroke's squared length, by which the wrist bulges forward or outward
    arc_azimuth: tuple[float, float] = (0.65, 0.45)
    min_reach: float = 0.12
    sway: float = 0.015
    sway_ticks: int = 6
    elbow_bend: Vector = (0.45, 1.0, 0.6)  # where an elbow points, and a knee
    knee_bend: Vector = (0.1, -0.1, -1.0)
    squat_depth: float = 0.7  # of a leg, for a full squat
    seated_share: float = 0.06
    seated_ankle: Vector = (0, 0.45, -0.4)
    # The sensor.
    tilts: Vector = (0.07, 0.08, 0.04)  # about x, y and z
    turn_noise: float = 0.07  # of the turn that it reads from the shoulders and hips
    depth_spread: float = 0.15
    bias: float = 0.015  # of each joint
    noise: float = 0.006
    noise_spread: float = 0.75
    glitch: float = 0.1
    glitch_share: float = 0.02  # of the ticks of each limb, with a sensor of the usual noise
    unseen_legs_share: float = 0.08


GESTURES, PERFORMANCES = BodyGestureParameters(), BodyPerformanceParameters()


@dataclass(frozen=True)
class BodyMovements:
    """rests: each gesture's resting state. used: (N, values). is_left: it is mirrored."""

    scripts: Scripts
    rests: Reals
    used: Flags
    is_left: Flags

    def performed(self, random: Generator, traits: Reals, variation: Reals) -> tuple[Reals, Indices]:
        params, count, used = PERFORMANCES, len(traits), self.used[:, None]
        is_vigorous = self.used[:, _LOWER].any(axis=1)
        variation = variation * np.where(is_vigorous, params.vigorous, 1)
        start = np.where(chance(random, params.other_rest_share, count, 1), _rests(random, count), self.rests)
        start += (traits[:, :_VALUES] + random.normal(0, 0.5, start.shape)) * params.rest
        start[~is_vigorous & chance(random, params.seated_share, count), 8:14] = params.seated_ankle * 2

        spread, keys = variation[:, None, None], self.scripts.keys
        is_key = np.arange(KEYS)[:, None] < self.scripts.counts[:, None, None]
        centres = keys.mean(axis=1, keepdims=True, where=is_key)
        centres[:, 0, _LOWER] = self.rests[:, _LOWER]
        errors = random.normal(size=(count, 1, _VALUES)) * params.place + random.normal(size=keys.shape) * params.key
        errors[..., _ARMS[1]] = errors[..., _ARMS[0]] + errors[..., _ARMS[1]] / 3  # both arms err much alike
        made = centres + (keys - centres) * factors(random, params.size_spread * spread, count, 1, 1) + errors * spread
        idle = random.normal(size=keys.shape) * params.idle * factors(random, 0.5, count, 1, 1) * spread**0.5
        idle[is_vigorous, :, :8] *= params.balancing * spread[is_vigorous] ** 0.5
        swing = self.scripts.swing * factors(random, params.swing_spread * spread, count, 1, 1)
        swing += random.normal(0, params.swing_slant, swing.shape) * spread * used * abs(swing).max(2, keepdims=True)
        keys = np.where(used, made, start[:, None] + idle)
        last_key = keys[np.arange(count), self.scripts.counts - 1]
        end = np.where(chance(random, params.stays_share, count, 1), last_key, start + idle[:, 0] / 2)
        scripts = replace(self.scripts, keys=_with_reaches(keys), swing=np.pad(swing, ((0, 0), (0, 0), (0, 2))))
        play = played(random, scripts, _with_reaches(start), _with_reaches(end), variation)
        limbs = _sensed(random, play, _limbs(random, play, scripts, start), traits[:, _VALUES:])
        limbs[(~is_vigorous & chance(random, params.unseen_legs_share, count))[play.owners], 4:8] = np.nan
        postures, layout = weighted_limbs(limbs), BodyModel.layout
        postures = np.where(np.isnan(postures), layout.neutral, postures)
        return np.where(self.is_left[play.owners, None], layout.mirrored(postures), postures), play.spans


class BodyGenerator:
    def gestures(self, random: Generator, count: int) -> BodyMovements:
        params = GESTURES
        kinds = random.choice(len(params.kinds), count, p=params.kinds)
        kinds = np.where(np.arange(count) % 4 == 3, kinds, by_family(kinds))
        _, alike, side_by_side, held, differing, one_leg, both_legs, trunk = np.eye(len(params.kinds), dtype=bool)[
            :, kinds
        ]
        is_lower = one_leg | both_legs | trunk
        alike |= is_lower & by_family(chance(random, params.arms_join_share, count))
        rests, used = by_family(_rests(random, count)), np.zeros((count, _VALUES), bool)
        used[:, _ARMS[0]], used[:, _ARMS[1]] = (
            (~is_lower | alike)[:, None],
            (alike | side_by_side | held | differing)[:, None],
        )
        used[:, _LEGS[0]], used[:, _LEGS[1]] = (one_leg | both_legs)[:, None], both_legs[:, None]

        keys = np.concatenate(
            [
                _arm_keys(random, count),
                _arm_keys(random, count),
                *[_kicks(random, count)] * 2,
                _trunk_keys(random, count),
            ],
            axis=2,
        )
        swing: Reals = np.zeros((count, 2, _VALUES))
        shifts = np.zeros((count, _VALUES))
        swing[..., :3] = (
            swing_axes(random, count, params.circle_share)
            * params.swing
            * factors(random, params.size_spread, count, 1, 1)
        )
        swing[:, 0, _LEGS[0]] = (keys[:, 0, _LEGS[0]] - rests[:, _LEGS[0]]) * params.stepping_share * both_legs[:, None]
        keys[both_legs, :, 8:14] = (rests[:, 8:14] + np.tile(swing[:, 0, _LEGS[0]], 2))[both_legs, None]
        for limb in (_WRISTS[0], _LEGS[0], slice(_SIDE_LEAN, _TWIST)):
            shifts[:, limb] = (
                directions(random, count)[:, : limb.stop - limb.start]
                * random.uniform(*params.shift_range, (count, 1))
                * (1 + is_lower[:, None])
            )
        counts = np.where(is_lower & ~alike, 1, key_counts(random, count))
        scripts = Scripts.timed(random, keys, swing, counts).in_families(random, shifts)

        keys, swing = scripts.keys, scripts.swing
        used[:, _SIDE_LEAN:] = trunk[:, None]
        keys[held, :, _ARMS[1]] = keys[held, :1, _ARMS[1]]
        keys[alike | side_by_side, :, _ARMS[1]] = keys[alike | side_by_side, :, _ARMS[0]]
        keys[side_by_side, :, 4] *= -1
        signs = np.where(chance(random, params.opposed_share, count, 1, 1), -1, 1)
        swing[..., _ARMS[1]] = swing[..., _ARMS[0]] * signs * (alike | side_by_side)[:, None, None]
        swing[..., _LEGS[1]] = -swing[..., _LEGS[0]] * signs
        scripts.dwell_s[one_leg] *= params.stepping_share
        is_left = by_family(chance(random, params.left_share, count))
        return BodyMovements(replace(scripts, swing=swing * used[:, None]), rests, used, is_left)

    def ordinary(self, random: Generator, count: int) -> BodyMovements:
        params, movements = GESTURES, self.gestures(random, count)
        scripts, rests = movements.scripts, movements.rests[:, None]
        keys = rests + (scripts.keys - rests) * params.ordinary_size
        for wrist in _WRISTS:
            keys[..., wrist] = random.normal(
                random.choice(params.ordinary_places, (count, KEYS)), params.ordinary_scatter
            )
        slow = replace(
            scripts,
            keys=keys,
            swing=scripts.swing * params.ordinary_size,
            move_s=scripts.move_s * params.ordinary_slowness,
        )
        return replace(movements, scripts=slow)


def _rests(random: Generator, count: int) -> Reals:
    rests = np.zeros((count, _VALUES))
    rests[:, _WRISTS[0]] = rests[:, _WRISTS[1]] = random.choice(GESTURES.rests, count, p=GESTURES.rest_shares)
    rests[:, [leg.start + 1 for leg in _LEGS]] = 2 * LEG_BONE_M
    return rests


def _pointing(azimuth: Reals, elevation: Reals) -> Reals:
    return np.stack([np.cos(elevation) * np.sin(azimuth), -np.sin(elevation), -np.cos(elevation) * np.cos(azimuth)], -1)


def _arm_keys(random: Generator, count: int) -> Reals:
    params, shape = GESTURES, (count, KEYS)
    is_square = chance(random, params.square_share, *shape)
    azimuth, elevation = (
        np.where(is_square, np.round(angle / step) * step, angle).clip(*limits)
        for angle, step, limits in (
            (random.normal(*params.azimuth, shape), np.pi / 2, params.azimuth_range),
            (random.normal(*params.elevation, shape), np.pi / 4, params.elevation_range),
        )
    )
    wrists = _pointing(azimuth, elevation) * random.uniform(*params.reach_range, (*shape, 1)).clip(max=2 * UPPER_ARM_M)
    strokes = directions(random, *shape) * params.stroke * factors(random, params.size_spread, *shape, 1)
    for key in range(1, KEYS):
        is_near = chance(random, params.near_key_share, count)
        wrists[is_near, key] = (wrists[:, key - 1] + strokes[:, key])[is_near]
    return np.concatenate([wrists, random.normal(0, params.swivel, (count, 1, 1)).repeat(KEYS, axis=1)], axis=2)


def _kicks(random: Generator, count: int) -> Reals:
    params, shape = GESTURES, (count, KEYS)
    azimuth = random.normal(random.choice(params.kick_azimuths, shape), params.kick_azimuth_spread)
    reach = random.uniform(*params.leg_reach_range, (*shape, 1)).clip(max=2 * LEG_BONE_M)
    return np.asarray(_pointing(azimuth, random.uniform(*params.kick_range, shape) - np.pi / 2) * reach)


def _trunk_keys(random: Generator, count: int) -> Reals:
    params, shape = GESTURES, (count, KEYS)
    keys = np.diag(params.trunk_sizes)[random.choice(4, shape, p=params.trunk_shares)] * random.uniform(
        *params.trunk_range, (*shape, 1)
    )
    keys[..., ::2] *= random.choice((-1, 1), (*shape, 1))
    keys[..., 1] += keys[..., 3] * random.random(shape)  # people lean forward as they squat
    return np.asarray(keys)


def _with_reaches(states: Reals) -> Reals:
    """An arm swings about its shoulder, so its reach is interpolated apart from its direction."""
    return np.concatenate([states, *(length(states[..., wrist])[..., None] for wrist in _WRISTS)], axis=-1)


def _bent(end: Reals, bend: Reals, bone: float) -> list[Reals]:
    """The middle joint and the end of a limb of two equal bones."""
    axis, reach = unit(end), length(end).clip(PERFORMANCES.min_reach, 2 * bone)[:, None]
    aside = unit(bend - axis * np.sum(bend * axis, axis=1, keepdims=True))
    return [axis * reach / 2 + aside * np.sqrt((bone**2 - reach**2 / 4).clip(0)), axis * reach]


def _limbs(random: Generator, play: Played, scripts: Scripts, start: Reals) -> Reals:
    """(T, 9, 3): the rows of LIMBS without the last, in the camera's axes."""
    params, owners, count = PERFORMANCES, play.owners, len(start)
    sway = play.wander(random, _VALUES + 2, params.sway_ticks) * (params.sway * factors(random, 0.5, count, 1))[owners]
    states, swings = (play.states + sway).astype(np.float32), play.swings
    azimuth = random.normal(*params.arc_azimuth, count)
    outward, leg_share = _pointing(azimuth, 0 * azimuth)[owners], 1 - params.squat_depth * states[:, _SQUAT]
    arms, legs = [], []
    for side in (1, 0):
        wrist, mirror = _WRISTS[side], np.array([1 if side else -1, 1, 1], np.float32)
        rise = np.sum((scripts.keys[:, 0, wrist] - start[:, wrist]) ** 2, axis=1) * params.arc
        arc = ((play.arcs[:, 0] + play.arcs[:, -1]) * rise[owners])[:, None]
        reach = states[:, _VALUES + side, None] - arc * random.random((count, 1))[owners]
        direction: Reals = states[:, wrist] + arc * outward
        end = unit(direction) * reach + swings[:, wrist]
        bend = params.elbow_bend + states[:, wrist.stop, None] * (1, 0, 0)
        arms += [joint * mirror for joint in _bent(end.astype(np.float32), bend.astype(np.float32), UPPER_ARM_M)]
        ankle = states[:, _LEGS[side]] + swings[:, _LEGS[side]]
        ankle[:, 1] *= leg_share
        legs += [joint * mirror for joint in _bent(ankle, np.array(params.knee_bend, np.float32), LEG_BONE_M)]
    lean, bow, twist = states[:, _SIDE_LEAN], states[:, _BOW], states[:, _TWIST]
    trunk = TRUNK_M * np.stack([np.sin(lean), -np.cos(bow) * np.cos(lean), -np.sin(bow) * np.cos(lean)], axis=1)
    limbs = np.stack([*arms, *legs, trunk], axis=1, dtype=np.float32)
    # The arms follow a bow or go on hanging. Turning to face the camera shares a twist between arms and legs.
    _turn(limbs[:, :4], 1, 2, bow * random.random(count)[owners])
    _turn(limbs[:, :4], 2, 0, twist / 2)
    _turn(limbs[:, 4:], 0, 2, twist / 2)
    return limbs


def _sensed(random: Generator, play: Played, limbs: Reals, traits: Reals) -> Reals:
    params, owners, ticks = PERFORMANCES, play.owners, len(limbs)
    tilts, depth, noisiness, biases = np.split(traits.astype(np.float32)[owners, :32], [3, 4, 5], axis=1)
    tilts = tilts * np.array(params.tilts, np.float32)
    tilts[:, 1:2] += params.turn_noise * play.wander(random, 1, params.sway_ticks)
    for axis in range(3):
        _turn(limbs, (axis + 1) % 3, (axis + 2) % 3, tilts[:, axis])
    noisiness = np.exp(params.noise_spread * noisiness)[..., None]
    limbs[..., 2] *= np.exp(params.depth_spread * depth)
    limbs += params.bias * biases.reshape(limbs.shape) + params.noise * noisiness * random.standard_normal(
        limbs.shape, np.float32
    )
    glitches: Reals = random.standard_normal((ticks, 4, 3), np.float32) * chance(
        random, params.glitch_share * noisiness, ticks, 4, 1
    )
    glitches = params.glitch * (glitches + np.roll(glitches, 1, axis=0)) / 2
    limbs[:, 0:8:2] += glitches / 2
    limbs[:, 1:8:2] += glitches
    return np.concatenate([limbs, limbs[:, 1:2] - limbs[:, 3:4]], axis=1)


def _turn(limbs: Reals, first: int, second: int, angles: Reals) -> None:
    """In place, from one axis towards another."""
    cos, sin = np.cos(angles, dtype=np.float32)[:, None], np.sin(angles, dtype=np.float32)[:, None]
    a, b = limbs[..., first], limbs[..., second]
    limbs[..., first], limbs[..., second] = cos * a - sin * b, sin * a + cos * b
