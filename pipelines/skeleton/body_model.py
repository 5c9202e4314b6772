"""A body as postures: the rows of LIMBS, weighted."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from gestured.models.library.settings import Kind
from gestured.pipelines.candidates import Side
from gestured.pipelines.matching.parameters import ModelParameters
from gestured.pipelines.matching.posture_model import MIN_DISTINCTNESS, PoseTolerance, Reader, Reading
from gestured.pipelines.matching.postures import RATE_HZ, Part, PostureLayout
from gestured.pipelines.skeleton.limbs import FOREARM_M, LEG_BONE_M, LIMBS, TRUNK_M, UPPER_ARM_M, limbs
from gestured.pipelines.skeleton.parameters import BODY_MODEL as PARAMS
from gestured.pipelines.skeleton.parameters import MATCHING
from gestured.sensors.frames import Floats, Times
from gestured.sensors.sides import MIRROR
from gestured.sensors.track import Track

_AXES = np.array(PARAMS.axis_weights, np.float32)
_SCALES = np.array(PARAMS.limb_weights, np.float32)[:, None] * _AXES
# Rows of LIMBS, and then values of a posture.
_KNEE, _TRUNK, _BETWEEN = map(LIMBS.index, ("knee_left", "trunk", "between_wrists"))
_ARMS, _LEGS_AND_TRUNK = slice(_KNEE), slice(_KNEE, _BETWEEN)
_LEFT_ARM, _RIGHT_ARM, _LEFT_WRIST, _RIGHT_WRIST = slice(0, 6), slice(6, 12), slice(3, 6), slice(9, 12)
_TRUNK_VALUES, _BETWEEN_VALUES, _TRUNK_Z = slice(3 * _TRUNK, 3 * _BETWEEN), slice(3 * _BETWEEN, None), 3 * _TRUNK + 2

Direction = tuple[float, float, float]


def _arm(upper: Direction, fore: Direction) -> Floats:
    """A left arm's elbow and wrist, from the directions of its bones: x outward, y down, z backward."""
    bones = np.array([upper, fore], np.float32)
    bones *= np.array([[UPPER_ARM_M], [FOREARM_M]]) / np.linalg.norm(bones, axis=1, keepdims=True)
    return np.asarray(bones.cumsum(axis=0) * _AXES).ravel()


_HANGING = _arm((0.15, 1, 0), (0.08, 1, -0.2))
_RESTING_ARMS = np.array([
    _HANGING,
    _arm((0.1, 1, -0.1), (-0.5, 0.7, -0.6)),  # hands clasped
    _arm((0.1, 1, -0.1), (0, 0.6, -0.8)),  # in the lap
    _arm((0.15, 1, -0.3), (-0.2, 0.1, -1)),  # on a desk
    _arm((0.2, 1, 0.2), (-0.5, 0.8, 0.4)),  # behind the back
])  # fmt: skip
_EVERYDAY_ARMS = {
    "touching the face": _arm((0, 0.9, -0.5), (-0.45, -0.9, -0.1)),
    "scratching the head": _arm((0.7, -0.2, -0.6), (-0.7, -0.65, 0.3)),
    "looking at a watch or phone": _arm((0.15, 1, -0.3), (-0.6, -0.25, -0.75)),
    "reaching for something": _arm((0.1, 0.7, -0.7), (0, 0.35, -1)),
    "swinging an arm": _arm((0.12, 1, -0.3), (0, 0.7, -0.7)),
}
_EVERYDAY_TIMES_S = 0, 0.65, 1.15, 1.8  # at which the arm leaves rest, arrives, leaves again and is back
_FLIP = np.tile(MIRROR, 2)


def _parts() -> list[Part]:
    sides = ("left", "right", _HANGING), ("right", "left", _HANGING * _FLIP)
    arms = [
        Part(f"{joint}_{side}", tuple(place), PARAMS.idle_arm_weight, PARAMS.arm_timeout_s, f"{joint}_{other}")
        for side, other, arm in sides
        for joint, place in zip(("elbow", "wrist"), arm.reshape(2, 3), strict=True)
    ]
    # Idle legs and trunk may be anywhere, so that sitting is as good as standing.
    legs = [
        Part(f"{joint}_{side}", (0, bones * LEG_BONE_M * _SCALES[_KNEE, 1], 0), 0, twin=f"{joint}_{other}")
        for side, other, _ in sides
        for bones, joint in enumerate(("knee", "ankle"), 1)
    ]
    trunk = Part("trunk", (0, -TRUNK_M * _SCALES[_TRUNK, 1], 0), 0)
    apart = 2 * _HANGING[_LEFT_WRIST][0] * _SCALES[_BETWEEN, 0]
    between = Part("between_wrists", (apart, 0, 0), 0, PARAMS.arm_timeout_s, flips=(1, -1, -1))
    return [*arms, *legs, trunk, between]


