"""The learned distance between frames."""

import numpy as np
import pytest

from gestured.pipelines.matching.metric import Learning, Metric


@pytest.mark.parametrize("size", [6, 100], ids=["square matrix", "thin products"])
def test_only_directions_in_which_examples_of_a_gesture_differ_shrink(size):
    examples = np.random.default_rng(0).normal(size=(8, 1, size)).astype(np.float32)
    metric = Metric(examples, [(0, 1), (2, 3), (4, 5), (6, 7)], 0, Learning(contrast=0, is_centred=False))
    assert np.linalg.norm(metric(examples)) == pytest.approx(np.linalg.norm(examples), rel=1e-4)
    axes = np.linalg.svd(examples[::2, 0] - examples[1::2, 0])[2]
    gains = np.linalg.norm(metric(axes), axis=1)
    assert metric(axes) == pytest.approx(axes * gains[:, None], abs=1e-5)
    assert gains[4:] == pytest.approx(gains[-1], rel=1e-4)
    assert (gains[:4] < gains[-1]).all()
