"""Where to describe a crop: the regions that move, and the corners in them that are near and fast."""

from typing import NamedTuple

import cv2
import numpy as np

from gestured.sensors.frames import FAR_LEVEL, Flags, Floats, Indices, Picture
from gestured.sensors.kernel import kernel


class KeypointParameters(NamedTuple):
    """A tuple, and in this file, because the kernels compile its values in."""

    sigmas: tuple[float, ...] = (0.8 * 1.4, 0.8 * 1.4**2, 0.8 * 1.4**3)  # the paper's middle three, halved
    otsu_bins: int = 64  # a motion region has too few pixels for more
    min_speed: float = 0.25  # pixels in 0.1 s: Otsu's method finds something fast even in pure noise
    speed_slack: float = 0.5  # of Otsu's limits: an elbow is slower than its hand, and belongs to the gesture too
    harris_k: float = 0.04  # the usual value
    min_corner_share: float = 0.002  # of the strongest corner: weaker ones are noise
    isotropy: float = (
        0.85  # the ratio of the geometric to the arithmetic mean of the gradients, at which it has adapted
    )
    max_stretch: float = 8.0  # a window that is stretched further lies on an edge
    adaptations: int = 4  # after which a window that has not stretched too far is taken to be a corner's


PARAMS = KeypointParameters()
SIGMAS = PARAMS.sigmas


@kernel("f8(f4[:, :])")
def otsu(values: Floats) -> float:
    """The value that splits them into two classes with the most variance between them."""
    low, high = values.min(), values.max()
    counts, width = np.zeros(PARAMS.otsu_bins), max(float(high - low), 1e-12) / PARAMS.otsu_bins
    for value in values.flat:
        counts[min(int((value - low) / width), PARAMS.otsu_bins - 1)] += 1
    total, moment = counts.sum(), (counts * np.arange(PARAMS.otsu_bins)).sum()
    below = below_moment = best = 0.0
    split = 0
    for edge in range(1, PARAMS.otsu_bins):
        below, below_moment = below + counts[edge - 1], below_moment + counts[edge - 1] * (edge - 1)
        between = (moment * below - below_moment * total) ** 2 / max(below * (total - below), 1e-9)
        if between > best:
            best, split = between, edge
    return float(low + split * width)


@kernel("b1[::1](f4[:, :], f4[:, :])")
def moving_lines(grey_speeds: Floats, depth_speeds: Floats) -> Flags:
    """The rows along which the speed varies in both flows. A shadow shows in one of them only, and so does a hole."""
    variances = np.empty((2, len(grey_speeds)), np.float32)
    for row in range(len(grey_speeds)):
        variances[0, row], variances[1, row] = np.abs(grey_speeds[row]).var(), np.abs(depth_speeds[row]).var()
    grey, depth = variances[0] / (variances[0].max() + 1e-9), variances[1] / (variances[1].max() + 1e-9)
    # Where both variances are 0 the paper's equation is 0/0, and its limit is 1.
    combined = ((depth * np.exp(grey) + grey * np.exp(depth) + 1e-9) / (grey + depth + 1e-9)).astype(np.float32)
    lower = combined[combined < otsu(combined.reshape(1, -1))]
    return combined >= (otsu(lower.reshape(1, -1)) if len(lower) else np.inf)  # type: ignore[no-any-return]


@kernel("i8[:, ::1](b1[::1])")
def _runs(flags: Flags) -> Indices:
    padded = np.zeros(len(flags) + 2, np.int8)
    padded[1:-1] = flags
    return np.flatnonzero(np.diff(padded)).copy().reshape(-1, 2)


