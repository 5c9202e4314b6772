"""From descriptors to discrete codes: visual words for `alstf`, and a forest's leaves for `voting`.

Both are made once, from generated data. So they work before the first enrolment, and never need training again.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gestured.sensors.frames import Floats, Indices
from gestured.sensors.kernel import kernel

WEIGHTS = Path(__file__).with_name("codebooks.npz")
NEAREST_WORDS = 3


@dataclass(frozen=True)
class Projection:
    """To the main axes of descriptors, at unit length. Values that a descriptor does not use have no weight."""

    mean: Floats
    axes: Floats

    def __call__(self, descriptors: Floats) -> Floats:
        projected = descriptors @ self.axes - self.mean
        return np.asarray(projected / (np.linalg.norm(projected, axis=1, keepdims=True) + 1e-6), np.float32)


@dataclass(frozen=True)
class Words:
    projection: Projection
    centres: Floats

    @property
    def size(self) -> int:
        return len(self.centres)

    def __call__(self, descriptors: Floats) -> Indices:
        """(N, NEAREST_WORDS)."""
        distances = -self.projection(descriptors) @ self.centres.T
        return np.argpartition(distances, NEAREST_WORDS, axis=1)[:, :NEAREST_WORDS]


@dataclass(frozen=True)
class Forest:
    """Complete trees, with the children of node n at 2n + 1 and 2n + 2. A node compares two values' difference.

    pairs: (trees, nodes, 2). thresholds: (trees, nodes).
    """

    projection: Projection
    pairs: Indices
    thresholds: Floats

    @property
    def size(self) -> int:
        return self.thresholds.size + len(self.thresholds)

    def __call__(self, descriptors: Floats) -> Indices:
        """(N, trees): leaves, numbered through the whole forest."""
        return _leaves(self.projection(descriptors), self.pairs, self.thresholds)


@kernel("i8[:, ::1](f4[:, ::1], i8[:, :, ::1], f4[:, ::1])")
def _leaves(points: Floats, pairs: Indices, thresholds: Floats) -> Indices:
    trees, nodes = thresholds.shape
    leaves = np.empty((len(points), trees), np.int64)
    for at, tree in np.ndindex(leaves.shape):
        node = 0
        while node < nodes:
            difference = points[at, pairs[tree, node, 0]] - points[at, pairs[tree, node, 1]]
            node = 2 * node + 1 + (difference > thresholds[tree, node])
        leaves[at, tree] = tree * (nodes + 1) + node - nodes
    return leaves


@dataclass(frozen=True)
class Codebooks:
    words: Words
    mfsk: Forest
    sfrf: Forest

    @classmethod
    def of(cls, arrays: Mapping[str, Any]) -> Codebooks:
        def projection(name: str) -> Projection:
            return Projection(arrays[f"{name}_mean"], arrays[f"{name}_axes"].astype(np.float32))

        mfsk, sfrf = (Forest(projection(n), arrays[f"{n}_pairs"], arrays[f"{n}_thresholds"]) for n in ("mfsk", "sfrf"))
        return cls(Words(projection("words"), arrays["words_centres"]), mfsk, sfrf)


@cache
def codebooks() -> Codebooks:
    with np.load(WEIGHTS) as arrays:
        return Codebooks.of(arrays)
