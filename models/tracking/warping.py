"""Affine warps in fixed point, which do not depend on OpenCV's release.

`cv2.warpAffine` rounds differently from release to release. The tracker places each crop by the last one's result, so
one grey level can grow into another event, and a recording would no longer replay to the same ones after an upgrade.
"""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from gestured.sensors.kernel import kernel

_POSITION_BITS = 10  # positions are added up in 1/1024 pixels
_FRACTION_BITS = 5  # `cv2.remap` interpolates in 1/32 pixels
_MAX_PIXEL = 32767  # its maps have 16 bits


def warped[Pixel: np.integer](
    picture: NDArray[Pixel], matrix: NDArray[np.floating], shape: tuple[int, int], interpolate: bool = True
) -> NDArray[Pixel]:
    """matrix: (2, 3), from (x, y, 1) in the result to (x, y) in the picture. Outside the picture the result is 0."""
    pixels, fractions = _maps(np.asarray(matrix, np.float64), *shape, _FRACTION_BITS if interpolate else 0)
    if interpolate:
        return cast(NDArray[Pixel], cv2.remap(picture, pixels, fractions, cv2.INTER_LINEAR))
    return cast(NDArray[Pixel], cv2.remap(picture, pixels, None, cv2.INTER_NEAREST))


@kernel("Tuple((i2[:, :, ::1], u2[:, ::1]))(f8[:, :], i8, i8, i8)")
def _maps(
    matrix: NDArray[np.float64], height: int, width: int, fraction_bits: int
) -> tuple[NDArray[np.int16], NDArray[np.uint16]]:
    """As `cv2.remap` takes them: each source position's whole pixels, and the fractions of y and x in one number."""
    pixels, fractions = np.empty((height, width, 2), np.int16), np.empty((height, width), np.uint16)
    unit, shift, mask = 1 << _POSITION_BITS, _POSITION_BITS - fraction_bits, (1 << fraction_bits) - 1
    column_xs = np.rint(matrix[0, 0] * np.arange(width) * unit).astype(np.int64)
    column_ys = np.rint(matrix[1, 0] * np.arange(width) * unit).astype(np.int64)
    half = 1 << (shift - 1)  # so that the shift rounds to the nearest
    for row in range(height):
        row_x = int(np.rint((matrix[0, 1] * row + matrix[0, 2]) * unit)) + half
        row_y = int(np.rint((matrix[1, 1] * row + matrix[1, 2]) * unit)) + half
        for column in range(width):
            x, y = (row_x + column_xs[column]) >> shift, (row_y + column_ys[column]) >> shift
            pixels[row, column, 0] = min(max(x >> fraction_bits, -_MAX_PIXEL), _MAX_PIXEL)
            pixels[row, column, 1] = min(max(y >> fraction_bits, -_MAX_PIXEL), _MAX_PIXEL)
            fractions[row, column] = (y & mask) << fraction_bits | x & mask
    return pixels, fractions
