"""A distance between frames, learned from the enrolled examples.

Where two examples of one gesture differ, people differ, and that should count for less. This is within-class
covariance normalisation, followed by principal components, which put what matters most into the first values.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gestured.pipelines.matching.dtw import aligned_differences
from gestured.pipelines.matching.parameters import INDEX as PARAMS
from gestured.sensors.frames import Floats
from gestured.sensors.kernel import kernel


@dataclass(frozen=True)
class Learning:
    """shrinkage: how far the distance stays the plain one.

    contrast: from 0 to 1, evens out how far frames are from the average one, so that bland examples do not attract
    every query. values: how many are kept, once the examples have enough frames to show which can go.
    is_centred: the average frame is that of the examples, and else zero.
    """

    shrinkage: float = 1.0
    contrast: float = 0.5
    values: int = 64
    is_centred: bool = True


class Metric:
    """sequences: (examples, frames, values). pairs: those of the same gesture."""

    def __init__(self, sequences: Floats, pairs: Sequence[tuple[int, int]], window: int, learning: Learning) -> None:
        count, frames, size = sequences.shape
        stride = count * frames // PARAMS.max_sample_frames + 1
        sample = sequences[::stride].reshape(-1, size)
        self._contrast = learning.contrast
        self._mean = sample.mean(axis=0) * np.float32(
            learning.is_centred * count / (count + 1)
        )  # a lone one must not vanish
        self._map: Callable[[Floats], Floats] = lambda rows: rows
        reduces = len(sample) >= PARAMS.frames_per_value * learning.values
        if not pairs and not reduces:
            return
        differences = [aligned_differences(sequences[a], sequences[b], window, 0.0) for a, b in pairs[::stride]]
        spreads, axes = _principal(np.concatenate([sample[:0], *differences]))
        spreads *= size / (spreads.sum() + 1e-9) * len(pairs) / (len(pairs) + PARAMS.prior_pairs)
        shrunk = axes * ((1 + spreads / learning.shrinkage) ** -0.5 - 1)
        matrix = np.eye(size) + shrunk @ axes.T
        whitened = (sample - self._mean) @ matrix.astype(np.float32)
        scale = np.linalg.norm(sample - self._mean) / (np.linalg.norm(whitened) + 1e-9)
        if not reduces and 2 * len(spreads) < size:
            # Few examples give few axes, and two thin products cost less than one with the square matrix.
            self._map = lambda rows: (rows + rows @ shrunk @ axes.T) * scale
            return
        matrix *= scale
        if reduces:
            matrix = matrix @ _principal(whitened)[1][:, : learning.values]
        single = matrix.astype(np.float32)
        self._map = lambda rows: rows @ single

    def __call__(self, sequences: Floats) -> Floats:
        mapped = np.ascontiguousarray(self._map((sequences - self._mean).reshape(-1, len(self._mean))), np.float32)
        if self._contrast:
            _even_out(mapped, self._contrast, PARAMS.min_contrast_length)
        return mapped.reshape(*sequences.shape[:-1], -1)


@kernel("void(f4[:, ::1], f4, f4)")
def _even_out(rows: Floats, contrast: float, min_length: float) -> None:
    """Divides each row by its length to the power of `contrast`."""
    for row in range(len(rows)):
        squares = np.float32(0)
        for v in range(rows.shape[1]):
            squares += rows[row, v] ** 2
        factor = (np.sqrt(squares) + min_length) ** -contrast
        for v in range(rows.shape[1]):
            rows[row, v] *= factor


def _principal(rows: Floats) -> tuple[Floats, Floats]:
    """The scatter along each principal axis, the largest first, and those axes as columns."""
    _, lengths, axes = np.linalg.svd(rows if len(rows) < rows.shape[1] else rows.T @ rows, full_matrices=False)
    return lengths**2 if len(rows) < rows.shape[1] else lengths, axes.T
