"""Dynamic time warping: the one core that every pipeline matches with."""

import numpy as np

from gestured.sensors.frames import Floats, Indices
from gestured.sensors.kernel import kernel

SKETCH_VALUES, LANES = 24, 64


@kernel("f4[:, ::1](f4[:, ::1], f4[:, ::1], i8, f4, f4, b1)")
def _totals(a: Floats, b: Floats, window: int, diagonal: float, penalty: float, city_block: bool) -> Floats:
    """The cheapest alignments of two sequences' beginnings, (frames, values) each.

        D[i, j] = min(D[i-1, j-1] + diagonal * c, D[i-1, j] + c + penalty, D[i, j-1] + c + penalty)

    c is the Euclidean or city-block distance of a[i-1] from b[j-1], and |i - j| is at most `window`, or the difference
    of the lengths if that is more. With `diagonal` 2, every path weighs len(a) + len(b) costs.
    """
    window = max(window, abs(len(a) - len(b)))
    totals = np.full((len(a) + 1, len(b) + 1), np.inf, np.float32)
    totals[0, 0] = 0
    for i in range(len(a)):
        for j in range(max(0, i - window), min(len(b), i + window + 1)):
            cost = np.float32(0)
            if city_block:
                for v in range(a.shape[1]):
                    cost += abs(a[i, v] - b[j, v])
            else:
                for v in range(a.shape[1]):
                    cost += (a[i, v] - b[j, v]) ** 2
                cost = np.sqrt(cost)
            aside = min(totals[i, j + 1], totals[i + 1, j]) + cost + penalty
            totals[i + 1, j + 1] = min(totals[i, j] + diagonal * cost, aside)
    return totals


@kernel("f4(f4[:, ::1], f4[:, ::1], i8, f4)")
def warp_distance(a: Floats, b: Floats, window: int, penalty: float) -> float:
    """The mean Euclidean distance along the best alignment."""
    return _totals(a, b, window, 2.0, penalty, False)[-1, -1] / (len(a) + len(b))  # type: ignore[no-any-return]


@kernel("f4[::1](f4[:, ::1], f4[:, ::1], i8[::1], i8[::1], i8, f4, f4, b1)")
def warp_totals(
    query: Floats,
    frames: Floats,
    bounds: Indices,
    chosen: Indices,
    window: int,
    diagonal: float,
    penalty: float,
    city_block: bool,
) -> Floats:
    """The best alignment's total with each chosen template. Template k is frames[bounds[k]:bounds[k+1]]."""
    result = np.empty(len(chosen), np.float32)
    for at, k in enumerate(chosen):
        result[at] = _totals(query, frames[bounds[k] : bounds[k + 1]], window, diagonal, penalty, city_block)[-1, -1]
    return result


@kernel("f4[:, ::1](f4[:, ::1], f4[:, ::1], i8, f4)")
def aligned_differences(a: Floats, b: Floats, window: int, penalty: float) -> Floats:
    """a[i] - b[j] along a cheap alignment, found by walking back over the lowest totals."""
    totals = _totals(a, b, window, 2.0, penalty, False)
    differences = np.empty((len(a) + len(b), a.shape[1]), np.float32)
    i, j, count = len(a), len(b), 0
    while i and j:
        for v in range(a.shape[1]):
            differences[count, v] = a[i - 1, v] - b[j - 1, v]
        count += 1
        both, up, left = totals[i - 1, j - 1], totals[i - 1, j], totals[i, j - 1]
        i, j = (i - 1, j - 1) if both <= min(up, left) else (i - 1, j) if up < left else (i, j - 1)
    return differences[:count]


def sketched(sequences: Floats) -> Floats:
    """(…, values) to (…, SKETCH_VALUES): the first values, and the length of all the rest.

    By the triangle inequality, two sketches are never further apart than their frames. So no alignment of sketches
    costs more than the same alignment of the frames, and the best is a lower bound of the best.
    """
    sketches = np.zeros((*sequences.shape[:-1], SKETCH_VALUES), np.float32)
    kept = sequences[..., : SKETCH_VALUES - 1]
    sketches[..., : kept.shape[-1]] = kept
    sketches[..., -1] = np.linalg.norm(sequences[..., SKETCH_VALUES - 1 :], axis=-1)
    return sketches


def in_lanes(sketches: Floats) -> Floats:
    """(templates, frames, values) to (blocks, frames, values, LANES), so that a block is aligned in one go."""
    padded = np.pad(sketches, ((0, -len(sketches) % LANES), (0, 0), (0, 0)))
    return np.ascontiguousarray(padded.reshape(-1, LANES, *sketches.shape[1:]).transpose(0, 2, 3, 1))


@kernel("f4[::1](f4[:, :, ::1], f4[:, :, :, ::1], i8, f4)")
def sketch_totals(queries: Floats, blocks: Floats, window: int, penalty: float) -> Floats:
    """The least that `warp_totals` gives any query, with `diagonal` 2, for sketches of equal length in lanes."""
    count = queries.shape[1]
    result = np.full(len(blocks) * LANES, np.inf, np.float32)
    before, row = np.empty((count + 1, LANES), np.float32), np.empty((count + 1, LANES), np.float32)
    costs = np.empty(LANES, np.float32)
    for block, way in np.ndindex(len(blocks), len(queries)):
        query = queries[way]
        before[:], row[:] = np.inf, np.inf
        before[0] = 0
        for j in range(count):
            values = blocks[block, j].ravel()
            first = max(0, j - window)
            row[first] = np.inf
            for i in range(first, min(count, j + window + 1)):
                for lane in range(LANES):
                    squares = np.float32(0)
                    for v in range(SKETCH_VALUES):
                        squares += (query[i, v] - values[v * LANES + lane]) ** 2
                    costs[lane] = np.sqrt(squares)
                corner, above, left, cell = before[i], before[i + 1], row[i], row[i + 1]
                for lane in range(LANES):
                    cell[lane] = costs[lane] + min(corner[lane] + costs[lane], min(above[lane], left[lane]) + penalty)
            before, row = row, before
        for lane in range(LANES):
            result[block * LANES + lane] = min(result[block * LANES + lane], before[count, lane])
    return result


@kernel("f4[::1](f4[:, :, ::1], i8[::1], f4)")
def best_likenesses(matrices: Floats, chosen: Indices, penalty: float) -> Floats:
    """The mean likeness along the best path through each chosen matrix, from corner to corner.

        D[i, j] = likeness[i, j] + max(D[i-1, j-1], D[i-1, j] - penalty, D[i-1, j-2] - penalty)

    matrices: (query phases, templates, template phases). A path takes exactly one cell from each query phase, so the
    mean of their maxima is an upper bound: UB_Pro.
    """
    rows, _, columns = matrices.shape
    result, totals = np.empty(len(chosen), np.float32), np.empty(columns + 2, np.float32)
    for at, k in enumerate(chosen):
        totals[:] = -np.inf
        totals[1] = 0
        for i in range(rows):
            for j in range(columns + 1, 1, -1):
                totals[j] = matrices[i, k, j - 2] + max(totals[j - 1], max(totals[j], totals[j - 2]) - penalty)
            totals[1] = -np.inf
        result[at] = max(totals[-1], totals[-2] - penalty) / rows
    return result
