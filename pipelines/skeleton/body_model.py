"""The `skeleton` pipeline: gestures of the arms, legs and trunk, from body joints."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from gestured.models.library.settings import Kind
from gestured.pipelines.enrollment.landmark_takes import MIN_DISTINCTNESS
from gestured.pipelines.matching.index import View
from gestured.pipelines.matching.metric import Learning
from gestured.pipelines.matching.posture_model import Manner, Pose, Reader, Reading
from gestured.pipelines.matching.postures import RATE_HZ, Part, PostureLayout
from gestured.pipelines.matching.spotting import Rules
from gestured.pipelines.options import SkeletonOptions
from gestured.pipelines.protocol import Side
from gestured.pipelines.skeleton.limbs import FOREARM_M, LEG_BONE_M, TRUNK_M, UPPER_ARM_M, limbs
from gestured.pipelines.skeleton.trajectories import BodyPath, mirrored_body
from gestured.sensors.frames import ELBOW, HAND, JOINTS, SIDES, WRIST, Floats, Times
from gestured.sensors.track import Track

# Depth is the least certain axis on every sensor, and a guess on a webcam.
_AXES = np.array([1, 1, 0.75], np.float32)
# In the order of LIMBS. Legs swing further than arms for the same intent, and the trunk less far.
_SCALES = np.array([1, 1, 1, 1, 0.7, 0.7, 0.7, 0.7, 1.3, 0.5], np.float32)[:, None] * _AXES
_IDLE_ARM_WEIGHT = 0.55
_ARM_TIMEOUT_S = 0.5  # an arm that is gone for longer has dropped out of the picture
_POSE_RADIUS = 0.19  # for one arm: about 18° at the shoulder
_IDLE_ARM_POSE_WEIGHT = 0.3  # lets it hang or lie on a desk, but not rise
_ORDINARY_LEAN = 0.15
_LEAN_TRUST = 0.5  # seen by a webcam, the trunk seems to lean whenever an arm goes up
_ARM_JOINTS = tuple(int(side + joint) for side in SIDES for joint in (ELBOW, WRIST, HAND))

BODY_MANNER = Manner(
    min_movement=0.13,  # less is a fidget, or the tracker's noise
    still_spread=0.025,  # a steady 0.2 m/s
    min_hold_s=1.2,  # a motion may well pause for a second at its peak
    trim_shares=(0.08, 0.18),
    kept_pause_ticks=0,
    settling=((6, 0.014), (9, 0.024)),
    doubt_ticks=0,
    rules=Rules(proposal_limit=1.6, evidence=1.3, rival_scores=(0.6, 1.5)),
)
_SHOWING_REACH_M, _SHOWING_HEIGHTS_M = 0.42, (-0.25, 0.35)  # where people hold a hand to show it, from the shoulder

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
_HABITS = {
    "touching the face": _arm((0, 0.9, -0.5), (-0.45, -0.9, -0.1)),
    "scratching the head": _arm((0.7, -0.2, -0.6), (-0.7, -0.65, 0.3)),
    "looking at a watch or phone": _arm((0.15, 1, -0.3), (-0.6, -0.25, -0.75)),
    "reaching for something": _arm((0.1, 0.7, -0.7), (0, 0.35, -1)),
    "swinging an arm": _arm((0.12, 1, -0.3), (0, 0.7, -0.7)),
}
_FLIP = np.tile(np.array([-1, 1, 1], np.float32), 2)


def _parts() -> list[Part]:
    sides = ("left", "right", _HANGING), ("right", "left", _HANGING * _FLIP)
    arms = [
        Part(f"{joint}_{side}", tuple(place), _IDLE_ARM_WEIGHT, _ARM_TIMEOUT_S, f"{joint}_{other}")
        for side, other, arm in sides
        for joint, place in zip(("elbow", "wrist"), arm.reshape(2, 3), strict=True)
    ]
    # Idle legs and trunk may be anywhere, so that sitting is as good as standing.
    legs = [
        Part(f"{joint}_{side}", (0, bones * LEG_BONE_M * _SCALES[4, 1], 0), 0, twin=f"{joint}_{other}")
        for side, other, _ in sides
        for bones, joint in enumerate(("knee", "ankle"), 1)
    ]
    trunk = Part("trunk", (0, -TRUNK_M * _SCALES[8, 1], 0), 0)
    between = Part("between_wrists", (2 * _HANGING[3] * _SCALES[9, 0], 0, 0), 0, _ARM_TIMEOUT_S, flips=(1, -1, -1))
    return [*arms, *legs, trunk, between]


def skeleton_views(options: SkeletonOptions) -> list[View]:
    arms_only, city_block = options.joints == "arms", options.metric == "cityblock"
    if options.coordinates == "raw":
        joints = _ARM_JOINTS if arms_only else tuple(range(len(JOINTS)))
        return [
            View(_RawJoints(joints), "body", options.window, city_block=city_block, neighbours=options.neighbors or 1)
        ]
    weights = ("elbow", 1.0), ("wrist", 1.0), ("between", 0.5), ("knee", 0.7), ("ankle", 0.7), ("trunk", 2.0)
    path = BodyPath(24, weights[:3] if arms_only else weights, place=0.45, heading=0.32, focus=1.0)
    return [View(path, "body", options.window, 0.1, Learning(), city_block, options.neighbors)]


@dataclass(frozen=True)
class _RawJoints:
    """The paper's features: the sensor's coordinates, frame by frame."""

    joints: tuple[int, ...]

    def __call__(self, track: Track, mirrored: bool) -> Floats | None:
        if track.body is None:
            return None
        points = (mirrored_body(track.body) if mirrored else track.body)[:, self.joints]
        points = points[np.isfinite(points).any(axis=(1, 2))]
        return np.nan_to_num(points.reshape(len(points), -1)).copy() if len(points) else None


@dataclass(frozen=True)
class BodyModel:
    """Postures are the rows of LIMBS, scaled."""

    arms_only: bool = False
    manner: Manner = BODY_MANNER
    layout = PostureLayout(*_parts())

    def take(self, track: Track) -> tuple[Times, Floats] | None:
        return None if track.body is None else (track.t, self._postures(track.body))

    as_streamed = take

    def reader(self) -> Reader:
        return lambda _, person: [] if person.body is None else [Reading(self._postures(person.body[None]))]

    def distinctness(self, postures: Floats) -> Floats:
        return np.asarray(self._unrest(postures).max(axis=-1))

    def pose(self, posture: Floats) -> Pose:
        unrest = self._unrest(posture)
        left, right, trunk = used = unrest >= min(MIN_DISTINCTNESS, float(unrest.max()))
        arms = np.repeat(np.where([left, right], 1, _IDLE_ARM_POSE_WEIGHT), 2)
        weights = np.array([*arms, 0, 0, 0, 0, trunk, left and right], np.float32)[self.layout.part_of]
        # Resting must stay well outside, however near to it the pose is.
        return Pose(weights, min(_POSE_RADIUS * used.sum() ** 0.5, 0.65 * float(np.linalg.norm(unrest[used]))))

    def is_distinctive(self, postures: Floats, kind: Kind) -> bool:
        """Not if the arms only go up to show the hands, and down again."""
        wrists = postures[:, :12].reshape(-1, 2, 2, 3)[:, :, 1]
        raised = self._unrest(postures)[:, :2].max(axis=0) >= MIN_DISTINCTNESS
        reaches = np.ptp(postures, axis=0)
        reaches[26] *= _LEAN_TRUST
        ranges = self.layout.lengths(reaches)
        if not raised.any() or ranges[4:9].max() > self.manner.min_movement:
            return bool(ranges.max() > 2 * self.manner.min_movement or kind == "pose")
        for wrist, outward in zip(wrists.transpose(1, 0, 2)[raised], np.array([1, -1])[raised], strict=True):
            x, y, _ = top = wrist[wrist[:, 1].argmin()]
            shown = -0.22 < x * outward < _SHOWING_REACH_M and _SHOWING_HEIGHTS_M[0] < y < _SHOWING_HEIGHTS_M[1]
            direct = np.linalg.norm(wrist[[0, -1]] - top, axis=1).sum()
            travel = np.maximum(np.linalg.norm(np.diff(wrist[::2], axis=0), axis=1) - 0.015, 0).sum()
            if not shown or travel > 1.15 * direct + 0.05 or abs(wrist[-1, 0] - wrist[0, 0]) > 0.2:
                return True
        return False

    def side(self, involvement: Floats) -> Side | None:
        left, right = involvement[:4].reshape(2, 2).max(axis=1)
        if max(left, right) < 0.6:
            return None
        return "both" if min(left, right) > 0.5 * max(left, right) else "left" if left > right else "right"

    def everyday(self) -> dict[str, Floats]:
        return _everyday()

    def _postures(self, bodies: Floats) -> Floats:
        postures = limbs(bodies, True) * _SCALES
        if self.arms_only:
            postures[:, 4:9] = np.nan
        return postures.reshape(len(bodies), _SCALES.size)

    def _unrest(self, postures: Floats) -> Floats:
        """(…, 3): how far the left arm, the right arm and the trunk are from resting."""
        arms = np.stack([postures[..., :6], postures[..., 6:12] * _FLIP], axis=-2)
        from_rest = np.linalg.norm(arms[..., None, :] - _RESTING_ARMS, axis=-1).min(axis=-1)
        lean = np.linalg.norm(postures[..., 24:27] - self.layout.neutral[24:27], axis=-1, keepdims=True)
        return np.concatenate([from_rest, lean - _ORDINARY_LEAN], axis=-1, dtype=np.float32)


@cache
def _everyday() -> dict[str, Floats]:
    layout = BodyModel.layout
    reach = np.interp(np.arange(0, 1.8, 1 / RATE_HZ), [0, 0.65, 1.15, 1.8], [0, 1, 1, 0])[:, None]
    movements: dict[str, Floats] = {}
    for name, arm in _HABITS.items():
        postures = np.tile(layout.neutral, (len(reach), 1))
        postures[:, :6] += (3 * reach**2 - 2 * reach**3) * (arm - _HANGING)
        postures[:, 27:] = (postures[:, 3:6] - postures[:, 9:12]) * _SCALES[9, 0]
        movements |= {f"{name}, left": postures, f"{name}, right": layout.mirrored(postures)}
    return movements
