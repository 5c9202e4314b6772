"""A distance between frames, learned from the enrolled examples.

Where two examples of one gesture differ, people differ, and that should count for less. This is within-class
covariance normalisation, followed by principal components, which put what matters most into the first values.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gestured.pipelines.matching.dtw import aligned_differences
from gestured.pipelines.matching.parameters import INDEX as PARAMS
from gestured.sensors.frames import Floats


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
        stride = count * frames // PARAMS.max_sample_frames + 1
        sample = sequences[::stride].reshape(-1, size)
        self._contrast = learning.contrast
        self._mean = sample.mean(axis=0) * np.float32(count / (count + 1))  # a lone example must not vanish
        self._matrix: Floats | None = None
        reduces = len(sample) >= PARAMS.frames_per_value * learning.values
        if not pairs and not reduces:
            return
        differences = [aligned_differences(sequences[a], sequences[b], window, 0.0) for a, b in pairs[::stride]]
        spreads, axes = _principal(np.concatenate([sample[:0], *differences]))
        spreads *= size / (spreads.sum() + 1e-9) * len(pairs) / (len(pairs) + PARAMS.prior_pairs)
        matrix = np.eye(size) + axes * ((1 + spreads / learning.shrinkage) ** -0.5 - 1) @ axes.T
        whitened = (sample - self._mean) @ matrix.astype(np.float32)
        matrix *= np.linalg.norm(sample - self._mean) / (np.linalg.norm(whitened) + 1e-9)
        if reduces:
            matrix = matrix @ _principal(whitened)[1][:, : learning.values]
        self._matrix = matrix.astype(np.float32)

    def __call__(self, sequences: Floats) -> Floats:
        mapped = (sequences - self._mean).reshape(-1, len(self._mean))
        mapped = mapped if self._matrix is None else mapped @ self._matrix
        lengths = np.linalg.norm(mapped, axis=1, keepdims=True) + np.float32(PARAMS.min_contrast_length)
        mapped /= lengths**self._contrast
        return np.asarray(mapped.reshape(*sequences.shape[:-1], -1), np.float32)


def _principal(rows: Floats) -> tuple[Floats, Floats]:
    """The scatter along each principal axis, the largest first, and those axes as columns."""
    _, lengths, axes = np.linalg.svd(rows if len(rows) < rows.shape[1] else rows.T @ rows, full_matrices=False)
    return lengths**2 if len(rows) < rows.shape[1] else lengths, axes.T
