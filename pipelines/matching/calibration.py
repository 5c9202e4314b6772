"""From what a modality measured to a score that means the same for every gesture: 1 is the threshold.

The logarithm of a score is a weighted sum of the terms, and is proportional to the log odds against a match. The
weights of the distances add up to 1, so a score is itself a distance, as a share of the threshold.
`python -m benchmarks.calibrate` fits calibration.json.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from gestured.pipelines.matching.parameters import FUSION
from gestured.pipelines.protocol import Terms
from gestured.sensors.frames import Floats

CALIBRATION = Path(__file__).with_name("calibration.json")
_LEAST_DISTANCE = 0.02  # keeps the logarithm of a perfect match finite


class ViewWeight(msgspec.Struct, frozen=True):
    """usual: the view's term for a match at the threshold. With it, any of the views can stand in for all."""

    weight: float
    usual: float


class Calibration(msgspec.Struct, frozen=True):
    offset: float
    weights: dict[str, float]
    views: dict[str, ViewWeight]

    def scores(self, terms: Terms, pipeline: str | None = None) -> Floats:
        """By all the views among the terms, or by those of one pipeline."""
        views = {
            name: view for name, view in self.views.items() if name in terms and pipeline in (None, pipeline_of(name))
        }
        scale = sum(view.weight for view in self.views.values()) / sum(view.weight for view in views.values())
        by_views = sum(view.weight * (terms[name] - view.usual) for name, view in views.items())
        return np.asarray(np.exp(self.offset + scale * by_views + weighted_sum(self.weights, terms)))


@cache
def calibrations() -> dict[str, Calibration]:
    """By `modality.kind`."""
    return msgspec.json.decode(CALIBRATION.read_bytes(), type=dict[str, Calibration])


def weighted_sum(weights: Mapping[str, float], terms: Terms) -> Any:
    """A term that was not measured counts as 0."""
    return sum(weight * terms[name] for name, weight in weights.items() if name in terms)


def distance_term(distances: Floats) -> Floats:
    return np.log(distances + np.float32(_LEAST_DISTANCE))


def pipeline_of(view: str) -> str:
    return view.partition(".")[0]


def pipelines_of(terms: Terms) -> list[str]:
    return [*dict.fromkeys(pipeline_of(name) for name in terms if "." in name)]


def fused(scores: Sequence[Floats | float], shares: Sequence[Floats | float]) -> Floats:
    """One score for each template from those of several modalities, which are NaN where one saw nothing.

    It is their weighted mean. The first is that of a modality which saw the gesture.
    Any other may have been fooled, by a blurred hand or by clothes, so its objection is limited.
    """
    total, weight = scores[0] * shares[0], shares[0]
    for own, share in zip(scores[1:], shares[1:], strict=True):
        share = np.where(np.isnan(own), 0, share)
        total, weight = total + share * np.fmin(own, FUSION.worst_score), weight + share
    return np.asarray(total / weight)
