"""A simulated hand: joint angles of a typical right hand, turned into landmarks."""

import numpy as np
from numpy.typing import ArrayLike

from gestured.sensors.frames import Floats

# How far the thumb and each finger are curled, how far the thumb lies across the palm, and the spread: each 0 to 1.
Shape = tuple[float, float, float, float, float, float, float]
SHAPES: dict[str, Shape] = {
    "slack": (0.25, 0.3, 0.35, 0.4, 0.4, 0.3, 0.3),
    "open": (0, 0, 0, 0, 0, 0, 0.75),
    "fist": (0.65, 0.95, 0.97, 1, 1, 0.55, 0),
    "thumb": (0, 0.95, 1, 1, 1, -0.15, 0),
    "point": (0.7, 0, 1, 1, 1, 0.65, 0.3),
    "victory": (0.55, 0, 0, 1, 1, 0.8, 1),
}

# In metres, for a hand that points up (-y) with its palm towards the camera (-z). Its thumb is then on the right.
_KNUCKLES = np.array([(0.026, -0.085, 0), (0.004, -0.089, 0), (-0.015, -0.083, -0.002), (-0.032, -0.072, -0.006)])
_BONES = np.array([(0.036, 0.022, 0.02), (0.04, 0.025, 0.021), (0.037, 0.024, 0.02), (0.029, 0.019, 0.018)])
_FULL_CURL = np.radians([62, 105, 48])
_RESTING_CURL = np.radians([6, 4, 3])
_CLOSED, _SPREAD = np.radians([-1, 0, 1, 0]), np.radians([17, -3, -13, -30])
_THUMB_BASE, _THUMB_BONES = np.array([0.026, -0.012, -0.012]), np.array([0.035, 0.029, 0.024])
# The directions of the thumb's bones when it is stretched out, lies across the palm, and what curling adds.
_THUMB_OUT = np.array([(0.7, -0.68, -0.2), (0.68, -0.72, -0.12), (0.8, -0.58, -0.1)])
_THUMB_ACROSS = np.array([(0.2, -0.85, -0.45), (-0.35, -0.8, -0.4), (-0.4, -0.8, -0.35)])
_THUMB_CURL = np.array([(0, 0, 0), (-0.45, 0.05, 0), (-1.1, 0.45, 0.15)])


def shaped(shapes: ArrayLike) -> Floats:
    """(…, 7) to (…, 21, 3) metres from the wrist."""
    shapes = np.asarray(shapes, np.float64)
    thumb_curl, across, spread = (shapes[..., at, None, None] for at in (0, 5, 6))
    bent = (_RESTING_CURL + shapes[..., 1:5, None] * _FULL_CURL).cumsum(axis=-1)
    splay = _CLOSED[:, None] + spread * _SPREAD[:, None] * (1 - shapes[..., 1:5, None])
    bones = np.stack([np.cos(bent) * np.sin(splay), -np.cos(bent) * np.cos(splay), -np.sin(bent)], axis=-1)
    fingers = _chain(_KNUCKLES, bones * _BONES[..., None])
    bones = _THUMB_OUT + across * (_THUMB_ACROSS - _THUMB_OUT) + thumb_curl * _THUMB_CURL
    thumb = _chain(_THUMB_BASE, bones / np.linalg.norm(bones, axis=-1, keepdims=True) * _THUMB_BONES[:, None])
    points = [np.zeros_like(thumb[..., :1, :]), thumb, fingers.reshape(*shapes.shape[:-1], 16, 3)]
    return np.concatenate(points, axis=-2, dtype=np.float32)


def turned(hands: Floats, pointing: ArrayLike, facing: ArrayLike) -> Floats:
    """So that the fingers point one way, and the palm faces as nearly another way as it then can. (…, 3) each."""
    up = np.asarray(pointing) / np.linalg.norm(pointing, axis=-1, keepdims=True)
    thumbward = np.cross(up, np.asarray(facing))
    thumbward /= np.linalg.norm(thumbward, axis=-1, keepdims=True)
    return np.asarray(hands @ np.stack([thumbward, -up, np.cross(up, thumbward)], axis=-2), np.float32)


def _chain(bases: ArrayLike, bones: ArrayLike) -> Floats:
    """(…, 3, 3) bones to (…, 4, 3) points."""
    points = np.insert(np.cumsum(bones, axis=-2), 0, 0, axis=-2) + np.asarray(bases)[..., None, :]
    return np.asarray(points, np.float32)
