"""The one euro filter (Casiez, Roussel and Vogel, 2012): heavy smoothing at rest, and next to none in motion."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gestured.sensors.frames import Floats


@dataclass(frozen=True)
class SmoothingParameters:
    resting_cutoff_hz: float = 1.5  # removes the networks' jitter from a held pose
    cutoff_hz_per_speed: float = 25.0  # for each region's side a second: a gesture passes with no visible lag
    velocity_cutoff_hz: float = 4.0  # fast enough to notice the start of a movement within two frames
    max_prediction_s: float = 0.05  # the time between two reads of a body; a longer guess overshoots


PARAMS = SmoothingParameters()


class OneEuroFilter:
    """Each of (N, 3) points by itself, so that a moving finger does not make the others jitter."""

    def __init__(self, t: float, points: Floats) -> None:
        self._t, self._raw, self._points, self._velocity = t, points, points, np.zeros_like(points)

    def update(self, t: float, points: Floats, size: float) -> None:
        interval = max(t - self._t, 1e-3)
        velocity = (points - self._raw) / interval
        self._velocity += _share(interval, PARAMS.velocity_cutoff_hz) * (velocity - self._velocity)
        speeds = np.linalg.norm(self._velocity[:, :2], axis=1, keepdims=True) / size
        cutoffs_hz = PARAMS.resting_cutoff_hz + PARAMS.cutoff_hz_per_speed * speeds
        self._points = self._points + _share(interval, cutoffs_hz) * (points - self._points)
        self._t, self._raw = t, points

    def rest(self, t: float) -> None:
        """The picture has not changed, so the last measurement still holds."""
        self._velocity[:] = 0
        self.update(t, self._raw, 1.0)

    def at(self, t: float) -> Floats:
        """Extrapolated from the last measurement, for a frame in which the network did not run."""
        return np.asarray(self._points + self._velocity * min(t - self._t, PARAMS.max_prediction_s), np.float32)


def _share(interval: float, cutoff_hz: NDArray[np.floating] | float) -> Floats:
    return np.asarray(1 / (1 + 1 / (2 * math.pi * cutoff_hz * interval)), np.float32)
