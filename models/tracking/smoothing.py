"""The one euro filter (Casiez, Roussel and Vogel, 2012): heavy smoothing at rest, and next to none in motion."""

import math

import numpy as np
from numpy.typing import NDArray

from gestured.sensors.frames import Floats

_RESTING_HZ = 1.5
_HZ_A_SPEED = 25.0  # for each `size` a second
_VELOCITY_HZ = 4.0
_MAX_PREDICTION_S = 0.05


class OneEuroFilter:
    """Each of (N, 3) points by itself, so that a moving finger does not make the others jitter."""

    def __init__(self, t: float, points: Floats) -> None:
        self._t, self._raw, self._points, self._velocity = t, points, points, np.zeros_like(points)

    def update(self, t: float, points: Floats, size: float) -> None:
        interval = max(t - self._t, 1e-3)
        self._velocity += _share(interval, _VELOCITY_HZ) * ((points - self._raw) / interval - self._velocity)
        speeds = np.linalg.norm(self._velocity[:, :2], axis=1, keepdims=True) / size
        self._points = self._points + _share(interval, _RESTING_HZ + _HZ_A_SPEED * speeds) * (points - self._points)
        self._t, self._raw = t, points

    def rest(self, t: float) -> None:
        """The picture has not changed, so the last measurement still holds."""
        self._velocity[:] = 0
        self.update(t, self._raw, 1.0)

    def at(self, t: float) -> Floats:
        """Carried on from the last measurement, for a frame in which the network did not run."""
        return np.asarray(self._points + self._velocity * min(t - self._t, _MAX_PREDICTION_S), np.float32)


def _share(interval: float, cutoff_hz: NDArray[np.floating] | float) -> Floats:
    return np.asarray(1 / (1 + 1 / (2 * math.pi * cutoff_hz * interval)), np.float32)