@kernel("b1[:, ::1](u1[:, ::1], f4[:, :, ::1], f4[:, :, ::1])")
def near_and_fast(depth: Picture, grey_flow: Floats, depth_flow: Floats) -> Flags:
    """The pixels that pass the depth limit and both speed limits of their motion region."""
    passed = np.zeros(depth.shape, np.bool_)
    rows = _runs(moving_lines(grey_flow[:, :, 0], depth_flow[:, :, 0]))
    for left, right in _runs(moving_lines(grey_flow[:, :, 1].T, depth_flow[:, :, 1].T)):
        for top, bottom in rows:
            levels = depth[top:bottom, left:right].astype(np.float32)
            a, b = grey_flow[top:bottom, left:right], depth_flow[top:bottom, left:right]
            grey_speeds = np.sqrt(a[:, :, 0] ** 2 + a[:, :, 1] ** 2)
            depth_speeds = np.sqrt(b[:, :, 0] ** 2 + b[:, :, 1] ** 2)
            passed[top:bottom, left:right] = (
                (levels <= min(max(otsu(levels), float(levels.min())), FAR_LEVEL - 1))
                & (grey_speeds >= max(otsu(grey_speeds) * PARAMS.speed_slack, PARAMS.min_speed))
                & (depth_speeds >= max(otsu(depth_speeds) * PARAMS.speed_slack, PARAMS.min_speed))
            )
    return passed


def corner_strengths(space: Floats) -> Floats:
    """Harris's measure for each picture of a scale space, (levels, 2, height, width), comparable across levels."""
    return np.array(
        [
            [cv2.cornerHarris(picture, 3, 3, PARAMS.harris_k) * sigma**4 for picture in level]
            for level, sigma in zip(space, SIGMAS, strict=True)
        ]
    )


@kernel("b1(f4[:, ::1], i8, i8, f8)")
def _adapts(picture: Floats, y: int, x: int, sigma: float) -> bool:
    """Harris-Affine: stretch the window until the gradients in it are isotropic. On an edge that never ends."""
    a, b, c, d = 1.0, 0.0, 0.0, 1.0
    for _ in range(PARAMS.adaptations):
        xx = xy = yy = 1e-9
        for v in range(-2, 3):
            for u in range(-2, 3):
                column = min(max(int(x + 0.5 + sigma * (a * u + b * v)), 1), picture.shape[1] - 2)
                row = min(max(int(y + 0.5 + sigma * (c * u + d * v)), 1), picture.shape[0] - 2)
                gx, gy = (
                    picture[row, column + 1] - picture[row, column - 1],
                    picture[row + 1, column] - picture[row - 1, column],
                )
                gu, gv, weight = a * gx + c * gy, b * gx + d * gy, 1 / (3 + u * u + v * v)
                xx, xy, yy = xx + weight * gu * gu, xy + weight * gu * gv, yy + weight * gv * gv
        root = np.sqrt(max(xx * yy - xy * xy, 1e-18))
        if 2 * root > PARAMS.isotropy * (xx + yy):
            return True
        scale = 1 / np.sqrt(root * (xx + yy + 2 * root))  # of the inverse square root with determinant 1
        p, q, r = (yy + root) * scale, -xy * scale, (xx + root) * scale
        a, b, c, d = a * p + b * q, a * q + b * r, c * p + d * q, c * q + d * r
        if a * a + b * b + c * c + d * d > PARAMS.max_stretch + 1 / PARAMS.max_stretch:
            return False
    return True


@kernel("i8[:, ::1](f4[:, :, :, ::1], f4[:, :, :, ::1], b1[:, :], i8)")
def corners(space: Floats, strengths: Floats, allowed: Flags, most: int) -> Indices:
    """(N, 3): level, y and x of the strongest corners, with the same share for each picture of the space."""
    found, count = np.empty((most, 3), np.int64), 0
    rows, columns = np.nonzero(allowed[1:-1, 1:-1])
    values = np.empty(len(rows), np.float32)
    for level, kind in np.ndindex(space.shape[:2]):
        strength = strengths[level, kind]
        for at in range(len(rows)):
            y, x = rows[at] + 1, columns[at] + 1
            around = max(strength[y - 1, x], strength[y + 1, x], strength[y, x - 1], strength[y, x + 1], 0)
            values[at] = strength[y, x] if strength[y, x] > around else 0
        peaks, share = np.flatnonzero(values), most // (space.shape[0] * space.shape[1])
        for at in peaks[np.argsort(-values[peaks])]:
            if share == 0 or values[at] < PARAMS.min_corner_share * values[peaks].max():
                break
            if _adapts(space[level, kind], rows[at] + 1, columns[at] + 1, SIGMAS[level]):
                found[count, 0], found[count, 1], found[count, 2] = level, rows[at] + 1, columns[at] + 1
                count, share = count + 1, share - 1
    return found[:count]
