"""Quantiles of short arrays, for which `np.quantile` and `np.median` take ten times as long."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def quantile(values: NDArray[np.floating], share: float) -> Any:
    """As `np.quantile` along the first axis, for values without NaN."""
    ordered, at = np.sort(values, axis=0), share * (len(values) - 1)
    below, above = ordered[int(at)], ordered[min(int(at) + 1, len(values) - 1)]
    # From the nearer of the two, as NumPy does, so that a comparison with either has the same outcome.
    return below + at % 1 * (above - below) if at % 1 < 0.5 else above - (1 - at % 1) * (above - below)


def median(values: NDArray[np.floating]) -> Any:
    return quantile(values, 0.5)
