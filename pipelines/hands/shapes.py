"""A whole clip's hands, for ranking: their shapes, their paths, and their places to each other."""

import math
from itertools import combinations, pairwise

import numpy as np

from gestured.pipelines.feature_cache import cached
from gestured.pipelines.hands.acting_hands import acting_hands, in_frames
from gestured.pipelines.hands.parameters import HAND_PATH as PARAMS
from gestured.pipelines.matching.postures import with_headings
from gestured.sensors.frames import HAND_POINTS, Floats, Indices, Times
from gestured.sensors.hand_geometry import (
    NORMAL,
    PALM,
    PARENTS,
    TIPS,
    WRIST,
    length,
    mean_point,
    palm_measures,
    point_directions,
    point_distances,
)
from gestured.sensors.kernel import kernel
from gestured.sensors.sides import MIRROR
from gestured.sensors.track import Track

_SPAN_POINTS = np.array(list(combinations([WRIST, *TIPS], 2)))
_BONE_POINTS = np.array([(parent, point) for point, parent in enumerate(PARENTS, 1)])
_FINGER_BONES = np.arange(len(_BONE_POINTS)).reshape(len(TIPS), -1)
_CURL_BONES = [pair for finger in _FINGER_BONES for pair in pairwise(finger)]
_SPLAY_BONES = list(pairwise(_FINGER_BONES[:, 1]))
_BEND_BONES = np.array(_CURL_BONES + _SPLAY_BONES)
# For each group of a shape's values: how many there are, what is subtracted from them, and their weight.
_SHAPE_GROUPS = (
    (3 * len(_BONE_POINTS), 0, PARAMS.bones),
    (len(_CURL_BONES), PARAMS.usual_curl, PARAMS.bends),
    (len(_SPLAY_BONES), PARAMS.usual_splay, PARAMS.bends),
    (3, 0, PARAMS.facing),
    (len(_SPAN_POINTS), 1, PARAMS.spans),
)
_USUAL_SHAPE = np.array([usual for count, usual, _ in _SHAPE_GROUPS for _ in range(count)], np.float32)
_SHAPE_WEIGHTS = np.array([weight for count, _, weight in _SHAPE_GROUPS for _ in range(count)], np.float32)
_PLACEMENT_VALUES = 7  # of the other hand besides its shape: its offset, two headings, and that it is there
_STRETCH = np.array([(1, 1, PARAMS.depth_stretch)] * HAND_POINTS, np.float32)
_X_AND_Y = np.array([0, 2])  # the bounds of a path's one part

# Weighted sums over a path's frames, as factors of a matrix product.
_GRADIENT = np.gradient(np.eye(PARAMS.frames, dtype=np.float32), axis=0)
_CENTRING = np.eye(PARAMS.frames, dtype=np.float32) - np.float32(1 / PARAMS.frames)
_MEAN = np.sqrt(np.hanning(PARAMS.frames + 2)[1:-1], dtype=np.float32)  # the ends are the way up and down
_MEAN /= _MEAN.sum()
_TREND = 2 * _MEAN * np.linspace(-1, 1, PARAMS.frames, dtype=np.float32)


def hand_path(track: Track, mirrored: bool) -> Floats | None:
    """A sequence of the first hand's shape, path and headings, followed by the other hand's."""
    if not (seen := hands_in_order(track, mirrored)):
        return None
    t, hands = seen
    hand, *others = (in_frames(t, hand, PARAMS.frames) for hand in hands)
    shape, centre = hand_shape(hand), mean_point(hand, PALM)[:, :2]
    features = [
        shape,
        _GRADIENT @ shape[:, -len(_SPAN_POINTS) :] * PARAMS.change,
        _saturated(_CENTRING @ centre) * PARAMS.path,
        headings(centre, PARAMS.heading),
        headings(mean_point(hand, TIPS[:3])[:, :2], PARAMS.tips),
    ]
    if not others:
        features.append(np.zeros((PARAMS.frames, shape.shape[1] + _PLACEMENT_VALUES), np.float32))
    for other in others:
        other_centre = mean_point(other, PALM)[:, :2]
        features += [
            hand_shape(other) * PARAMS.other,
            _saturated(other_centre - centre) * PARAMS.apart,
            headings(other_centre, PARAMS.heading * PARAMS.other**0.5),
            headings(other_centre - centre, PARAMS.heading * PARAMS.other**0.5),
            np.full((PARAMS.frames, 1), PARAMS.two_handed, np.float32),
        ]
    return np.concatenate(features, axis=1)


def hand_shape(hand: Floats) -> Floats:
    """(T, 21, 3) to (T, values): the bones' directions, the curls and splays between them, the facing and the spans."""
    hand = hand * _STRETCH
    bones, facing = point_directions(hand, _BONE_POINTS), palm_measures(hand)[:, NORMAL]
    groups = bones.reshape(len(hand), -1), _bends(bones, _BEND_BONES), facing, point_distances(hand, _SPAN_POINTS)
    return np.asarray((np.concatenate(groups, axis=1) - _USUAL_SHAPE) * _SHAPE_WEIGHTS)


@kernel("f4[:, ::1](f4[:, :, ::1], i8[:, ::1])")
def _bends(bones: Floats, pairs: Indices) -> Floats:
    """How far the directions of each pair of bones are apart."""
    bends = np.empty((len(bones), len(pairs)), np.float32)
    for frame in range(len(bones)):
        for pair in range(len(pairs)):
            squares = np.float32(0)
            for axis in range(3):
                squares += (bones[frame, pairs[pair, 0], axis] - bones[frame, pairs[pair, 1], axis]) ** 2
            bends[frame, pair] = math.sqrt(squares)
    return bends


def hand_summary(track: Track, mirrored: bool) -> Floats | None:
    """`hand_path` as one frame: each value's mean, spread, trend and mean change.

    Unlike DTW, it is not misled by how often a movement is repeated, or by where the clip was cut.
    """
    frames = cached(track, (hand_path, mirrored), lambda: hand_path(track, mirrored))
    if frames is None:
        return None
    mean, steps = _MEAN @ frames, np.abs(frames[3:-2] - frames[2:-3])
    spread, change = np.sqrt(_MEAN @ (frames - mean) ** 2), steps.sum(axis=0) / len(steps)
    return np.concatenate([mean, spread, _TREND @ frames, change])[None]


def hands_in_order(track: Track, mirrored: bool) -> tuple[Times, list[Floats]] | None:
    """The acting hand, or of two the right one and then the left."""
    if (acting := acting_hands(track)) is None:
        return None
    hands = [hand * MIRROR if mirrored else hand for hand in (acting.dominant, acting.other) if hand is not None]
    return acting.t, hands if acting.left_handed == mirrored else hands[::-1]


def is_left_handed(track: Track) -> bool:
    acting = acting_hands(track)
    return acting is not None and acting.left_handed


def _saturated(offsets: Floats) -> Floats:
    return np.asarray(offsets / np.sqrt(1 + (length(offsets)[:, None] / PARAMS.reach_palms) ** 2))


def headings(path: Floats, weight: float) -> Floats:
    return with_headings(np.ascontiguousarray(path), _X_AND_Y, PARAMS.heading_knee_palms, weight)[:, 2:]
