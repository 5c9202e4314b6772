"""Spans of postures as the embedding network takes them."""

from dataclasses import dataclass

import numpy as np

from gestured.models.weights.embeddings import FRAMES, Embeddings, forward, stored_weights
from gestured.pipelines.matching.postures import RATE_HZ, PostureLayout
from gestured.sensors.frames import Flags, Floats, Indices
from gestured.sensors.kernel import kernel

# These bring each kind of input to about unit size. The stored weights depend on them.
_PLACE_UNIT, _STEP_UNIT, _SPEED_UNIT, _USUAL_TICKS = 0.3, 2.0, 0.4, 25.0
_MIN_PATH_SIZE = 0.04  # keeps jitter from being enlarged to unit size


@dataclass(frozen=True)
class Embedder:
    """name: of its weights. layout: of the first values of a posture, which are all that it reads."""

    name: str
    layout: PostureLayout

    def __call__(self, postures: Floats, spans: Indices) -> Embeddings:
        """spans: (N, 2), the first and the last tick of each."""
        return forward(stored_weights(self.name), self.inputs(postures, spans))

    def inputs(self, postures: Floats, spans: Indices) -> Floats:
        return _inputs(postures, spans, self.layout.bounds, self.layout.neutral, self.layout.anchored, FRAMES, RATE_HZ)


@kernel("f4[:, :, ::1](f4[:, ::1], i8[:, :], i8[::1], f4[::1], b1[::1], i8, f8)")
def _inputs(
    postures: Floats, spans: Indices, bounds: Indices, neutral: Floats, anchored: Flags, frames: int, rate_hz: float
) -> Floats:
    """For each frame: every value and its step, each part's speed, the span's duration, and the size of its path.

    A path that has no origin is centred, and brought to unit size. Speeds are measured between ticks, so that they
    show a quick shaking which the frames of a long span miss.
    """
    values, parts = len(neutral), len(bounds) - 1
    inputs = np.empty((len(spans), frames, 2 * values + parts + 2), np.float32)
    origins, scales, edges = neutral.copy(), np.ones(values, np.float32), np.empty((frames + 1, values), np.float32)
    for at in range(len(spans)):
        first, out = spans[at, 0], inputs[at]
        ticks = max(spans[at, 1] - first, 1)
        own, variance = postures[first : spans[at, 1] + 1], 0.0
        for free in np.flatnonzero(~anchored):
            origins[free] = own[:, free].mean()
            variance += float(own[:, free].var())
        size = np.sqrt(variance) + _MIN_PATH_SIZE
        scales[~anchored] = _PLACE_UNIT / size
        for edge in range(frames + 1):
            tick = edge * ticks / frames
            before, after = min(int(tick), len(own) - 1), min(int(tick) + 1, len(own) - 1)
            for v in range(values):
                edges[edge, v] = (
                    own[before, v] + (tick - before) * (own[after, v] - own[before, v]) - origins[v]
                ) * scales[v]
        travel = np.zeros((ticks + 1, parts), np.float32)
        for tick in range(1, len(own)):
            for part in range(parts):
                squares = np.float32(0)
                for v in range(bounds[part], bounds[part + 1]):
                    squares += (own[tick, v] - own[tick - 1, v]) ** 2
                travel[tick, part] = travel[tick - 1, part] + np.sqrt(squares)
        for frame in range(frames):
            for v in range(values):
                step = (edges[frame + 1, v] - edges[frame, v]) * np.float32(frames / _STEP_UNIT)
                out[frame, v] = (edges[frame, v] + edges[frame + 1, v]) * np.float32(0.5 / _PLACE_UNIT)
                out[frame, values + v] = np.float32(2) * step / (np.float32(1) + abs(step))
            start = frame * ticks // frames
            end = max(round((frame + 1) * ticks / frames), start + 1)
            for part in range(parts):
                speed = (travel[end, part] - travel[start, part]) * rate_hz / (end - start)
                out[frame, 2 * values + part] = np.sqrt(speed / _SPEED_UNIT)
        out[:, -2], out[:, -1] = np.log(ticks / _USUAL_TICKS), np.log(size / _MIN_PATH_SIZE)
    return inputs
