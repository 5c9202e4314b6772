"""The fast kernels against plain ones."""

from functools import cache
from itertools import product
from math import inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestured.pipelines.matching.dtw import (
    AGE,
    advance,
    best_likenesses,
    frame_costs,
    in_lanes,
    new_paths,
    sketch_totals,
    sketched,
    warp_distance,
    warp_totals,
)

seeds = st.integers(0, 10_000)


def noise(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def plain_dtw(a, b, window, diagonal, penalty, city_block):
    @cache
    def total(i, j):
        if i < 0 or j < 0 or abs(i - j) > max(window, abs(len(a) - len(b))):
            return 0 if i == j else inf
        cost = np.linalg.norm(a[i] - b[j], ord=1 if city_block else 2)
        return min(total(i - 1, j - 1) + diagonal * cost, min(total(i - 1, j), total(i, j - 1)) + cost + penalty)

    return total(len(a) - 1, len(b) - 1)


def test_a_known_answer():
    a, b = np.float32([[0], [1], [2], [3]]), np.float32([[0], [0], [1], [3]])
    assert warp_totals(a, b, np.array([0, 4]), np.array([0]), 4, 1, 0, True) == [1]
    assert warp_totals(a, b, np.array([0, 4]), np.array([0]), 0, 1, 0, True) == [2]
    assert warp_distance(a, a.repeat(2, axis=0), 0, 0) == 0


@given(seeds, st.integers(1, 14), st.integers(1, 14), st.integers(0, 15), st.sampled_from([1, 2]), st.booleans())
def test_whole_sequences_cost_what_the_recurrence_says(seed, rows, columns, window, diagonal, city_block):
    query, frames = noise(seed, rows, 19), noise(seed + 1, 3 + columns, 19)
    settings = window, diagonal, 0.3, city_block
    totals = warp_totals(query, frames, np.array([0, 3, 3 + columns]), np.array([1, 0]), *settings)
    assert totals == pytest.approx([plain_dtw(query, part, *settings) for part in (frames[3:], frames[:3])], rel=1e-5)


@given(seeds, st.integers(1, 9), st.integers(0, 9), st.sampled_from([5, 24, 60]))
def test_sketches_never_cost_more_and_small_frames_lose_nothing(seed, length, window, values):
    queries, templates = noise(seed, 2, length, values), noise(seed + 1, 70, length, values)
    bounds = sketch_totals(sketched(queries), in_lanes(sketched(templates)), window, 0.2)[:70]
    layout = templates.reshape(-1, values), np.arange(71) * length, np.arange(70)
    exact = np.minimum(*(warp_totals(query, *layout, window, 2, 0.2, False) for query in queries))
    assert (bounds <= exact * (1 + 1e-5)).all()
    assert values > 23 or bounds == pytest.approx(exact, rel=1e-5)


def plain_stream(template, ticks, penalty):
    """For each tick, the mean cost of the path that ends on the template's last frame."""
    paths = {}
    for tick in ticks:
        costs, before, paths = np.linalg.norm(template - tick, axis=1), paths | {-1: (0, 0, 0)}, {}
        for i in range(len(template)):
            ways = [
                (
                    total + costs[i] + costs[i - step + 1 : i + 1].sum() + (step - 1) * penalty,
                    weight + step + 1,
                    age + 1,
                )
                for step in (1, 2, 3)
                if i - step in before
                for total, weight, age in [before[i - step]]
            ]
            if i > 0 and i in before and before[i][2] <= 2.6 * (i + 3):
                ways.append((before[i][0] + costs[i] + penalty, before[i][1] + 1, before[i][2] + 1))
            if ways:
                paths[i] = min(ways, key=lambda way: way[0] / way[1])
        total, weight, _ = paths.get(len(template) - 1, (inf, 1, 0))
        yield total / weight


@given(seeds, st.integers(1, 12))
def test_streaming_matches_a_plain_version(seed, length):
    frames, ticks = noise(seed, 4 + length, 6), noise(seed + 1, 40, 6)
    paths, bounds, weights = new_paths(len(frames)), np.array([0, 4, 4 + length]), np.ones((2, 6), np.float32)
    fast = np.array([advance(paths, frame_costs(frames, bounds, weights, tick), bounds, 0.1) for tick in ticks])
    for column, template in enumerate((frames[:4], frames[4:])):
        assert fast[:, column] == pytest.approx(list(plain_stream(template, ticks, 0.1)), rel=1e-4)


def test_streaming_finds_where_a_template_lies():
    template = noise(0, 10, 6)
    stream = np.concatenate([noise(1, 25, 6), template])
    paths, bounds, weights = new_paths(10), np.array([0, 10]), np.ones((1, 6), np.float32)
    costs = [advance(paths, frame_costs(template, bounds, weights, tick), bounds, 0.1)[0] for tick in stream]
    assert (np.argmin(costs), costs[-1], paths[AGE, -1]) == (34, 0, 10)


@given(seeds, st.integers(2, 6))
def test_the_best_likeness_is_that_of_the_best_path_and_never_above_ub_pro(seed, size):
    matrices = np.abs(noise(seed, size, 3, size))

    def along(matrix, steps):
        columns = np.cumsum(steps) - 1
        if columns[0] < 0 or columns[-1] not in (size - 2, size - 1):
            return -inf
        detours = sum(step != 1 for step in steps) + (columns[-1] != size - 1)
        return (matrix[np.arange(size), columns].sum() - 0.1 * detours) / size

    found = best_likenesses(matrices, np.arange(3), 0.1)
    plain = [max(along(matrices[:, k], steps) for steps in product((0, 1, 2), repeat=size)) for k in range(3)]
    assert found == pytest.approx(plain, rel=1e-5)
    assert (found <= matrices.max(axis=2).mean(axis=0) + 1e-6).all()
