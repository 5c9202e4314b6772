"""The fast quantiles against NumPy's."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gestured.pipelines.quantiles import quantile


@given(st.integers(0, 10_000), st.integers(1, 60), st.sampled_from([0, 0.02, 0.1, 0.5, 0.7, 0.98, 1]))
def test_a_quantile_is_numpys_to_the_last_bit(seed, count, share):
    values = np.random.default_rng(seed).normal(size=(count, 3)).round(1)
    assert (quantile(values, share) == np.quantile(values, share, axis=0)).all()
