"""Dynamic time warping: the one core that every pipeline matches with."""

import numpy as np

from gestured.pipelines.kernel import kernel
from gestured.sensors.frames import Floats, Indices

# The rows of a streaming matcher's state, which has a column for each template frame.
TOTAL, WEIGHT, AGE, RECENT = range(4)
_MAX_STEP = 3  # template frames to one tick: up to triple speed
_MAX_SLOWNESS = 2.6  # ticks to one template frame, over a whole path


@kernel("f4(f4[:, ::1], f4[:, ::1], i8, f4, f4, b1)")
def warp_cost(a: Floats, b: Floats, window: int, diagonal: float, penalty: float, city_block: bool) -> float:
    """The cheapest alignment of two whole sequences, (frames, values) each.

        D[i, j] = min(D[i-1, j-1] + diagonal * c, D[i-1, j] + c + penalty, D[i, j-1] + c + penalty)

    c is the Euclidean or city-block distance of a[i] from b[j], and |i - j| is at most `window`, or the difference
    of the lengths if that is more. With `diagonal` 2, every path weighs len(a) + len(b) costs.
    """
    window = max(window, abs(len(a) - len(b)))
    row = np.full(len(b) + 1, np.inf, np.float32)
    row[0] = 0
    for i in range(len(a)):
        first = max(0, i - window)
        corner, row[first] = row[first], np.inf
        for j in range(first, min(len(b), i + window + 1)):
            cost = np.float32(0)
            if city_block:
                for v in range(a.shape[1]):
                    cost += abs(a[i, v] - b[j, v])
            else:
                for v in range(a.shape[1]):
                    cost += (a[i, v] - b[j, v]) ** 2
                cost = np.sqrt(cost)
            best = min(corner + diagonal * cost, min(row[j], row[j + 1]) + cost + penalty)
            corner, row[j + 1] = row[j + 1], best
    return row[len(b)]  # type: ignore[no-any-return]


def new_paths(frames: int) -> Floats:
    paths = np.ones((4, frames), np.float32)
    paths[TOTAL] = np.inf
    return paths


@kernel("f4[::1](f4[:, ::1], f4[:, ::1], i8[::1], f4[:, ::1], f4[::1], f4)")
def advance(paths: Floats, frames: Floats, bounds: Indices, weights: Floats, tick: Floats, penalty: float) -> Floats:
    """Extend subsequence DTW by one tick, for all templates. Returns the mean cost of each one's complete path.

    Template k is frames[bounds[k]:bounds[k+1]], already multiplied by weights[k]. A path may start at any tick.
    With each tick it stays on its frame or moves on by up to _MAX_STEP, paying for every frame that it passes and
    `penalty` for each step off the diagonal. Each frame keeps the path with the lowest mean: TOTAL / WEIGHT. AGE is
    its length in ticks, and RECENT what its last few ticks cost.
    """
    complete = np.empty(len(weights), np.float32)
    costs, seen = np.empty(len(frames), np.float32), np.empty(len(tick), np.float32)
    for k in range(len(weights)):
        first, end = bounds[k], bounds[k + 1]
        for v in range(len(tick)):
            seen[v] = tick[v] * weights[k, v]
        for i in range(first, end):
            squares = np.float32(0)
            for v in range(len(tick)):
                squares += (frames[i, v] - seen[v]) ** 2
            costs[i] = np.sqrt(squares)
        for i in range(end - 1, first - 1, -1):
            total, weight = paths[TOTAL, i] + costs[i] + penalty, paths[WEIGHT, i] + 1
            age, recent = paths[AGE, i], paths[RECENT, i]
            if i == first or age > _MAX_SLOWNESS * (i - first + 3):
                total = np.inf
            passed = costs[i] - penalty
            for step in range(1, min(_MAX_STEP, i - first + 1) + 1):
                passed += costs[i - step + 1] + penalty
                source = i - step
                fresh = source < first
                new_total = passed + (0 if fresh else paths[TOTAL, source])
                new_weight = step + 1 + (0 if fresh else paths[WEIGHT, source])
                if new_total * weight < total * new_weight:
                    total, weight = new_total, new_weight
                    age, recent = (0, costs[i]) if fresh else (paths[AGE, source], paths[RECENT, source])
            paths[TOTAL, i], paths[WEIGHT, i] = total, weight
            paths[AGE, i], paths[RECENT, i] = age + 1, 0.6 * recent + 0.4 * costs[i]
        complete[k] = paths[TOTAL, end - 1] / paths[WEIGHT, end - 1]
    return complete
