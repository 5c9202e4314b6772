"""Fitting the codebooks to descriptors. pipelines/rgbd/training.py generates those, and runs this."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gestured.models.weights.codebooks import Projection
from gestured.sensors.frames import Floats, Indices


@dataclass(frozen=True)
class CodebookParameters:
    axes: int = 32  # principal ones that are kept: quantizing costs in proportion
    words: int = 192
    kmeans_iterations: int = 25
    trees: int = 12
    tree_depth: int = 6  # one example's keypoints cannot fill a deeper tree
    tree_samples: int = 20_000  # a few hundred for each leaf
    split_tries: int = 12  # that a node chooses from
    split_jitter: float = 0.1  # standard deviations from the mean, so that the tree stays balanced


PARAMS = CodebookParameters()


@dataclass(frozen=True)
class TrainingSet:
    """labels: the movement that each descriptor is from. used: the values that count, each with one of `weights`."""

    descriptors: Floats
    labels: Indices
    used: Indices
    weights: NDArray[np.float64]


def trained(sets: Mapping[str, TrainingSet]) -> dict[str, NDArray[Any]]:
    """The arrays of `Codebooks`. The set named `words` gives the visual words, and each other one a forest."""
    random, arrays = np.random.default_rng(0), dict[str, NDArray[Any]]()
    for name, samples in sets.items():
        axes = _axes(samples, random)
        projection = Projection(samples.descriptors.mean(axis=0) @ axes.astype(np.float32), axes.astype(np.float32))
        arrays |= {f"{name}_mean": projection.mean, f"{name}_axes": axes}
        points = projection(samples.descriptors)
        if name == "words":
            cv2.setRNGSeed(0)
            criteria = cv2.TERM_CRITERIA_MAX_ITER, PARAMS.kmeans_iterations, 0
            centres = cv2.kmeans(points, PARAMS.words, None, criteria, 1, cv2.KMEANS_PP_CENTERS)[2]
            arrays["words_centres"] = centres / np.linalg.norm(centres, axis=1, keepdims=True)
        else:
            trees = [_tree(points, samples.labels, random) for _ in range(PARAMS.trees)]
            arrays[f"{name}_pairs"], arrays[f"{name}_thresholds"] = map(np.array, zip(*trees, strict=True))
    return arrays


def _axes(samples: TrainingSet, random: np.random.Generator) -> NDArray[np.float16]:
    """The principal axes, rotated at random: a tree compares single values, so all must be equally informative."""
    weighted = samples.descriptors[:, samples.used] * samples.weights.astype(np.float32)
    principal = np.linalg.eigh(np.cov(weighted, rowvar=False))[1][:, -PARAMS.axes :]
    rotation = np.linalg.qr(random.normal(size=(PARAMS.axes, PARAMS.axes)))[0]
    axes = np.zeros((samples.descriptors.shape[1], PARAMS.axes), np.float16)
    axes[samples.used] = samples.weights[:, None] * principal @ rotation
    return axes


def _tree(points: Floats, labels: Indices, random: np.random.Generator) -> tuple[Indices, Floats]:
    """Each node takes, with equal chance, the split with the most variance or the one with the least entropy."""
    nodes = 2**PARAMS.tree_depth - 1
    pairs, thresholds = np.zeros((nodes, 2), np.int64), np.zeros(nodes, np.float32)
    counts = np.bincount(labels)
    members = [
        random.choice(
            len(points), min(len(points), PARAMS.tree_samples), p=1 / counts[labels] / np.count_nonzero(counts)
        )
    ]
    for node in range(nodes):
        here = members[node] if len(members[node]) else members[0]
        tries = np.array([random.choice(points.shape[1], 2, replace=False) for _ in range(PARAMS.split_tries)])
        differences = points[here][:, tries[:, 0]] - points[here][:, tries[:, 1]]
        limits = differences.mean(axis=0)
        if random.random() < 0.5:
            best = differences.var(axis=0).argmax()
        else:
            limits += random.normal(0, PARAMS.split_jitter, PARAMS.split_tries) * differences.std(axis=0)
            best = np.argmin(
                [_entropy(labels[here][side]) + _entropy(labels[here][~side]) for side in (differences > limits).T]
            )
        pairs[node], thresholds[node] = tries[best], limits[best]
        right = differences[:, best] > limits[best]
        members += [here[~right], here[right]]
    return pairs, thresholds


def _entropy(labels: Indices) -> float:
    """Times their number."""
    counts = np.unique(labels, return_counts=True)[1]
    return float(-(counts * np.log(counts / len(labels))).sum()) if len(labels) else 0.0
