"""A whole clip's hands, for ranking: their shapes, their paths, and their places to each other."""

from itertools import combinations

import numpy as np

from gestured.pipelines.feature_cache import cached
from gestured.pipelines.hands.acting_hands import acting_hands, at_times
from gestured.pipelines.hands.parameters import HAND_PATH as PARAMS
from gestured.pipelines.matching.postures import with_headings
from gestured.sensors.frames import Floats, Times
from gestured.sensors.hand_geometry import (
    NORMAL,
    PALM,
    PARENTS,
    TIPS,
    WRIST,
    length,
    palm_measures,
    point_distances,
    unit,
)
from gestured.sensors.sides import MIRROR
from gestured.sensors.track import Track

_SPAN_POINTS = np.array(list(combinations([WRIST, *TIPS], 2)))
_PLACEMENT_VALUES = 7  # of the other hand besides its shape: its offset, two headings, and that it is there
_STRETCH = np.array([1, 1, PARAMS.depth_stretch], np.float32)


def hand_path(track: Track, mirrored: bool) -> Floats | None:
    """A sequence of the first hand's shape, path and headings, followed by the other hand's."""
    if not (seen := hands_in_order(track, mirrored)):
        return None
    t, hands = seen
    hand, *others = (at_times(t, hand, np.linspace(t[0], t[-1], PARAMS.frames)) for hand in hands)
    shape, centre = _shape(hand), hand[:, PALM, :2].mean(axis=1)
    features = [
        shape,
        np.gradient(shape[:, -len(_SPAN_POINTS) :], axis=0) * PARAMS.change,
        _saturated(centre - centre.mean(axis=0)) * PARAMS.path,
        headings(centre) * PARAMS.heading,
        headings(hand[:, TIPS[:3], :2].mean(axis=1)) * PARAMS.tips,
    ]
    if not others:
        features.append(np.zeros((PARAMS.frames, shape.shape[1] + _PLACEMENT_VALUES), np.float32))
    for other in others:
        other_centre = other[:, PALM, :2].mean(axis=1)
        features += [
            _shape(other) * PARAMS.other,
            _saturated(other_centre - centre) * PARAMS.apart,
            headings(other_centre) * PARAMS.heading * PARAMS.other**0.5,
            headings(other_centre - centre) * PARAMS.heading * PARAMS.other**0.5,
            np.full((PARAMS.frames, 1), PARAMS.two_handed, np.float32),
        ]
    return np.ascontiguousarray(np.hstack(features), np.float32)


def _shape(hand: Floats) -> Floats:
    hand = hand * _STRETCH
    palms, bones = palm_measures(hand), unit(hand[:, 1:] - hand[:, PARENTS]).reshape(len(hand), 5, 4, 3)
    curls = length(np.diff(bones, axis=2)) - PARAMS.usual_curl
    splays = length(np.diff(bones[:, :, 1], axis=1)) - PARAMS.usual_splay
    spans = point_distances(hand, _SPAN_POINTS) - 1
    groups = bones * PARAMS.bones, curls * PARAMS.bends, splays * PARAMS.bends, palms[:, NORMAL] * PARAMS.facing
    return np.hstack([*(group.reshape(len(hand), -1) for group in groups), spans * PARAMS.spans])


def hand_summary(track: Track, mirrored: bool) -> Floats | None:
    """`hand_path` as one frame: each value's mean, spread, trend and mean change.

    Unlike DTW, it is not misled by how often a movement is repeated, or by where the clip was cut.
    """
    frames = cached(track, (hand_path, mirrored), lambda: hand_path(track, mirrored))
    if frames is None:
        return None
    weights = np.sqrt(np.hanning(len(frames) + 2)[1:-1])  # the ends are the way up and down
    weights /= weights.sum()
    mean = weights @ frames
    spread, trend = np.sqrt(weights @ (frames - mean) ** 2), 2 * weights * np.linspace(-1, 1, len(frames)) @ frames
    change = np.abs(np.diff(frames[2:-2], axis=0)).mean(axis=0)
    return np.concatenate([mean, spread, trend, change], dtype=np.float32)[None]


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


def headings(path: Floats) -> Floats:
    return with_headings(np.ascontiguousarray(path), np.array([0, 2]), PARAMS.heading_knee_palms, 1.0)[:, 2:]
