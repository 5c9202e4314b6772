"""The fast kernels against plain ones."""

from functools import cache
from itertools import product
from math import inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestured.pipelines.matching.dtw import (
    aligned_differences,
    best_likenesses,
    in_lanes,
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


@given(seeds, st.lists(st.integers(1, 3), min_size=1, max_size=10))
def test_a_slowed_and_shifted_copy_is_aligned_frame_for_frame(seed, repeats):
    a = noise(seed, len(repeats), 19)
    differences = aligned_differences(a, a.repeat(repeats, axis=0) - np.float32(0.01), 30, 0)
    assert differences == pytest.approx(np.full((sum(repeats), 19), 0.01), abs=1e-5)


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
