"""Makes autoencoders.npz.

Run `python -m gestured.models.weights.train_autoencoders FOLDER_OF_TRACKS`. It needs PyTorch.

The shipped weights come from generated hands and from the 450 tracks of German signs in Tachionstrahl's
SignLanguageRecognition (Apache-2.0).
"""

import sys
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch

from gestured.models.weights.autoencoders import ENCODER_LAYERS, GROUP_VALUES, GROUPS, WEIGHTS, decomposed, forward
from gestured.sensors.frames import Floats
from gestured.sensors.hand_geometry import palm_size
from gestured.sensors.sides import MIRROR
from gestured.sensors.simulation.hand import shaped, turned
from gestured.sensors.track import read_track


@dataclass(frozen=True)
class AutoencoderParameters:
    sizes: tuple[int, ...] = (GROUP_VALUES, 12, 6, 1, 6, 12, GROUP_VALUES)  # of the layers, with the code in the middle
    generated_hands: int = 20_000  # about as many as the recorded ones, which lack many shapes
    turn_spread: float = 0.7  # of their directions, around upright and facing the camera
    curl_beta: float = 0.6  # of the distribution of their fingers' curls: mostly straight or folded
    steps: int = 4000
    batch: int = 256
    learning_rate: float = 0.01  # Adam's, falling to 0 by the last step


PARAMS = AutoencoderParameters()


def trained(recorded: Floats, steps: int = PARAMS.steps) -> dict[str, Floats]:
    """recorded: (N, 21, 3) hands. The same hands give the same weights."""
    random = np.random.default_rng(0)
    hands = np.concatenate([recorded, _generated_hands(random)])
    groups = decomposed(np.concatenate([hands, hands * MIRROR]))
    mean, spread = groups.mean(axis=1, keepdims=True), np.sqrt(groups.var(axis=1, keepdims=True).mean(2, keepdims=True))
    groups = (groups - mean) / spread
    encoder = _fitted_layers(groups, steps, random)[:ENCODER_LAYERS]
    # The state threshold is in standard deviations of a code, so the last layer standardises it.
    codes, (weights, biases) = forward(encoder, groups), encoder[-1]
    code_mean, code_spread = codes.mean(axis=1, keepdims=True), codes.std(axis=1, keepdims=True)
    encoder[-1] = weights / code_spread, (biases - code_mean) / code_spread
    stored = {"mean": mean, "spread": spread}
    for number, (weights, biases) in enumerate(encoder):
        stored |= {f"weights{number}": weights, f"biases{number}": biases}
    return stored


def _generated_hands(random: np.random.Generator) -> Floats:
    count = PARAMS.generated_hands
    pointing, facing = (random.normal(way, PARAMS.turn_spread, (count, 3)) for way in ((0, -1, 0), (0, 0, -1)))
    return turned(shaped(random.beta(PARAMS.curl_beta, PARAMS.curl_beta, (count, 7))), pointing, facing)


def _fitted_layers(groups: Floats, steps: int, random: np.random.Generator) -> list[tuple[Floats, Floats]]:
    """All six autoencoders at once, by the squared error of the reconstruction."""
    layers = [
        (
            torch.tensor(random.normal(0, inputs**-0.5, (GROUPS, inputs, outputs)).astype("f"), requires_grad=True),
            torch.zeros(GROUPS, 1, outputs, requires_grad=True),
        )
        for inputs, outputs in pairwise(PARAMS.sizes)
    ]
    optimizer = torch.optim.Adam([tensor for layer in layers for tensor in layer], PARAMS.learning_rate)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda done: 1 - (done + 1) / steps)
    for _ in range(steps):
        batch = torch.tensor(groups[:, random.integers(groups.shape[1], size=PARAMS.batch)])
        optimizer.zero_grad()
        ((forward(layers, batch, torch.tanh) - batch).square().sum() / (2 * PARAMS.batch)).backward()
        optimizer.step()
        schedule.step()
    return [(weights.detach().numpy(), biases.detach().numpy()) for weights, biases in layers]


def recorded_hands(folder: Path) -> Floats:
    """(N, 21, 3): every whole hand in a folder's tracks."""
    tracks = (read_track(path).hands for path in sorted(folder.glob("*.npz")))
    hands = np.concatenate([hands.reshape(-1, 21, 3) for hands in tracks if hands is not None])
    return hands[(palm_size(hands) > 0) & np.isfinite(hands).all(axis=(1, 2))]


if __name__ == "__main__":
    np.savez(WEIGHTS, allow_pickle=False, **trained(recorded_hands(Path(sys.argv[1]))))
