"""A whole clip's body movement, for ranking."""

from dataclasses import dataclass

import numpy as np

from gestured.pipelines.matching.postures import Part, PostureLayout, resampled, stretched, trimmed, with_headings
from gestured.pipelines.skeleton.limbs import FOREARM_M, LIMBS, UPPER_ARM_M, limbs
from gestured.pipelines.skeleton.parameters import BODY_PATH as PARAMS
from gestured.pipelines.skeleton.parameters import BodyPathWeights
from gestured.sensors.frames import (
    ELBOW,
    HAND,
    HEAD,
    HIP,
    LEFT,
    NECK,
    RIGHT,
    SHOULDER,
    SIDES,
    WRIST,
    Floats,
)
from gestured.sensors.hand_geometry import length, unit
from gestured.sensors.sides import mirrored_body
from gestured.sensors.track import Track

_KINDS = [name.split("_")[0] for name in LIMBS] + ["forearm", "forearm", "hand", "hand", "head"]
# How far down each point lies at rest.
_RESTING_M = {"elbow": 0.29, "wrist": 0.55, "knee": 0.4, "ankle": 0.8, "trunk": -0.5, "between": 0.0}
_RESTING_M |= {"forearm": FOREARM_M, "hand": 0.85, "head": -PARAMS.head_above_shoulders}
_POINTS = PostureLayout(*(Part(kind, (0, _RESTING_M[kind], 0), 0) for kind in _KINDS))
_LIMBS = PostureLayout(*_POINTS.parts[: len(LIMBS) - 1])


@dataclass(frozen=True)
class BodyPath:
    """A sequence of the points' mean places, their paths around those, and their headings.

    Hands are measured from the head, and the other points as in `limbs`.
    """

    weights: BodyPathWeights

    def __call__(self, track: Track, mirrored: bool) -> Floats | None:
        if track.body is None:
            return None
        ticks = resampled(_POINTS, track.t, _points(_facing(mirrored_body(track.body) if mirrored else track.body)))[1]
        if not len(ticks):
            return None
        weights = self.weights
        core = stretched(ticks[trimmed(_LIMBS, ticks[:, : _LIMBS.bounds[-1]], PARAMS.trim_shares)], weights.frames)
        by_point = np.array([dict(weights.points).get(kind, 0) for kind in _KINDS])
        points = (core.reshape(weights.frames, -1, 3) * by_point[:, None] * PARAMS.axis_weights)[:, by_point > 0]
        flat = points.reshape(weights.frames, -1).astype(np.float32, order="C")
        ranges = length(points.std(axis=0))
        scale = PARAMS.metric_weight + PARAMS.unit_size_weight / (np.linalg.norm(ranges) + PARAMS.min_size)
        paths = (flat - flat.mean(axis=0)) * scale
        bounds = np.arange(0, flat.shape[1] + 1, 3)
        headings = with_headings(flat, bounds, PARAMS.heading_knee / weights.frames, weights.heading)
        focused = headings[:, flat.shape[1] :] * np.repeat(ranges / (ranges.max() + 1e-6), 3) ** weights.focus
        places = np.broadcast_to(weights.place * flat.mean(axis=0), flat.shape)
        return np.ascontiguousarray(np.hstack([paths, focused, places]), np.float32)


def head_and_hands(body: Floats) -> tuple[Floats, Floats]:
    """(T, 3), and (T, 2, 3) left and right. Missing joints are estimated from their neighbours."""
    above = _or(body[:, SIDES + SHOULDER].mean(axis=1), body[:, NECK]) - np.array(
        [0, PARAMS.head_above_shoulders, 0], np.float32
    )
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
    lasting = np.clip(0, *np.quantile(np.arctan2(across[:, 2], across[:, 0]), PARAMS.lasting_turn_quantiles))
    turn = lasting * np.clip(abs(lasting) / PARAMS.usual_turn_rad - 1, 0, 1)
    cos, sin = np.cos(turn), np.sin(turn)
    return body @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]], np.float32)


def _points(body: Floats) -> Floats:
    standard = limbs(body, False)
    head, hands = head_and_hands(body)
    forearms = standard[:, [1, 3]] - standard[:, [0, 2]]
    lean = unit(head - body[:, SIDES + SHOULDER].mean(axis=1)) * PARAMS.head_above_shoulders
    points = [standard, forearms, (hands - head[:, None]) * body_scale(body), lean[:, None]]
    return np.concatenate(points, axis=1, dtype=np.float32).reshape(len(body), 3 * len(_KINDS))


def _or(best: Floats, other: Floats) -> Floats:
    return np.where(np.isfinite(best), best, other)