@dataclass(frozen=True)
class BodyModel:
    arms_only: bool = False
    parameters: ModelParameters = MATCHING
    shows_in_depth = True
    layout = PostureLayout(*_parts())

    def take(self, track: Track) -> tuple[Times, Floats] | None:
        return None if track.body is None else (track.t, self._postures(track.body))

    as_streamed = take

    def reader(self) -> Reader:
        return lambda _, person: [] if person.body is None else [Reading(self._postures(person.body[None]))]

    def distinctness(self, postures: Floats) -> Floats:
        return np.asarray(self._from_rest(postures).max(axis=-1))

    def pose_tolerance(self, posture: Floats) -> PoseTolerance:
        from_rest = self._from_rest(posture)
        left, right, trunk = used = from_rest >= min(MIN_DISTINCTNESS, float(from_rest.max()))
        arms = np.repeat(np.where([left, right], 1, PARAMS.idle_arm_pose_weight), 2)
        weights = np.array([*arms, 0, 0, 0, 0, trunk, left and right], np.float32)[self.layout.part_of]
        radius = PARAMS.pose_radius * used.sum() ** 0.5
        return PoseTolerance(weights, min(radius, PARAMS.pose_rest_share * float(np.linalg.norm(from_rest[used]))))

    def is_distinctive(self, postures: Floats, kind: Kind) -> bool:
        """Not if the arms only go up to show the hands, and down again."""
        raised = self._from_rest(postures)[:, :2].max(axis=0) >= MIN_DISTINCTNESS
        ranges = np.ptp(postures, axis=0)
        ranges[_TRUNK_Z] *= PARAMS.webcam_lean_discount
        ranges = self.layout.lengths(ranges)
        if not raised.any() or ranges[_LEGS_AND_TRUNK].max() > self.parameters.min_movement:
            return bool(ranges.max() > 2 * self.parameters.min_movement or kind == "pose")
        wrists = np.array([postures[:, _LEFT_WRIST], postures[:, _RIGHT_WRIST] * MIRROR])
        return not all(map(_only_shows_the_hand, wrists[raised]))

    def side(self, involvement: Floats) -> Side | None:
        left, right = involvement[_ARMS].reshape(2, 2).max(axis=1)
        if max(left, right) < PARAMS.min_arm_involvement:
            return None
        if min(left, right) > PARAMS.both_arms_share * max(left, right):
            return "both"
        return "left" if left > right else "right"

    def everyday(self) -> dict[str, Floats]:
        return _everyday()

    def _postures(self, bodies: Floats) -> Floats:
        postures = limbs(bodies, True) * _SCALES
        if self.arms_only:
            postures[:, _LEGS_AND_TRUNK] = np.nan
        return postures.reshape(len(bodies), _SCALES.size)

    def _from_rest(self, postures: Floats) -> Floats:
        """(…, 3): how far the left arm, the right arm and the trunk are from resting."""
        arms = np.stack([postures[..., _LEFT_ARM], postures[..., _RIGHT_ARM] * _FLIP], axis=-2)
        from_rest = np.linalg.norm(arms[..., None, :] - _RESTING_ARMS, axis=-1).min(axis=-1)
        lean = np.linalg.norm(postures[..., _TRUNK_VALUES] - self.layout.neutral[_TRUNK_VALUES], axis=-1, keepdims=True)
        return np.concatenate([from_rest, lean - PARAMS.ordinary_lean], axis=-1, dtype=np.float32)


def _only_shows_the_hand(wrist: Floats) -> bool:
    """wrist: (T, 3), with x outward. Whether it goes straight up to where hands are shown, and straight back."""
    x, y, _ = top = wrist[wrist[:, 1].argmin()]
    (inner, outer), (upper, lower) = PARAMS.showing_outward, PARAMS.showing_down
    direct = np.linalg.norm(wrist[[0, -1]] - top, axis=1).sum()
    travel = np.maximum(np.linalg.norm(np.diff(wrist[::2], axis=0), axis=1) - PARAMS.jitter_per_step, 0).sum()
    return bool(
        inner < x < outer
        and upper < y < lower
        and travel <= PARAMS.showing_detour * direct + PARAMS.showing_slack
        and abs(wrist[-1, 0] - wrist[0, 0]) <= PARAMS.showing_drift
    )


@cache
def _everyday() -> dict[str, Floats]:
    layout = BodyModel.layout
    reach = np.interp(np.arange(0, _EVERYDAY_TIMES_S[-1], 1 / RATE_HZ), _EVERYDAY_TIMES_S, [0, 1, 1, 0])[:, None]
    movements: dict[str, Floats] = {}
    for name, arm in _EVERYDAY_ARMS.items():
        postures = np.tile(layout.neutral, (len(reach), 1))
        postures[:, _LEFT_ARM] += (3 * reach**2 - 2 * reach**3) * (arm - _HANGING)
        postures[:, _BETWEEN_VALUES] = (postures[:, _LEFT_WRIST] - postures[:, _RIGHT_WRIST]) * _SCALES[_BETWEEN, 0]
        movements |= {f"{name}, left": postures, f"{name}, right": layout.mirrored(postures)}
    return movements
