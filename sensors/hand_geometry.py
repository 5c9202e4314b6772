"""The geometry of hands: 21 points in MediaPipe's order, in any unit."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gestured.sensors.frames import HAND_POINTS, Floats
from gestured.sensors.kernel import kernel

WRIST, INDEX_BASE, MIDDLE_BASE, RING_BASE, LITTLE_BASE = 0, 5, 9, 13, 17
TIPS = [4, 8, 12, 16, 20]
PARENTS = [0, 1, 2, 3, 0, 5, 6, 7, 0, 9, 10, 11, 0, 13, 14, 15, 0, 17, 18, 19]  # of points 1 to 20
PALM = [WRIST, INDEX_BASE, MIDDLE_BASE, LITTLE_BASE]
POINTING, NORMAL, SIZE, RIGHTNESS = slice(0, 3), slice(3, 6), 6, 7  # of `palm_measures`
_SIZE_IN_SPANS = 4.5  # the sum of the palm's five spans, in distances from the wrist to the middle finger
_LEAN_WEIGHT = 0.4  # in RIGHTNESS, beside the bend: it decides for a flat hand, whose fingers bend neither way


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (length(vectors)[..., None] + np.float32(1e-9)))


def length(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...v,...v->...", vectors, vectors)))


def palm_size(hands: Floats) -> Floats:
    """(…, 21, 3) to (…): about the distance from the wrist to the middle finger."""
    return palm_measures(hands)[..., SIZE]


def palm_measures(hands: Floats) -> Floats:
    """(…, 21, 3) to (…, 8).

    POINTING: from the wrist to the middle finger. NORMAL: out of the palm of a right hand, and the back of a left one.
    RIGHTNESS: positive for a right hand, whose fingers bend towards the palm, and which leans to the body's middle.
    """
    return _measures(_stacked(hands)).reshape(*hands.shape[:-2], 8)


def point_distances(hands: Floats, pairs: NDArray[np.int64]) -> Floats:
    """(…, 21, 3) to (…, len(pairs)) palm sizes, between the two points of each pair."""
    return _distances(_stacked(hands), pairs).reshape(*hands.shape[:-2], len(pairs))


def point_directions(hands: Floats, pairs: NDArray[np.int64]) -> Floats:
    """(…, 21, 3) to (…, len(pairs), 3) unit vectors, from the first point of each pair to the second."""
    return _directions(_stacked(hands), pairs).reshape(*hands.shape[:-2], len(pairs), 3)


def mean_point(hands: Floats, points: Sequence[int]) -> Floats:
    """(…, 21, 3) to (…, 3)."""
    return _means(_stacked(hands), np.array(points)).reshape(*hands.shape[:-2], 3)


def _stacked(hands: Floats) -> Floats:
    return np.array(hands, np.float32, order="C").reshape(-1, HAND_POINTS, 3)


@kernel("f4(f4[:, ::1], i8, i8)")
def _gap(hand: Floats, a: int, b: int) -> float:
    return math.sqrt((hand[a, 0] - hand[b, 0]) ** 2 + (hand[a, 1] - hand[b, 1]) ** 2 + (hand[a, 2] - hand[b, 2]) ** 2)


@kernel("f4(f4[:, ::1])")
def _size(hand: Floats) -> float:
    spans = _gap(hand, INDEX_BASE, LITTLE_BASE)
    for base in (INDEX_BASE, MIDDLE_BASE, RING_BASE, LITTLE_BASE):
        spans += _gap(hand, WRIST, base)
    return spans / _SIZE_IN_SPANS


@kernel("f4[:, ::1](f4[:, :, ::1], i8[:, :])")
def _distances(hands: Floats, pairs: NDArray[np.int64]) -> Floats:
    result = np.empty((len(hands), len(pairs)), np.float32)
    for at in range(len(hands)):
        size = _size(hands[at])
        for pair in range(len(pairs)):
            result[at, pair] = _gap(hands[at], pairs[pair, 0], pairs[pair, 1]) / size
    return result


@kernel("f4[:, :, ::1](f4[:, :, ::1], i8[:, :])")
def _directions(hands: Floats, pairs: NDArray[np.int64]) -> Floats:
    result = np.empty((len(hands), len(pairs), 3), np.float32)
    for at in range(len(hands)):
        hand = hands[at]
        for pair in range(len(pairs)):
            start, end = pairs[pair, 0], pairs[pair, 1]
            gap = _gap(hand, start, end) + 1e-9
            for axis in range(3):
                result[at, pair, axis] = (hand[end, axis] - hand[start, axis]) / gap
    return result


@kernel("f4[:, ::1](f4[:, :, ::1], i8[::1])")
def _means(hands: Floats, points: NDArray[np.int64]) -> Floats:
    result = np.empty((len(hands), 3), np.float32)
    for at in range(len(hands)):
        for axis in range(3):
            total = 0.0
            for point in range(len(points)):
                total += hands[at, points[point], axis]
            result[at, axis] = total / len(points)
    return result


@kernel("UniTuple(f4, 3)(f4[:, ::1], i8)")
def _from_wrist(hand: Floats, point: int) -> tuple[float, float, float]:
    return hand[point, 0] - hand[WRIST, 0], hand[point, 1] - hand[WRIST, 1], hand[point, 2] - hand[WRIST, 2]


@kernel("f4[:, ::1](f4[:, :, ::1])")
def _measures(hands: Floats) -> Floats:
    result = np.empty((len(hands), 8), np.float32)
    for at in range(len(hands)):
        hand, out = hands[at], result[at]
        a, b = _from_wrist(hand, INDEX_BASE), _from_wrist(hand, LITTLE_BASE)
        normal = a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
        area = math.sqrt(normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2) + 1e-9
        reach, bend = _gap(hand, WRIST, MIDDLE_BASE) + 1e-9, 0.0
        for axis in range(3):
            out[axis], out[3 + axis] = (hand[MIDDLE_BASE, axis] - hand[WRIST, axis]) / reach, normal[axis] / area
            tips = hand[3, axis]
            for tip in range(4, HAND_POINTS, 4):
                tips += hand[tip, axis]
            palm = (hand[WRIST, axis] + hand[INDEX_BASE, axis] + hand[LITTLE_BASE, axis]) / 3
            bend += (tips / 6 - palm) * out[3 + axis]
        out[SIZE] = _size(hand)
        out[RIGHTNESS] = bend / out[SIZE] + _LEAN_WEIGHT * out[0]
    return result
