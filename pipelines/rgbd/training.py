"""Trains the codebooks on a simulated performer: `python -m gestured.pipelines.rgbd.training`."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gestured.models.tracking.depth_crop import DepthCropper
from gestured.models.weights.codebooks import WEIGHTS, Projection
from gestured.pipelines.rgbd.descriptors import MFSK, SFRF, VALUES
from gestured.pipelines.rgbd.features import KeypointExtractor
from gestured.sensors.frames import Floats, Indices
from gestured.sensors.simulation.performer import Performer, random_motion
from gestured.sensors.simulation.rendering import rendered

_CLASSES, _PERFORMERS = 24, 6
_AXES, _WORDS, _TREES, _DEPTH = 32, 192, 12, 6
_TRIES = 12  # splits that a node chooses from
# Grey depends on clothes and light, and the flow's gradients are noisy. In the order of the spaces, then of the planes.
_SPACE_WEIGHTS, _PLANE_WEIGHTS = (0.7, 1, 0.35, 0.35), ((0.5, 0.5, 0.5, 1), *[(1, 1, 1, 1)] * 3)
Samples = tuple[Floats, Indices]  # descriptors, and the movement that each is from


def generated(classes: int = _CLASSES, performers: int = _PERFORMERS) -> tuple[Samples, Samples]:
    """Moving and salient keypoints. Each movement is made as often as the others, by people in other clothes."""
    random = np.random.default_rng(0)
    found: tuple[list[Samples], list[Samples]] = [], []
    for label in range(classes):
        moves = random_motion(random, label)
        for seed in range(label * performers, (label + 1) * performers):
            performer = Performer(seed, random.uniform(1.5, 1.95), random.uniform(-15, 15)).rest(0.2)
            track = performer.move(moves, random.uniform(0.5, 1.1)).track(fps=15, noise_m=0.001)
            cropper, extractor = DepthCropper(), KeypointExtractor()
            for frame in map(cropper.observe, rendered(track, seed=seed)):
                if frame.crop:
                    features = extractor.step(frame.t, frame.crop)
                    for samples, keypoints in zip(found, (features.moving, features.salient), strict=True):
                        samples.append((keypoints.descriptors[::3], np.full(len(keypoints.descriptors[::3]), label)))
    moving, salient = ((np.concatenate([d for d, _ in rows]), np.concatenate([c for _, c in rows])) for rows in found)
    return moving, salient


def trained(moving: Samples, salient: Samples) -> dict[str, NDArray[Any]]:
    random, arrays = np.random.default_rng(0), dict[str, NDArray[Any]]()
    for name, used, (descriptors, labels) in (
        ("words", np.arange(VALUES), moving),
        ("mfsk", MFSK, moving),
        ("sfrf", SFRF, salient),
    ):
        axes = _axes(descriptors, used, random)
        projection = Projection(descriptors.mean(axis=0) @ axes.astype(np.float32), axes.astype(np.float32))
        arrays |= {f"{name}_mean": projection.mean, f"{name}_axes": axes}
        points = projection(descriptors)
        if name == "words":
            cv2.setRNGSeed(0)
            centres = cv2.kmeans(points, _WORDS, None, (cv2.TERM_CRITERIA_MAX_ITER, 25, 0), 1, cv2.KMEANS_PP_CENTERS)[2]
            arrays["words_centres"] = centres / np.linalg.norm(centres, axis=1, keepdims=True)
        else:
            trees = [_tree(points, labels, random) for _ in range(_TREES)]
            arrays[f"{name}_pairs"], arrays[f"{name}_thresholds"] = map(np.array, zip(*trees, strict=True))
    return arrays


def _axes(descriptors: Floats, used: Indices, random: np.random.Generator) -> NDArray[np.float16]:
    """The principal axes, turned at random: a tree compares single values, which must then all tell as much."""
    planes = (np.array(_SPACE_WEIGHTS)[:, None] * _PLANE_WEIGHTS).ravel()
    weights = np.append(planes[:8].repeat(128), planes.repeat(32))[used]
    main = np.linalg.eigh(np.cov(descriptors[:, used] * weights.astype(np.float32), rowvar=False))[1][:, -_AXES:]
    axes = np.zeros((VALUES, _AXES), np.float16)
    axes[used] = weights[:, None] * main @ np.linalg.qr(random.normal(size=(_AXES, _AXES)))[0]
    return axes


def _tree(points: Floats, labels: Indices, random: np.random.Generator) -> tuple[Indices, Floats]:
    """Each node takes, with equal chance, the split with the most variance or the one with the least entropy."""
    nodes = 2**_DEPTH - 1
    pairs, thresholds = np.zeros((nodes, 2), np.int64), np.zeros(nodes, np.float32)
    counts = np.bincount(labels)
    members = [random.choice(len(points), min(len(points), 20_000), p=1 / counts[labels] / np.count_nonzero(counts))]
    for node in range(nodes):
        here = members[node] if len(members[node]) else members[0]
        tries = np.array([random.choice(points.shape[1], 2, replace=False) for _ in range(_TRIES)])
        differences = points[here][:, tries[:, 0]] - points[here][:, tries[:, 1]]
        limits = differences.mean(axis=0)
        if random.random() < 0.5:
            best = differences.var(axis=0).argmax()
        else:
            limits += random.normal(0, 0.1, _TRIES) * differences.std(axis=0)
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


if __name__ == "__main__":
    np.savez_compressed(WEIGHTS, allow_pickle=False, **trained(*generated()))
