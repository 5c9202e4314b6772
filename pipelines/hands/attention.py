"""One head of residual self-attention over a clip's frames, tuned on the enrolled examples."""

from collections.abc import Sequence

import numpy as np

from gestured.pipelines.hands.parameters import STATES as PARAMS
from gestured.sensors.frames import Floats


class Attention:
    """x + softmax(x Q (x K)ᵀ / √n) x V. V starts at 0, so that untuned it changes nothing.

    Q and K start as the identity: at 0 they would never get a gradient.
    """

    def __init__(self, examples: Sequence[Floats]) -> None:
        size, random = examples[0].shape[1], np.random.default_rng(0)
        self.weights = np.stack([np.eye(size), np.eye(size), np.zeros((size, size))])
        velocity = np.zeros_like(self.weights)
        for _ in range(PARAMS.attention_steps):
            batch = [examples[at] for at in random.permutation(len(examples))[: PARAMS.attention_batch]]
            gradient = np.mean([self.likeness(frames)[1] for frames in batch], axis=0)
            velocity = PARAMS.attention_momentum * velocity + gradient
            self.weights += PARAMS.attention_learning_rate * velocity

    def __call__(self, frames: Floats) -> Floats:
        queries, keys, values = frames @ self.weights.astype(np.float32)  # only tuning needs double precision
        return np.asarray(frames + _shares(queries, keys) @ values, np.float32)

    def likeness(self, frames: Floats) -> tuple[float, Floats]:
        """What tuning raises: the mean cosine between a clip's frames. And its gradient for Q, K and V."""
        queries, keys, values = frames @ self.weights
        shares = _shares(queries, keys)
        attended = frames + shares @ values
        lengths = np.linalg.norm(attended, axis=1, keepdims=True) + 1e-9
        directions = attended / lengths
        mean = directions.mean(axis=0)
        by_output = 2 * (mean - directions * (directions @ mean)[:, None]) / lengths / len(frames)
        by_share = by_output @ values.T
        by_logit = shares * (by_share - (by_share * shares).sum(axis=1, keepdims=True)) / frames.shape[1] ** 0.5
        return float(mean @ mean), frames.T @ np.stack([by_logit @ keys, by_logit.T @ queries, shares.T @ by_output])


def _shares(queries: Floats, keys: Floats) -> Floats:
    """(frames, frames): how much each frame attends to every one."""
    # A column for each query, because NumPy sums and compares whole rows much faster than within each.
    logits = keys @ (queries.T / queries.shape[1] ** 0.5)
    raised = np.exp(logits - logits.max(axis=0))
    return np.asarray(raised / raised.sum(axis=0)).T
