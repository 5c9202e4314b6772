"""Makes autoencoders.npz: `python -m gestured.models.weights.train_autoencoders FOLDER_OF_TRACKS`.

The shipped weights come from generated hands and from the 450 tracks of German signs in Tachionstrahl's
SignLanguageRecognition (Apache-2.0).
"""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np

from gestured.models.weights.autoencoders import (
    ENCODER_LAYERS,
    GROUP_VALUES,
    GROUPS,
    WEIGHTS,
    Layer,
    activations,
    decomposed,
)
from gestured.sensors.frames import Floats
from gestured.sensors.hand_geometry import palm_size
from gestured.sensors.sides import MIRROR
from gestured.sensors.simulation.hand import shaped, turned
from gestured.sensors.track import read_track

_SIZES = GROUP_VALUES, 12, 6, 1, 6, 12, GROUP_VALUES
_GENERATED, _BATCH, _LEARNING_RATE = 20_000, 256, 0.01


def pretrained(recorded: Floats, steps: int = 4000) -> dict[str, Floats]:
    """recorded: (N, 21, 3) hands. The same hands give the same weights."""
    random = np.random.default_rng(0)
    pointing, facing = (random.normal(way, 0.7, (_GENERATED, 3)) for way in ((0, -1, 0), (0, 0, -1)))
    hands = np.concatenate([recorded, turned(shaped(random.beta(0.6, 0.6, (_GENERATED, 7))), pointing, facing)])
    groups = decomposed(np.concatenate([hands, hands * MIRROR]))
    mean, spread = groups.mean(axis=1, keepdims=True), np.sqrt(groups.var(axis=1, keepdims=True).mean(2, keepdims=True))
    groups = (groups - mean) / spread
    layers: list[Layer] = [
        (random.normal(0, inputs**-0.5, (GROUPS, inputs, outputs)).astype("f"), np.zeros((GROUPS, 1, outputs), "f"))
        for inputs, outputs in pairwise(_SIZES)
    ]
    parameters = [array for layer in layers for array in layer]
    moments = [np.zeros((2, *array.shape), "f") for array in parameters]
    for step in range(1, steps + 1):  # Adam
        gradients = _gradients(layers, groups[:, random.integers(groups.shape[1], size=_BATCH)])
        rate = _LEARNING_RATE * (1 - step / steps) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        for array, gradient, (first, second) in zip(parameters, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.001 * (gradient**2 - second)
            array -= rate * first / (np.sqrt(second) + 1e-8)
    # The state threshold is in standard deviations of a code.
    codes = activations(layers[:ENCODER_LAYERS], groups)[-1]
    weights, biases = layers[ENCODER_LAYERS - 1]
    biases -= codes.mean(axis=1, keepdims=True)
    for array in (weights, biases):
        array /= codes.std(axis=1, keepdims=True)
    stored = {"mean": mean, "spread": spread}
    for number, (weights, biases) in enumerate(layers[:ENCODER_LAYERS]):
        stored |= {f"weights{number}": weights, f"biases{number}": biases}
    return stored


def _gradients(layers: list[Layer], batch: Floats) -> list[Floats]:
    """Of the squared error of the reconstruction, for each layer's weights and biases."""
    values = activations(layers, batch)
    error, gradients = (values[-1] - batch) / batch.shape[1], []
    for number in reversed(range(len(layers))):
        gradients += [error.sum(axis=1, keepdims=True), values[number].transpose(0, 2, 1) @ error]
        error = error @ layers[number][0].transpose(0, 2, 1)
        if number % ENCODER_LAYERS:
            error *= 1 - values[number] ** 2
    return gradients[::-1]


def main(folder: Path) -> None:
    tracks = (read_track(path).hands for path in sorted(folder.glob("*.npz")))
    hands = np.concatenate([hands.reshape(-1, 21, 3) for hands in tracks if hands is not None])
    usable = (palm_size(hands) > 0) & np.isfinite(hands).all(axis=(1, 2))
    np.savez(WEIGHTS, allow_pickle=False, **pretrained(hands[usable]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
