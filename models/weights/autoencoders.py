"""A hand as six numbers: how each finger is bent, and how the palm is turned. Each has an autoencoder of its own."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gestured.sensors.frames import Floats
from gestured.sensors.hand_geometry import (
    INDEX_BASE,
    MIDDLE_BASE,
    RING_BASE,
    TIPS,
    WRIST,
    point_directions,
    point_distances,
)

WEIGHTS = Path(__file__).with_name("autoencoders.npz")
GROUPS, GROUP_VALUES = 6, 3
ENCODER_LAYERS = 3  # two hidden ones, and the code
# The thumb's joints from the wrist. For a finger, the ends of each two bones that meet in a joint.
_THUMB_POINTS = [(4, WRIST), (3, WRIST), (2, WRIST)]
_FINGER_POINTS = [pair for tip in TIPS[1:] for pair in ((tip, tip - 2), (tip - 1, tip - 3), (tip - 2, WRIST))]
_BEND_POINTS = np.array(_THUMB_POINTS + _FINGER_POINTS)
_ACROSS_AND_UP = np.array([(RING_BASE, INDEX_BASE), (WRIST, MIDDLE_BASE)])


def decomposed(hands: Floats) -> Floats:
    """(T, 21, 3) to (GROUPS, T, GROUP_VALUES): five fingers' bends, and the palm's turnover, pitch and yaw."""
    groups = np.empty((len(hands), GROUPS, GROUP_VALUES), np.float32)
    groups[:, :-1] = point_distances(hands, _BEND_POINTS).reshape(len(hands), len(TIPS), GROUP_VALUES)
    directions = point_directions(hands, _ACROSS_AND_UP)
    across, up, palm = directions[:, 0], directions[:, 1], groups[:, -1]
    palm[:, 0], palm[:, 1], palm[:, 2] = across[:, 1] * up[:, 0] - across[:, 0] * up[:, 1], up[:, 2], up[:, 0]
    return groups.transpose(1, 0, 2)


def forward(layers: Sequence[tuple[Any, Any]], groups: Any, tanh: Callable[[Any], Any] = np.tanh) -> Any:
    """For NumPy's arrays, or with its `tanh` for PyTorch's. Codes and reconstructions are linear.

    layers: (GROUPS, inputs, outputs) weights, and (GROUPS, 1, outputs) biases.
    """
    for number, (weights, biases) in enumerate(layers, 1):
        groups = groups @ weights + biases
        groups = tanh(groups) if number % ENCODER_LAYERS else groups
    return groups


def standardised(hands: Floats) -> Floats:
    """(T, 21, 3) to (T, GROUPS * GROUP_VALUES), each of about unit spread."""
    groups = (decomposed(hands) - _stored()["mean"]) / _stored()["spread"]
    return np.asarray(groups.transpose(1, 0, 2).reshape(len(hands), -1), np.float32)


def encoded(frames: Floats) -> Floats:
    """What `standardised` gives, to (T, GROUPS) codes of about unit spread."""
    layers = [(_stored()[f"weights{n}"], _stored()[f"biases{n}"]) for n in range(ENCODER_LAYERS)]
    codes = forward(layers, frames.reshape(len(frames), GROUPS, GROUP_VALUES).transpose(1, 0, 2))
    return np.ascontiguousarray(codes[..., 0].T, np.float32)


@cache
def _stored() -> dict[str, Floats]:
    with np.load(WEIGHTS) as arrays:
        return dict(arrays)
