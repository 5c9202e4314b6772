"""The kernels that describe hands, against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestured.pipelines.hands.acting_hands import HandLinker, at_times
from gestured.pipelines.hands.key_shapes import _lasting_extremes
from gestured.sensors.simulation.hand import SHAPES, shaped

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(1, 20))
def test_interpolation_is_straight_between_frames_and_flat_beyond_them(seed, count):
    random = np.random.default_rng(seed)
    t, points = random.uniform(0.01, 1, count).cumsum(), random.normal(size=(count, 2)).astype(np.float32)
    wanted = np.sort([*t, *random.uniform(-1, t[-1] + 1, 10)])
    expected = np.column_stack([np.interp(wanted, t, values) for values in points.T])
    assert at_times(t, points, wanted) == pytest.approx(expected, abs=1e-5)


@given(seeds, st.integers(1, 12))
def test_only_extremes_that_last_count(seed, ticks):
    values = np.random.default_rng(seed).normal(size=(12, 3)).astype(np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(values, ticks, axis=0)
    highest, lowest = _lasting_extremes(values, ticks)
    assert (highest == windows.min(axis=-1).max(axis=0)).all()
    assert (lowest == windows.max(axis=-1).min(axis=0)).all()


@pytest.mark.parametrize("unknown", [np.nan, np.inf])
def test_swapped_hands_keep_their_slots_and_one_with_an_unknown_point_is_unseen(unknown):
    hand = shaped([SHAPES["open"]])[0].astype(np.float32)
    pair = np.array([hand, hand + 10 * np.ptp(hand)])
    hands = np.array([pair, pair[::-1], pair[::-1]])
    hands[2, 0, 20, 1] = unknown
    linked = HandLinker()(np.arange(3) / 30, hands)
    np.testing.assert_array_equal(linked, [pair, pair, [hand, hand * np.nan]])
    assert (hands[1] == pair[::-1]).all(), "the input is left alone"
