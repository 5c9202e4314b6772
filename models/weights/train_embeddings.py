"""Fits the network of `embeddings.py` to pairs of performances. It needs PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from gestured.models.weights.embeddings import Embeddings, distances, forward
from gestured.sensors.frames import Floats


@dataclass(frozen=True)
class TrainingParameters:
    widths: tuple[int, ...] = (96, 128, 128, 192)  # wider layers gain little, and every proposed span pays for them
    point_values: int = 48
    gestures: int = 192  # in a batch: each is a wrong answer for all the others
    learning_rate: float = 0.003  # at its peak
    warm_up_share: float = 0.1
    weight_decay: float = 0.03
    max_gradient: float = 2.0
    first_log_odds: tuple[float, float] = (8.0, -6.0)  # slope and offset, of the log distance


PARAMS = TrainingParameters()
_PHASES = 5  # what the two convolutions leave of the frames

# From the number of gestures, the network's inputs: a demonstration of each, a performance of each, and then any
# number of movements that are none of them.
Batches = Callable[[int], Floats]


def trained(batch: Batches, steps: int) -> dict[str, Floats]:
    """Each pair's log odds of being one gesture fall with its log distance, and rise with both rarities."""
    weights = _first_weights(batch(PARAMS.gestures).shape[-1])
    log_odds = torch.tensor(PARAMS.first_log_odds, requires_grad=True)
    tensors, count = [*weights.values(), log_odds], PARAMS.gestures
    optimizer = torch.optim.AdamW(tensors, weight_decay=PARAMS.weight_decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, PARAMS.learning_rate, total_steps=steps, pct_start=PARAMS.warm_up_share
    )
    for _ in range(steps):
        embeddings: Embeddings = forward(weights, torch.from_numpy(batch(count)), torch)
        taught, seen = embeddings.take(slice(count)), embeddings.take(slice(count, None))
        odds = log_odds[1] - log_odds[0] * distances(taught, seen).log() + taught.rarities[:, None] + seen.rarities
        loss = torch.nn.functional.binary_cross_entropy_with_logits(odds, torch.eye(*odds.shape), reduction="sum")
        optimizer.zero_grad()
        (loss / count).backward()
        torch.nn.utils.clip_grad_norm_(tensors, PARAMS.max_gradient)
        optimizer.step()
        schedule.step()
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}


def _first_weights(inputs: int) -> dict[str, torch.Tensor]:
    frames, strokes, phases, summary = PARAMS.widths
    shapes = {
        "frames": (inputs, frames),
        "strokes": (4 * frames, strokes),
        "phases": (4 * strokes, phases),
        "summary": (_PHASES * phases + 2 * frames + 2 * strokes, summary),
        "outputs": (summary, 1 + PARAMS.point_values),
    }
    random, weights = np.random.default_rng(0), {}
    for name, (rows, columns) in shapes.items():
        first = random.uniform(-1, 1, (rows, columns)) * rows**-0.5
        weights[name] = torch.tensor(first, dtype=torch.float32, requires_grad=True)
        weights[f"{name}_bias"] = torch.zeros(columns, requires_grad=True)
    return weights
