"""Noticing cheaply whether part of a picture has changed, so that costly work can be skipped while it has not.

A picture is compared with a reference, and not with the frame before it. So a slow movement adds up until it counts.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gestured.models.tracking.regions import Region
from gestured.sensors.frames import Depth, Flags, Floats, Picture, depth_units_per_m
from gestured.sensors.kernel import kernel


@dataclass(frozen=True)
class ChangeParameters:
    colour_grid: tuple[int, int] = (40, 40)  # cells: in a hand's region, a finger covers several
    colour_samples: int = 4  # across a cell: the mean of 4 × 4 pixels is as good as that of all, and much cheaper
    colour_levels: float = 9  # of 255: a cell's mean changes by less from a dim webcam's noise
    colour_cells: int = 4  # fewer changed cells may be compression artefacts
    depth_grid: tuple[int, int] = (60, 80)  # cells: every second pixel of a depth crop
    depth_change_m: float = 0.035  # above a Kinect's noise at three metres
    static_correlation: float = 0.995  # of grey levels: the ALSTF paper's τ, above which a frame is static
    depth_patches: int = 2  # of changed depth, where the grey levels have changed too
    depth_patches_alone: int = 10  # where they have not, as with a hand before a shirt of its own colour


PARAMS = ChangeParameters()


class Box(NamedTuple):
    """In pixels. It may reach beyond the picture."""

    left: float
    top: float
    width: float
    height: float


class ChangeDetector:
    """Compares a region of colour pictures with how it looks in this one. A change of exposure does not count."""

    def __init__(self, picture: Picture, region: Region) -> None:
        self._shape = picture.shape
        height, width = picture.shape[:2]
        left, top = (
            min(max(int(at - region.side / 2), 0), limit - 1) for at, limit in ((region.x, width), (region.y, height))
        )
        right, bottom = max(int(region.x + region.side / 2), left + 1), max(int(region.y + region.side / 2), top + 1)
        self._box = Box(left, top, min(right, width) - left, min(bottom, height) - top)
        self._reference = self._sampled(picture)

    def differs(self, picture: Picture) -> bool:
        return int(np.count_nonzero(self._changed_cells(picture))) >= PARAMS.colour_cells

    def changes(self, picture: Picture) -> Floats:
        """(N, 2): the pixels around which something has changed. Empty if that may be only noise."""
        cells = np.argwhere(self._changed_cells(picture))[:, ::-1]
        if len(cells) < PARAMS.colour_cells:
            return np.empty((0, 2), np.float32)
        return np.asarray((cells + 0.5) / PARAMS.colour_grid[::-1] * self._box[2:] + self._box[:2], np.float32)

    def _sampled(self, picture: Picture) -> Floats:
        return _cell_means(picture[..., 1], *self._box, 1.0, *PARAMS.colour_grid, PARAMS.colour_samples)

    def _changed_cells(self, picture: Picture) -> Flags:
        if picture.shape != self._shape:
            return np.ones(PARAMS.colour_grid, bool)
        return _changed_levels(self._sampled(picture), self._reference, PARAMS.colour_levels)


class DepthChangeDetector:
    """Compares each picture with the last that had changed. Depth must change, so that light alone moves nothing."""

    def __init__(self) -> None:
        self._reference: tuple[Floats, Floats] | None = None

    def update(self, color: Picture | None, depth: Depth, box: Box) -> bool:
        """Whether this picture has changed within `box`, which is in the depth's pixels. The first one has."""
        grey = depth if color is None else color[..., 1]
        depths, greys = (
            _cell_means(p, *box, p.shape[1] / depth.shape[1], *PARAMS.depth_grid, 1) for p in (depth, grey)
        )
        if self._reference:
            patches = _changed_patches(depths, self._reference[0], PARAMS.depth_change_m * depth_units_per_m(depth))
            looks_static = _correlation(greys, self._reference[1]) >= PARAMS.static_correlation
            if patches < (PARAMS.depth_patches_alone if looks_static else PARAMS.depth_patches):
                return False
        self._reference = depths, greys
        return True


@kernel(*(f"f4[:, ::1](Array({kind}, 2, 'A', readonly=True), f8, f8, f8, f8, f8, i8, i8, i8)" for kind in ("u1", "u2")))
def _cell_means(
    picture: Depth,
    left: float,
    top: float,
    width: float,
    height: float,
    scale: float,
    rows: int,
    columns: int,
    samples: int,
) -> Floats:
    """The rounded mean of `samples` × `samples` pixels in each cell of a box, after that is scaled. Outside is 0."""
    sums = np.zeros((rows, columns), np.float32)
    xs = ((left + np.arange(columns * samples) * width / (columns * samples) + 1e-9) * scale).astype(np.int64)
    cells = np.flatnonzero((xs >= 0) & (xs < picture.shape[1])).astype(np.uint64)
    pixels, cells = xs[cells].astype(np.uint64), cells // np.uint64(samples)
    for row in range(rows * samples):
        y = int((top + row * height / (rows * samples) + 1e-9) * scale)
        if 0 <= y < picture.shape[0]:
            line, row_sums = picture[y], sums[row // samples]
            for at in range(len(pixels)):
                row_sums[cells[at]] += line[pixels[at]]
    return np.rint(sums / np.float32(samples * samples))


@kernel("b1[:, ::1](f4[:, ::1], f4[:, ::1], f8)")
def _changed_levels(now: Floats, before: Floats, levels: float) -> Flags:
    difference = now - before
    return np.abs(difference - difference.mean()) > levels  # type: ignore[no-any-return]


@kernel("i8(f4[:, ::1], f4[:, ::1], f8)")
def _changed_patches(now: Floats, before: Floats, change: float) -> int:
    """How many squares of four depths have all changed. Noise along an edge changes only a line."""
    changed = (np.abs(now - before) > change) & (now > 0) & (before > 0)
    return int(np.sum(changed[1:, 1:] & changed[:-1, 1:] & changed[1:, :-1] & changed[:-1, :-1]))


@kernel("f8(f4[:, ::1], f4[:, ::1])")
def _correlation(now: Floats, before: Floats) -> float:
    a, b = before - before.mean(), now - now.mean()
    return float(np.sum(a * b) / np.sqrt(np.sum(a * a) * np.sum(b * b) + 1e-9))
