"""A distance between frames, learned from the enrolled examples.

Where two examples of one gesture differ, people differ, and that should count for less. This is within-class
covariance normalisation, followed by principal components, which put what matters most into the first values.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gestured.pipelines.dtw import aligned_differences
from gestured.sensors.frames import Floats

_PRIOR_PAIRS = 20  # the learned covariance is trusted half at this many pairs
_MAX_SAMPLE_FRAMES = 100_000


@dataclass(frozen=True)
class Learning:
    """shrinkage: how far the distance stays the plain one.

    contrast: from 0 to 1, evens out how far frames are from the average one, so that bland examples do not attract
    every query. values: how many are kept, once the examples have enough frames to show which can go.
    """

    shrinkage: float = 1.0
    contrast: float = 0.5
    values: int = 64


class Metric:
    """sequences: (examples, frames, values). pairs: those of the same gesture."""

    def __init__(self, sequences: Floats, pairs: Sequence[tuple[int, int]], window: int, learning: Learning) -> None:
        count, frames, size = sequences.shape
        stride = count * frames // _MAX_SAMPLE_FRAMES + 1
        sample = sequences[::stride].reshape(-1, size)
        self._contrast = learning.contrast
        self._mean = sample.mean(axis=0) * np.float32(count / (count + 1))  # a lone example must not vanish
        total = _scatter(sample - self._mean) / len(sample) + 1e-9 * np.eye(size)
        differences = [aligned_differences(sequences[a], sequences[b], window, 0.0) for a, b in pairs[::stride]]
        within = _scatter(np.concatenate([sample[:0], *differences]))
        within *= size / (np.trace(within) + 1e-9) * len(pairs) / (len(pairs) + _PRIOR_PAIRS)
        spreads, axes = np.linalg.eigh(within + learning.shrinkage * np.eye(size))
        whitening = axes / np.sqrt(spreads)
        spreads, axes = np.linalg.eigh(whitening.T @ total @ whitening)
        kept = learning.values if len(sample) >= 10 * learning.values else size
        scale = np.sqrt(np.trace(total) / spreads.sum())
        self._matrix = (scale * whitening @ axes[:, ::-1][:, :kept]).astype(np.float32)

    def __call__(self, sequences: Floats) -> Floats:
        mapped = (sequences - self._mean).reshape(-1, len(self._mean)) @ self._matrix
        mapped /= (np.linalg.norm(mapped, axis=1, keepdims=True) + np.float32(0.05)) ** self._contrast
        return np.asarray(mapped.reshape(*sequences.shape[:-1], -1), np.float32)


def _scatter(rows: Floats) -> Floats:
    return rows.T @ rows
