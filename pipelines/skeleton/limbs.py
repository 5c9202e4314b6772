"""A body's joints as the limbs of a standard body that faces the camera.

Only bone directions are kept, which is all that sensors and people of any size agree on.
"""

import numpy as np

from gestured.sensors.frames import (
    ANKLE,
    ELBOW,
    FOOT,
    HAND,
    HEAD,
    HIP,
    KNEE,
    LEFT,
    NECK,
    PELVIS,
    RIGHT,
    SHOULDER,
    SPINE,
    WRIST,
    Floats,
)
from gestured.sensors.kernel import kernel

UPPER_ARM_M, FOREARM_M, LEG_BONE_M, TRUNK_M, SHOULDERS_M = 0.29, 0.27, 0.4, 0.5, 0.34
_NECK_BELOW_HEAD_M = 0.22
_ELBOW_OUTWARD, _ELBOW_BACKWARD = 0.4, 0.3  # where an elbow usually bends to, for each unit downward
# The rows of `limbs`. Elbows and wrists are from their shoulder, knees and ankles from their hip.
LIMBS = (
    "elbow_left", "wrist_left", "elbow_right", "wrist_right",
    "knee_left", "ankle_left", "knee_right", "ankle_right", "trunk", "between_wrists",
)  # fmt: skip

Vector = tuple[float, float, float]
_V = "UniTuple(f8, 3)"


@kernel(f"{_V}({_V}, f8, {_V})")
def _plus(a: Vector, times: float, b: Vector) -> Vector:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


@kernel(f"f8({_V}, {_V})")
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel(f"{_V}({_V}, {_V}, f8)")
def _bone(start: Vector, end: Vector, length: float) -> Vector:
    """NaN if an end is unknown, or if both are in one place, which is how some trackers say "not seen"."""
    along = _plus(end, -1.0, start)
    return _plus((0.0, 0.0, 0.0), length / np.sqrt(_dot(along, along)), along)


@kernel(f"{_V}({_V}, {_V})")
def _either(best: Vector, other: Vector) -> Vector:
    return best if abs(best[0]) < np.inf else other  # the compiler would drop `isfinite` of a sum


@kernel(f"{_V}(f4[:, :], i8)")
def _joint(body: Floats, index: int) -> Vector:
    return np.float64(body[index, 0]), np.float64(body[index, 1]), np.float64(body[index, 2])


@kernel(f"{_V}(f4[:, :], i8)")
def _shoulder(body: Floats, side: int) -> Vector:
    outward = (SHOULDERS_M / 2 if side == LEFT else -SHOULDERS_M / 2, 0.0, 0.0)
    other = _joint(body, LEFT + RIGHT - side + SHOULDER)
    neck = _either(_joint(body, NECK), _plus(_joint(body, HEAD), _NECK_BELOW_HEAD_M, (0.0, 1.0, 0.0)))
    return _either(_joint(body, side + SHOULDER), _either(_plus(other, 2.0, outward), _plus(neck, 1.0, outward)))


@kernel(f"{_V}({_V}, {_V}, f8, f8)")
def _likely_elbow(shoulder: Vector, wrist: Vector, bone_m: float, outward: float) -> Vector:
    """Where an unseen elbow usually is: bent down, back and outward by as much as the reach leaves over."""
    reach, axis = _plus(wrist, -1.0, shoulder), _bone(shoulder, wrist, 1.0)
    sag = (_ELBOW_OUTWARD * outward, 1.0, _ELBOW_BACKWARD)
    slack = np.sqrt(max(bone_m**2 - _dot(reach, reach) / 4, 0.0))
    bend = _bone((0.0, 0.0, 0.0), _plus(sag, -_dot(sag, axis), axis), slack)
    return _plus(_plus(shoulder, 0.5, reach), 1.0, bend)


@kernel(f"void(f4[::1], {_V}, {_V})")
def _store(row: Floats, limb: Vector, leftward: Vector) -> None:
    """Turn about the vertical, so that x runs towards the person's left."""
    row[0] = leftward[0] * limb[0] + leftward[2] * limb[2]
    row[1] = limb[1]
    row[2] = leftward[0] * limb[2] - leftward[2] * limb[0]


@kernel("f4[:, :, ::1](f4[:, :, :], b1)")
def limbs(bodies: Floats, turn: bool) -> Floats:
    """(T, len(JOINTS), 3) to (T, len(LIMBS), 3) metres. NaN where a limb cannot be told.

    With `turn`, each frame is turned to face the camera.
    """
    result = np.empty((len(bodies), len(LIMBS), 3), np.float32)
    origin = (0.0, 0.0, 0.0)
    for frame in range(len(bodies)):
        body, out = bodies[frame], result[frame]
        left, right = _shoulder(body, LEFT), _shoulder(body, RIGHT)
        left_hip, right_hip = _joint(body, LEFT + HIP), _joint(body, RIGHT + HIP)
        shoulders, hips = _plus(left, -1.0, right), _plus(left_hip, -1.0, right_hip)
        across = _plus(shoulders, 1.0, _either(hips, origin))
        leftward = _either(_bone(origin, (across[0], 0.0, across[2]) if turn else origin, 1.0), (1.0, 0.0, 0.0))
        pelvis = _either(_plus(right_hip, 0.5, hips), _either(_joint(body, PELVIS), _joint(body, SPINE)))
        arm_bone_m = np.sqrt(_dot(shoulders, shoulders)) * (UPPER_ARM_M + FOREARM_M) / 2 / SHOULDERS_M
        for row, side in ((0, LEFT), (2, RIGHT)):
            shoulder = left if side == LEFT else right
            wrist = _either(_joint(body, side + WRIST), _joint(body, side + HAND))
            guess = _likely_elbow(shoulder, wrist, arm_bone_m, 1.0 if side == LEFT else -1.0)
            elbow = _either(_joint(body, side + ELBOW), guess)
            upper_arm = _bone(shoulder, elbow, UPPER_ARM_M)
            _store(out[row], upper_arm, leftward)
            _store(out[row + 1], _plus(upper_arm, 1.0, _bone(elbow, wrist, FOREARM_M)), leftward)
            knee, ankle = _joint(body, side + KNEE), _either(_joint(body, side + ANKLE), _joint(body, side + FOOT))
            thigh = _bone(_either(_joint(body, side + HIP), pelvis), knee, LEG_BONE_M)
            _store(out[row + 4], thigh, leftward)
            _store(out[row + 5], _plus(thigh, 1.0, _bone(knee, ankle, LEG_BONE_M)), leftward)
        _store(out[8], _bone(pelvis, _plus(right, 0.5, shoulders), TRUNK_M), leftward)
        for axis in range(3):
            out[9, axis] = out[1, axis] - out[3, axis]
    return result
