"""A small network that turns a movement into a point, so that two performances of one gesture lie close together."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from gestured.sensors.frames import Floats

FRAMES = 26  # of its input: two convolutions leave five
_LEAST_SQUARED_DISTANCE = 0.02  # keeps the logarithm of a perfect match finite


class Embeddings(NamedTuple):
    """points: (N, size), of unit length. rarities: (N,), high where few movements lie, so that a match says more."""

    points: Any
    rarities: Any

    def take(self, rows: Any) -> Embeddings:
        return Embeddings(self.points[rows], self.rarities[rows])


def weights_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}_embedding.npz")


def forward(weights: Mapping[str, Any], inputs: Any, arrays: ModuleType = np) -> Embeddings:
    """inputs: (N, FRAMES, values). `arrays` is NumPy or PyTorch."""

    def layer(name: str, values: Any) -> Any:
        flat = values.reshape(-1, values.shape[-1]) @ weights[name] + weights[f"{name}_bias"]
        return flat.reshape(*values.shape[:-1], -1)

    def windows(frames: Any) -> Any:
        """Of four frames, at every second one."""
        pairs = frames.reshape(len(frames), frames.shape[1] // 2, -1)
        return arrays.concatenate([pairs[:, :-1], pairs[:, 1:]], axis=2)

    frames = layer("frames", inputs).clip(min=0)
    strokes = layer("strokes", windows(frames)).clip(min=0)
    phases = layer("phases", windows(strokes)).clip(min=0)
    # Means and maxima over time do not mind how often a movement is repeated.
    pooled = [pool(values, 1) for values in (frames, strokes) for pool in (arrays.mean, arrays.amax)]
    summary = layer("summary", arrays.concatenate([phases.reshape(len(inputs), -1), *pooled], axis=1)).clip(min=0)
    outputs = layer("outputs", summary)
    points = outputs[:, 1:]
    return Embeddings(points / (points * points).sum(axis=1, keepdims=True) ** 0.5, outputs[:, 0])


def distances(first: Embeddings, second: Embeddings) -> Any:
    """(len(first), len(second))."""
    return (2 + _LEAST_SQUARED_DISTANCE - 2 * first.points @ second.points.T) ** 0.5


@cache
def stored_weights(name: str) -> dict[str, Floats]:
    with np.load(weights_path(name)) as stored:
        return {key: array.astype(np.float32) for key, array in stored.items()}
