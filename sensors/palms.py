"""The geometry of hands: 21 points in MediaPipe's order, in any unit."""

import numpy as np

from gestured.sensors.frames import Floats

WRIST, INDEX_BASE, MIDDLE_BASE, RING_BASE, LITTLE_BASE = 0, 5, 9, 13, 17
TIPS = [4, 8, 12, 16, 20]
PARENTS = [0, 1, 2, 3, 0, 5, 6, 7, 0, 9, 10, 11, 0, 13, 14, 15, 0, 17, 18, 19]  # of points 1 to 20
PALM = [WRIST, INDEX_BASE, MIDDLE_BASE, LITTLE_BASE]
MIRROR = np.array([-1, 1, 1], np.float32)


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (length(vectors)[..., None] + np.float32(1e-9)))


def length(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...v,...v->...", vectors, vectors)))


def palm_size(hands: Floats) -> Floats:
    """(…, 21, 3) to (…): about the distance from the wrist to the middle finger."""
    spans = (
        hands[..., [INDEX_BASE, MIDDLE_BASE, RING_BASE, LITTLE_BASE, LITTLE_BASE], :]
        - hands[..., [0, 0, 0, 0, INDEX_BASE], :]
    )
    return np.asarray(length(spans).sum(axis=-1) / np.float32(4.5))


def palm_normal(hands: Floats) -> Floats:
    """Out of the palm of a right hand, and out of the back of a left one."""
    a, b = hands[..., INDEX_BASE, :] - hands[..., WRIST, :], hands[..., LITTLE_BASE, :] - hands[..., WRIST, :]
    return unit(a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]])


def rightness(hands: Floats) -> Floats:
    """Positive for a right hand: its fingers bend towards the palm, and it leans towards the body's middle."""
    bend = hands[..., [3, *TIPS], :].mean(axis=-2) - hands[..., [WRIST, INDEX_BASE, LITTLE_BASE], :].mean(axis=-2)
    lean = unit(hands[..., MIDDLE_BASE, :] - hands[..., WRIST, :])[..., 0]
    return np.asarray((bend * palm_normal(hands)).sum(axis=-1) / palm_size(hands) + 0.4 * lean)
