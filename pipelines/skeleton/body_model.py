"""A body as postures: the rows of LIMBS, weighted."""

from dataclasses import dataclass

import numpy as np

from gestured.models.library.settings import Kind
from gestured.pipelines.candidates import Side
from gestured.pipelines.matching.embedding import Embedder
from gestured.pipelines.matching.parameters import ModelParameters
from gestured.pipelines.matching.posture_model import MIN_DISTINCTNESS, PoseView, Reader, Reading, Readings
from gestured.pipelines.matching.postures import Part, PostureLayout
from gestured.pipelines.protocol import Terms
from gestured.pipelines.skeleton.limbs import FOREARM_M, LEG_BONE_M, LIMBS, TRUNK_M, UPPER_ARM_M, limbs
from gestured.pipelines.skeleton.parameters import BODY_MODEL as PARAMS
from gestured.pipelines.skeleton.parameters import MATCHING
from gestured.sensors.frames import Floats, Times
from gestured.sensors.sides import MIRROR
from gestured.sensors.simulation.performer import everyday_movements
from gestured.sensors.track import Track

_AXES = np.array(PARAMS.axis_weights, np.float32)
_SCALES = np.array(PARAMS.limb_weights, np.float32)[:, None] * _AXES
# Rows of LIMBS, and then values of a posture.
_KNEE, _TRUNK, _BETWEEN = map(LIMBS.index, ("knee_left", "trunk", "between_wrists"))
_ARMS, _LEGS_AND_TRUNK = slice(_KNEE), slice(_KNEE, _BETWEEN)
_LEFT_ARM, _RIGHT_ARM, _LEFT_WRIST, _RIGHT_WRIST = slice(0, 6), slice(6, 12), slice(3, 6), slice(9, 12)
_TRUNK_VALUES, _BETWEEN_VALUES, _TRUNK_Z = slice(3 * _TRUNK, 3 * _BETWEEN), slice(3 * _BETWEEN, None), 3 * _TRUNK + 2
_LEFT_ELBOW_Y, _RIGHT_ELBOW_Y = 1, 7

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
_FLIP = np.tile(MIRROR, 2)


def _parts() -> list[Part]:
    sides = ("left", "right", _HANGING), ("right", "left", _HANGING * _FLIP)
    arms = [
        Part(f"{joint}_{side}", tuple(place), PARAMS.arm_timeout_s, f"{joint}_{other}")
        for side, other, arm in sides
        for joint, place in zip(("elbow", "wrist"), arm.reshape(2, 3), strict=True)
    ]
    legs = [
        Part(f"{joint}_{side}", (0, bones * LEG_BONE_M * _SCALES[_KNEE, 1], 0), twin=f"{joint}_{other}")
        for side, other, _ in sides
        for bones, joint in enumerate(("knee", "ankle"), 1)
    ]
    trunk = Part("trunk", (0, -TRUNK_M * _SCALES[_TRUNK, 1], 0))
    apart = 2 * _HANGING[_LEFT_WRIST][0] * _SCALES[_BETWEEN, 0]
    between = Part("between_wrists", (apart, 0, 0), PARAMS.arm_timeout_s, flips=(1, -1, -1))
    return [*arms, *legs, trunk, between]


