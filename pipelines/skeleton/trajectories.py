"""A whole clip's body movement, for ranking."""

from dataclasses import dataclass

import numpy as np

from gestured.pipelines.enrollment.landmark_takes import trimmed
from gestured.pipelines.matching.postures import Part, PostureLayout, resampled, stretched, with_headings
from gestured.pipelines.skeleton.limbs import FOREARM_M, LIMBS, UPPER_ARM_M, limbs
from gestured.sensors.frames import (
    ELBOW,
    HAND,
    HEAD,
    HIP,
    LEFT,
    NECK,
    OTHER_SIDE,
    RIGHT,
    SHOULDER,
    SIDES,
    WRIST,
    Floats,
)
from gestured.sensors.hand_geometry import length, unit
from gestured.sensors.sides import MIRROR
from gestured.sensors.track import Track

_HEAD_M = 0.2  # above the shoulders
_USUAL_TURN = 0.15  # radians
_TRIM_SHARES = 0.15, 0.15
_AXES = (1.0, 0.7, 0.75)  # every gesture goes up and down, and depth is uncertain
_KINDS = [name.split("_")[0] for name in LIMBS] + ["forearm", "forearm", "hand", "hand", "head"]
# How far down each point lies at rest.
_RESTING_M = {"elbow": 0.29, "wrist": 0.55, "knee": 0.4, "ankle": 0.8, "trunk": -0.5, "between": 0.0}
_RESTING_M |= {"forearm": FOREARM_M, "hand": 0.85, "head": -_HEAD_M}
_POINTS = PostureLayout(*(Part(kind, (0, _RESTING_M[kind], 0), 0) for kind in _KINDS))
_LIMBS = PostureLayout(*_POINTS.parts[: len(LIMBS) - 1])


@dataclass(frozen=True)
class BodyPath:
    """A sequence of `frames`: the points' mean places, their paths around those, and their headings.

    weights: of each kind of point. Hands are measured from the head, and the others as in `limbs`.
    focus: how much less the heading of a point counts that hardly moves.
    """

    frames: int
    weights: tuple[tuple[str, float], ...]
    place: float
    heading: float
    focus: float

    def __call__(self, track: Track, mirrored: bool) -> Floats | None:
        if track.body is None:
            return None
        ticks = resampled(_POINTS, track.t, _points(_facing(mirrored_body(track.body) if mirrored else track.body)))[1]
        if not len(ticks):
            return None
        core = stretched(ticks[trimmed(_LIMBS, ticks[:, : _LIMBS.bounds[-1]], _TRIM_SHARES)], self.frames)
        weights = np.array([dict(self.weights).get(kind, 0) for kind in _KINDS])
        points = (core.reshape(self.frames, -1, 3) * weights[:, None] * _AXES)[:, weights > 0]
        flat = points.reshape(self.frames, -1).astype(np.float32, order="C")
        ranges = length(points.std(axis=0))
        # Partly in metres, and partly as a shape of unit size, because people make one gesture large and small.
        paths = (flat - flat.mean(axis=0)) * (0.9 + 0.65 / (np.linalg.norm(ranges) + 0.05))
        headings = with_headings(flat, np.arange(0, flat.shape[1] + 1, 3), 0.8 / self.frames, self.heading)
        focused = headings[:, flat.shape[1] :] * np.repeat(ranges / (ranges.max() + 1e-6), 3) ** self.focus
        places = np.broadcast_to(self.place * flat.mean(axis=0), flat.shape)
        return np.ascontiguousarray(np.hstack([paths, focused, places]), np.float32)


def mirrored_body(body: Floats) -> Floats:
    return body[:, OTHER_SIDE] * MIRROR


def head_and_hands(body: Floats) -> tuple[Floats, Floats]:
    """(T, 3), and (T, 2, 3) left and right. Missing joints are estimated from their neighbours."""
    above = _or(body[:, SIDES + SHOULDER].mean(axis=1), body[:, NECK]) - np.array([0, _HEAD_M, 0], np.float32)
    return _or(body[:, HEAD], above), _or(body[:, SIDES + HAND], body[:, SIDES + WRIST])


def body_scale(body: Floats) -> float:
    """The factor that makes this body's arms as long as the standard ones."""
    bones = length(body[:, SIDES + ELBOW] - body[:, SIDES + SHOULDER]) / UPPER_ARM_M
    bones = np.append(bones, length(body[:, SIDES + WRIST] - body[:, SIDES + ELBOW]) / FOREARM_M)
    known = bones[np.nan_to_num(bones) > 0]
    return 1 / float(np.median(known)) if len(known) else 1.0


def _facing(body: Floats) -> Floats:
    """Undo the turn that lasts through the clip, if it is more than usual.

    Sensors misjudge a turn by ten degrees and more, and many gestures twist the trunk: undoing those would only blur.
    """
    sides = body[:, [LEFT + SHOULDER, LEFT + HIP]] - body[:, [RIGHT + SHOULDER, RIGHT + HIP]]
    across = (sides[:, 0] + np.nan_to_num(sides[:, 1]))[np.isfinite(sides[:, 0, 0])]
    if not len(across):
        return body
    lasting = np.clip(0, *np.quantile(np.arctan2(across[:, 2], across[:, 0]), [0.1, 0.9]))
    turn = lasting * np.clip(abs(lasting) / _USUAL_TURN - 1, 0, 1)
    cos, sin = np.cos(turn), np.sin(turn)
    return body @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]], np.float32)


def _points(body: Floats) -> Floats:
    standard = limbs(body, False)
    head, hands = head_and_hands(body)
    forearms = standard[:, [1, 3]] - standard[:, [0, 2]]
    lean = unit(head - body[:, SIDES + SHOULDER].mean(axis=1)) * _HEAD_M
    points = [standard, forearms, (hands - head[:, None]) * body_scale(body), lean[:, None]]
    return np.concatenate(points, axis=1, dtype=np.float32).reshape(len(body), 3 * len(_KINDS))


def _or(best: Floats, other: Floats) -> Floats:
    return np.where(np.isfinite(best), best, other)
