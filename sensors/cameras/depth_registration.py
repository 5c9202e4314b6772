"""Moving an Azure Kinect's depth into its colour camera's view. The SDK's own way needs a display."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gestured.sensors.frames import Floats, Intrinsics
from gestured.sensors.kernel import kernel

_WIDTH = 640  # of the result: about as fine as the depth camera sees
_MAX_SAMPLES_ACROSS = 512
_RADIUS_SAMPLES = 0.8  # half the width that one sample covers, and a little more so that no seams open
_DEPTH, _COLOR = 0, 1
_MAX_SLOPE = 1.6  # further from the axis the lens model folds back


def intrinsics(calibration: Any, of_color: bool) -> Intrinsics:
    (fx, _, cx), (_, fy, cy), _ = calibration.get_camera_matrix(_COLOR if of_color else _DEPTH).tolist()
    return Intrinsics(fx, fy, cx, cy)


class Registration:
    def __init__(self, calibration: Any, depth_shape: tuple[int, ...], color_shape: tuple[int, ...]) -> None:
        self._stride = math.ceil(depth_shape[1] / _MAX_SAMPLES_ACROSS)
        rays = np.full((depth_shape[0] // self._stride, depth_shape[1] // self._stride, 3), np.nan)
        for row, column in np.ndindex(rays.shape[:2]):
            with suppress(ValueError):  # outside the lens model
                rays[row, column] = calibration.convert_2d_to_3d((column * self._stride, row * self._stride), 1, _DEPTH)
        origin = np.array(calibration.depth_to_color_3d((0, 0, 0)))
        turn = (np.array([calibration.depth_to_color_3d(tuple(axis)) for axis in 1000 * np.eye(3)]) - origin) / 1000
        self._rays, self._origin = (rays @ turn).astype(np.float32), origin.astype(np.float32)
        camera = intrinsics(calibration, of_color=True).scaled(_WIDTH / color_shape[1])
        self._lens = np.array([*vars(camera).values(), *calibration.get_distortion_coefficients(_COLOR)], np.float32)
        self._shape = round(color_shape[0] * _WIDTH / color_shape[1]), _WIDTH
        self._radius = _RADIUS_SAMPLES * camera.fx * self._stride / intrinsics(calibration, of_color=False).fx

    def __call__(self, depth_mm: NDArray[np.uint16]) -> NDArray[np.uint16]:
        result = np.zeros(self._shape, np.uint16)
        _project(depth_mm[:: self._stride, :: self._stride], self._rays, self._origin, self._lens, self._radius, result)
        return result


@kernel("void(Array(u2, 2, 'A', readonly=True), f4[:, :, ::1], f4[::1], f4[::1], f4, u2[:, ::1])")
def _project(
    depth_mm: NDArray[np.uint16], rays: Floats, origin: Floats, lens: Floats, radius: float, result: NDArray[np.uint16]
) -> None:
    """Through OpenCV's rational lens model. Where several points fall on a pixel, the nearest hides the others."""
    fx, fy, cx, cy, k1, k2, p1, p2, k3, k4, k5, k6 = lens
    for row, column in np.ndindex(rays.shape[:2]):
        reading = np.float32(depth_mm[row, column])
        z = rays[row, column, 2] * reading + origin[2]
        x, y = (rays[row, column, 0] * reading + origin[0]) / z, (rays[row, column, 1] * reading + origin[1]) / z
        r2 = x * x + y * y
        if reading > 0 and z >= 1 and r2 < _MAX_SLOPE**2:
            radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
            u = fx * (x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)) + cx
            v = fy * (y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)) + cy
            for to_row in range(max(int(v - radius + 1), 0), min(int(v + radius + 1), result.shape[0])):
                for to_column in range(max(int(u - radius + 1), 0), min(int(u + radius + 1), result.shape[1])):
                    if result[to_row, to_column] == 0 or z < result[to_row, to_column]:
                        result[to_row, to_column] = z + 0.5
