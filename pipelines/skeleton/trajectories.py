"""A whole clip's body movement, for ranking."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gestured.pipelines.feature_cache import cached
from gestured.pipelines.matching.postures import Part, PostureLayout, resampled, stretched, trimmed, with_headings
from gestured.pipelines.quantiles import median, quantile
from gestured.pipelines.skeleton.limbs import FOREARM_M, LIMBS, UPPER_ARM_M, limbs
from gestured.pipelines.skeleton.parameters import BODY_PATH as PARAMS
from gestured.pipelines.skeleton.parameters import BodyPathWeights
from gestured.sensors.frames import ELBOW, HAND, HEAD, HIP, LEFT, NECK, RIGHT, SHOULDER, WRIST, Floats, Indices, Times
from gestured.sensors.kernel import kernel
from gestured.sensors.sides import mirrored_body
from gestured.sensors.track import Track

_KINDS = [name.split("_")[0] for name in LIMBS] + ["forearm", "forearm", "hand", "hand", "head"]
# How far down each point lies at rest.
_RESTING_M = {"elbow": 0.29, "wrist": 0.55, "knee": 0.4, "ankle": 0.8, "trunk": -0.5, "between": 0.0}
_RESTING_M |= {"forearm": FOREARM_M, "hand": 0.85, "head": -PARAMS.head_above_shoulders}
_POINTS = PostureLayout(*(Part(kind, (0, _RESTING_M[kind], 0)) for kind in _KINDS))
_LIMBS = PostureLayout(*_POINTS.parts[: len(LIMBS) - 1])
_ARM_BONES = np.array([(side + a, side + b) for a, b in ((SHOULDER, ELBOW), (ELBOW, WRIST)) for side in (LEFT, RIGHT)])
_ARM_BONES_M = np.array([UPPER_ARM_M, FOREARM_M], np.float32).repeat(2)


@dataclass(frozen=True)
class BodyPath:
    """A sequence of the points' mean places, their paths around those, and their headings.

    Hands are measured from the head, and the other points as in `limbs`.
    """

    weights: BodyPathWeights

    def __call__(self, track: Track, mirrored: bool) -> Floats | None:
        if (ticks := cached(track, (_moving_points, mirrored), lambda: _moving_points(track, mirrored))) is None:
            return None
        weights, (values, scales, bounds) = self.weights, self._weighted_values
        points = stretched(ticks, weights.frames).take(values, axis=1) * scales
        headed = with_headings(points, bounds, PARAMS.heading_knee / weights.frames, weights.heading)
        return _features(
            headed, weights.place, weights.focus, PARAMS.metric_weight, PARAMS.unit_size_weight, PARAMS.min_size
        )

    @cached_property
    def _weighted_values(self) -> tuple[Indices, Floats, Indices]:
        """Which values of a tick count, how much, and the bounds of the points among those."""
        by_point = [dict(self.weights.points).get(kind, 0) for kind in _KINDS]
        values = np.flatnonzero(np.repeat(by_point, 3))
        scales = np.outer(by_point, PARAMS.axis_weights).ravel()[values]
        return values, scales.astype(np.float32), np.arange(0, len(values) + 1, 3)


@kernel("f4[:, ::1](f4[:, ::1], f8, f8, f8, f8, f8)")
def _features(
    headed: Floats, place: float, focus: float, metric_weight: float, unit_size_weight: float, min_size: float
) -> Floats:
    """Frames of points and their headings, to frames of paths, focused headings and mean places."""
    frames, size = len(headed), headed.shape[1] // 2
    means, variances = np.zeros(size), np.zeros(size // 3)
    total = largest = 0.0
    for v in range(size):
        for frame in range(frames):
            means[v] += headed[frame, v] / frames
        for frame in range(frames):
            variances[v // 3] += (headed[frame, v] - means[v]) ** 2 / frames
    for point in range(len(variances)):
        total, largest = total + variances[point], max(largest, variances[point])
    scale = metric_weight + unit_size_weight / (math.sqrt(total) + min_size)
    features = np.empty((frames, 3 * size), np.float32)
    for v in range(size):
        focused = (math.sqrt(variances[v // 3]) / (math.sqrt(largest) + 1e-6)) ** focus
        for frame in range(frames):
            features[frame, v] = (headed[frame, v] - means[v]) * scale
            features[frame, size + v] = headed[frame, size + v] * focused
            features[frame, 2 * size + v] = place * means[v]
    return features


def _moving_points(track: Track, mirrored: bool) -> Floats | None:
    """At each tick of the movement, without the rest around it."""
    if track.body is None:
        return None
    ticks = resampled(_POINTS, track.t, _points(_facing(mirrored_body(track.body) if mirrored else track.body)))[1]
    return ticks[trimmed(_LIMBS, ticks, PARAMS.trim_shares)] if len(ticks) else None


def head_and_hands(body: Floats) -> tuple[Floats, Floats]:
    """(T, 3), and (T, 2, 3) left and right. Missing joints are estimated from their neighbours."""
    return _head_and_hands(body, PARAMS.head_above_shoulders)


@kernel("f4(f4, f4)")
def _or(best: float, other: float) -> float:
    # Numba's `isfinite` tests x - x, which the compiler may cancel when x is a sum.
    return best if abs(best) < math.inf else other


@kernel("f4(f4[:, :, :], i8, i8)")
def _between_shoulders(body: Floats, frame: int, axis: int) -> float:
    return float(body[frame, LEFT + SHOULDER, axis] + body[frame, RIGHT + SHOULDER, axis]) / 2


@kernel("Tuple((f4[:, ::1], f4[:, :, ::1]))(f4[:, :, :], f4)")
def _head_and_hands(body: Floats, head_above_shoulders: float) -> tuple[Floats, Floats]:
    head, hands = np.empty((len(body), 3), np.float32), np.empty((len(body), 2, 3), np.float32)
    for frame in range(len(body)):
        for axis in range(3):
            neck = _or(_between_shoulders(body, frame, axis), body[frame, NECK, axis])
            head[frame, axis] = _or(body[frame, HEAD, axis], neck - head_above_shoulders if axis == 1 else neck)
            hands[frame, 0, axis] = _or(body[frame, LEFT + HAND, axis], body[frame, LEFT + WRIST, axis])
            hands[frame, 1, axis] = _or(body[frame, RIGHT + HAND, axis], body[frame, RIGHT + WRIST, axis])
    return head, hands


def body_scale(body: Floats) -> float:
    """The factor that makes this body's arms as long as the standard ones."""
    bones = _bone_lengths(body, _ARM_BONES) / _ARM_BONES_M
    known = bones[bones > 0]
    return 1 / float(median(known)) if len(known) else 1.0


