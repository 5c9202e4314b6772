"""Telling left from right, and mirroring. Sides are the person's own, and arrays hold the left one first."""

import math

import numpy as np

from gestured.sensors.frames import OTHER_SIDE, Floats, Times

MIRROR = np.array([-1, 1, 1], np.float32)
_PLACE_WEIGHT = 0.3  # beside the hands' shapes: hands cross now and then, so their places only settle a doubt


def mirrored_body(body: Floats) -> Floats:
    """(T, len(JOINTS), 3)."""
    return body[:, OTHER_SIDE] * MIRROR


def nearest_arm(hand: Floats, arms: Floats) -> tuple[int, float]:
    """With a body: 0 for the left arm or 1 for the right, and its mean distance, which is NaN if an arm is unseen.

    hand: (points, axes). arms: (2, points, axes), where each arm has those points.
    """
    points = hand.tolist()  # for so few numbers, NumPy takes longer
    left, right = (sum(map(math.dist, arm, points, strict=True)) / len(points) for arm in arms.tolist())
    return int(right < left), math.nan if math.isnan(left + right) else min(left, right)


def are_right_hands(rightness: Times, first_from_second_palms: float | None) -> list[bool]:
    """Without a body. Two hands that are seen together are taken for one person's, so one of them is the right.

    rightness: (2,), each hand's mean RIGHTNESS. first_from_second_palms: how far to the picture's right the first
    hand is from the second, or None if they were never seen together.
    """
    if first_from_second_palms is None:
        return [bool(value >= 0) for value in rightness]
    # A person's right hand is on the picture's left.
    first_is_right = bool(rightness[0] - rightness[1] >= _PLACE_WEIGHT * np.tanh(first_from_second_palms))
    return [first_is_right, not first_is_right]