@dataclass(frozen=True)
class BodyModel:
    arms_only: bool = False
    parameters: ModelParameters = MATCHING
    name = "body"
    layout = PostureLayout(*_parts())
    embedder = Embedder("body", layout)

    def take(self, track: Track) -> Readings | None:
        return None if track.body is None else Readings(track.t, self._postures(track.body), track.body)

    def reader(self) -> Reader:
        return lambda _, person: (
            [] if person.body is None else [Reading(self._postures(person.body[None]), person.body)]
        )

    def track(self, t: Times, landmarks: Floats, with_optional: bool) -> Track:
        return Track(t, landmarks)

    def distinctness(self, postures: Floats) -> Floats:
        return np.asarray(self._from_rest(postures).max(axis=-1))

    def min_hold_s(self, posture: Floats) -> float:
        return PARAMS.min_hold_s

    def pose_weights(self, posture: Floats, rest: Floats | None) -> Floats:
        """Legs may be anywhere, so that sitting is as good as standing."""
        from_rest = self._from_rest(posture, rest)
        left, right, trunk = from_rest >= min(MIN_DISTINCTNESS, float(from_rest.max()))
        arms = np.repeat(np.where([left, right], 1, PARAMS.idle_arm_pose_weight), 2)
        return np.array([*arms, 0, 0, 0, 0, trunk, left and right], np.float32)[self.layout.part_of]

    def amounts(self, ranges: Floats) -> Terms:
        """legs: from 0.5 if only the arms move, to 1.5 if the legs or the trunk move most."""
        return {"legs": 0.5 + ranges[_LEGS_AND_TRUNK].max() / (ranges.max() + PARAMS.least_range)}

    def pose_terms(self, posture: Floats, weights: Floats) -> Terms:
        """Ordinary movement often holds one arm out, and seldom both, or high up."""
        from_rest = np.maximum(self._from_rest(posture), 0)
        height = -min(posture[_LEFT_WRIST][1], posture[_RIGHT_WRIST][1])
        return {
            "from_rest": np.log(np.linalg.norm(from_rest) + PARAMS.least_range),
            "limbs": np.log(np.sum(weights**2) / _LEFT_ARM.stop),
            "height": height,
        }

    def is_distinctive(self, postures: Floats, kind: Kind) -> bool:
        """Not if the arms only go up to show the hands, and down again."""
        raised = self._from_rest(postures)[:, :2].max(axis=0) >= MIN_DISTINCTNESS
        ranges = np.ptp(postures, axis=0)
        ranges[_TRUNK_Z] *= PARAMS.webcam_lean_discount
        ranges = self.layout.lengths(ranges)
        if not raised.any() or ranges[_LEGS_AND_TRUNK].max() > self.parameters.min_movement:
            return bool(ranges.max() > 2 * self.parameters.min_movement or kind == "pose")
        wrists = np.array([postures[:, _LEFT_WRIST], postures[:, _RIGHT_WRIST] * MIRROR])
        elbows_up = postures[:, [_LEFT_ELBOW_Y, _RIGHT_ELBOW_Y]].min() < PARAMS.showing_elbow
        return bool(elbows_up) or not all(map(_only_shows_the_hand, wrists[raised]))

    def side(self, involvement: Floats) -> Side | None:
        left, right = involvement[_ARMS].reshape(2, 2).max(axis=1)
        if max(left, right) < PARAMS.min_arm_involvement:
            return None
        if min(left, right) > PARAMS.both_arms_share * max(left, right):
            return "both"
        return "left" if left > right else "right"

    def everyday(self) -> dict[str, Track]:
        return everyday_movements()

    def _postures(self, bodies: Floats) -> Floats:
        rows = limbs(bodies, True)
        if self.arms_only:
            rows[:, _LEGS_AND_TRUNK] = np.nan
        return weighted_limbs(rows)

    def _from_rest(self, postures: Floats, rest: Floats | None = None) -> Floats:
        """(…, 3): how far the left arm, the right arm and the trunk are from resting."""
        arms = np.stack([postures[..., _LEFT_ARM], postures[..., _RIGHT_ARM] * _FLIP], axis=-2)
        from_rest = np.linalg.norm(arms[..., None, :] - _RESTING_ARMS, axis=-1).min(axis=-1)
        if rest is not None:
            from_rest = np.minimum(
                from_rest, np.linalg.norm((postures - rest)[: _RIGHT_ARM.stop].reshape(2, -1), axis=1)
            )
        lean = np.linalg.norm(postures[..., _TRUNK_VALUES] - self.layout.neutral[_TRUNK_VALUES], axis=-1, keepdims=True)
        return np.concatenate([from_rest, lean - PARAMS.ordinary_lean], axis=-1, dtype=np.float32)


def weighted_limbs(rows: Floats) -> Floats:
    """(T, len(LIMBS), 3) to postures."""
    return (rows * _SCALES).reshape(len(rows), _SCALES.size)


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


def _forearms(posture: Floats, landmarks: Floats) -> Floats:
    arms = posture[: _RIGHT_ARM.stop].reshape(2, 2, 3)
    return np.concatenate([posture, (arms[:, 1] - arms[:, 0]).ravel()])


LIMB_POSES = PoseView(lambda posture, _: posture, lambda weights: weights)
ARM_POSES = PoseView(_forearms, lambda weights: np.concatenate([weights, weights[_LEFT_WRIST], weights[_RIGHT_WRIST]]))