@kernel("f4[:, ::1](f4[:, :, :], i8[:, ::1])")
def _bone_lengths(body: Floats, bones: Indices) -> Floats:
    lengths = np.empty((len(body), len(bones)), np.float32)
    for frame in range(len(body)):
        for bone in range(len(bones)):
            squares = 0.0
            for axis in range(3):
                squares += (body[frame, bones[bone, 0], axis] - body[frame, bones[bone, 1], axis]) ** 2
            lengths[frame, bone] = math.sqrt(squares)
    return lengths


def _facing(body: Floats) -> Floats:
    """Undo the turn that lasts through the clip, if it is more than usual.

    Sensors misjudge a turn by ten degrees and more, and many gestures twist the trunk: undoing those would only blur.
    """
    if not len(turns := _turns(body)):
        return body
    least, most = (float(quantile(turns, share)) for share in PARAMS.lasting_turn_quantiles)
    lasting = min(max(0, least), most)
    if not (turn := lasting * min(max(abs(lasting) / PARAMS.usual_turn_rad - 1, 0), 1)):
        return body
    cos, sin = math.cos(turn), math.sin(turn)
    rotation = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]], np.float32)
    return (body.reshape(-1, 3) @ rotation).reshape(body.shape)


@kernel("f8[::1](f4[:, :, :])")
def _turns(body: Floats) -> Times:
    """Of the shoulders and hips about the vertical, in radians, in the frames in which both shoulders are seen."""
    turns, count = np.empty(len(body)), 0
    for frame in range(len(body)):
        x = body[frame, LEFT + SHOULDER, 0] - body[frame, RIGHT + SHOULDER, 0]
        z = body[frame, LEFT + SHOULDER, 2] - body[frame, RIGHT + SHOULDER, 2]
        if abs(x) < math.inf:  # see `_or`
            x += _or(body[frame, LEFT + HIP, 0] - body[frame, RIGHT + HIP, 0], 0.0)
            z += _or(body[frame, LEFT + HIP, 2] - body[frame, RIGHT + HIP, 2], 0.0)
            turns[count] = math.atan2(z, x)
            count += 1
    return turns[:count]


def _points(body: Floats) -> Floats:
    """(T, values), in the order of _KINDS."""
    standard, (head, hands) = limbs(body, False), head_and_hands(body)
    further = _further_points(body, standard, head, hands, body_scale(body), PARAMS.head_above_shoulders)
    return np.concatenate([standard, further], axis=1).reshape(len(body), 3 * len(_KINDS))


@kernel("f4[:, :, ::1](f4[:, :, :], f4[:, :, ::1], f4[:, ::1], f4[:, :, ::1], f8, f8)")
def _further_points(
    body: Floats, standard: Floats, head: Floats, hands: Floats, scale: float, head_above_shoulders: float
) -> Floats:
    """(T, 5, 3): both forearms, both hands from the head, and the head from between the shoulders."""
    points = np.empty((len(body), 5, 3), np.float32)
    for frame in range(len(body)):
        squares = 0.0
        for axis in range(3):
            for side in range(2):
                points[frame, side, axis] = standard[frame, 2 * side + 1, axis] - standard[frame, 2 * side, axis]
                points[frame, 2 + side, axis] = (hands[frame, side, axis] - head[frame, axis]) * scale
            points[frame, 4, axis] = head[frame, axis] - _between_shoulders(body, frame, axis)
            squares += points[frame, 4, axis] ** 2
        for axis in range(3):
            points[frame, 4, axis] *= head_above_shoulders / (math.sqrt(squares) + 1e-9)
    return points
