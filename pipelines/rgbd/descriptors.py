"""The 1,536 values that describe a keypoint: extended 3D SMoSIFT, HOG, HOF and MBH.

There are four spaces: gradient, motion, and the gradients of the horizontal and of the vertical flow. Each has a grey
vector (x, y) and a depth vector (z1, z2) at every pixel, and so the four planes xy, xz1, yz2 and z1z2.
"""

import numpy as np
from numpy.typing import NDArray

from gestured.sensors.frames import Floats, Indices
from gestured.sensors.kernel import kernel

PATCH = 16  # the paper's 32 pixels, at half its resolution
_SIFT = np.arange(1024).reshape(2, 4, 128)  # gradient and motion; planes; 4 × 4 cells of 8 directions
_COARSE = 1024 + np.arange(512).reshape(4, 4, 32)  # HOG, HOF, MBHx and MBHy; planes; 2 × 2 cells
VALUES = _SIFT.size + _COARSE.size
# The older descriptors are parts of it: three planes of SMoSIFT with the rest in grey and depth, and appearance alone.
MFSK = np.concatenate([_SIFT[:, :3].ravel(), _COARSE[:, ::3].ravel()])
SFRF = _SIFT[0, ::3].ravel()
FLOORS = (16.0, 1.5, 0.8, 0.8)  # below such a length a plane's histogram is noise, and fades


def per_value(by_plane: NDArray[np.float64]) -> NDArray[np.float64]:
    """(4 spaces, 4 planes) to (VALUES,)."""
    return np.append(by_plane[:2].repeat(_SIFT.shape[-1]), by_plane.repeat(_COARSE.shape[-1]))


@kernel("void(f4[::1], f4[::1], f4[::1], i4[::1])")
def _polar(xs: Floats, ys: Floats, lengths: Floats, directions: NDArray[np.int32]) -> None:
    """Eight directions, centred on the axes and the diagonals. Without a branch, so that it is vectorised."""
    for at in range(len(xs)):
        u = np.float32(0.9238795) * xs[at] - np.float32(0.3826834) * ys[at]
        v = np.float32(0.3826834) * xs[at] + np.float32(0.9238795) * ys[at]
        lengths[at] = np.sqrt(u * u + v * v)
        half, quarter = np.int32(v < 0), np.int32((u < 0) != (v < 0))
        directions[at] = 4 * half + 2 * quarter + (np.int32(abs(v) > abs(u)) ^ quarter)


@kernel("void(f4[::1], f4)")
def _normalise(histogram: Floats, floor: float) -> None:
    """To square roots of shares, so that one strong edge does not drown the rest."""
    total = histogram.sum() + floor * PATCH
    for at in range(len(histogram)):
        histogram[at] = np.sqrt(histogram[at] / total)


@kernel("f4[:, ::1](f4[:, :, :, ::1], f4[:, :, :, ::1], i8[:, ::1], i8)")
def described(space: Floats, flows: Floats, points: Indices, spaces: int) -> Floats:
    """space: (levels, 2, height, width), grey and depth. flows: (2, height, width, 2). points: level, y and x.

    Only the first `spaces` are filled in.
    """
    height, width = space.shape[2:]
    result = np.zeros((len(points), VALUES), np.float32)
    vectors = np.empty((4, 4, PATCH * PATCH), np.float32)
    lengths, directions = np.empty(PATCH * PATCH, np.float32), np.empty(PATCH * PATCH, np.int32)
    cells = np.array([8 * (at // PATCH * 4 // PATCH * 4 + at % PATCH * 4 // PATCH) for at in range(PATCH * PATCH)])
    histogram = np.empty(128, np.float32)
    for point in range(len(points)):
        level, out = points[point, 0], result[point]
        for kind in range(2):
            picture, flow = space[level, kind], flows[kind]
            for row in range(PATCH):
                y = min(max(points[point, 1] + row - PATCH // 2, 0), height - 2)
                for column in range(PATCH):
                    x, at = min(max(points[point, 2] + column - PATCH // 2, 0), width - 2), row * PATCH + column
                    vectors[0, 2 * kind, at] = picture[y, x + 1] - picture[y, x]
                    vectors[0, 2 * kind + 1, at] = picture[y + 1, x] - picture[y, x]
                    for axis in range(2 if spaces > 1 else 0):
                        vectors[1, 2 * kind + axis, at] = flow[y, x, axis]
                        vectors[2 + axis, 2 * kind, at] = flow[y, x + 1, axis] - flow[y, x, axis]
                        vectors[2 + axis, 2 * kind + 1, at] = flow[y + 1, x, axis] - flow[y, x, axis]
        for group in range(spaces):
            for plane, (first, second) in enumerate(((0, 1), (0, 2), (1, 3), (2, 3))):
                _polar(vectors[group, first], vectors[group, second], lengths, directions)
                histogram[:] = 0
                for at in range(PATCH * PATCH):
                    histogram[np.uint64(cells[at] + directions[at])] += lengths[at]
                coarse = out[1024 + 32 * (4 * group + plane) :][:32]
                for at in range(128):
                    coarse[at // 64 * 16 + at // 16 % 2 * 8 + at % 8] += histogram[at]
                _normalise(coarse, FLOORS[group])
                if group < 2:
                    _normalise(histogram, FLOORS[group])
                    for at in range(128):
                        out[128 * (4 * group + plane) + at] = histogram[at]
    return result
