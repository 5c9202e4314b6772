"""The scripts that make the embedding networks and the calibration."""

from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest

from gestured.models.weights.embeddings import distances, forward, stored_weights
from gestured.pipelines.hands.hand_model import HandModel
from gestured.pipelines.skeleton.body_model import BodyModel
from gestured.pipelines.training.batches import batch
from gestured.pipelines.training.bodies import BodyGenerator
from gestured.pipelines.training.hands import HandGenerator
from gestured.sensors.simulation.hand import SHAPES, shaped
from tests.processes import need

GESTURES = 100


def batches(name, seed):
    generator = BodyGenerator() if name == "body" else HandGenerator(shaped(list(SHAPES.values())))
    return partial(batch, generator, (BodyModel if name == "body" else HandModel).embedder, np.random.default_rng(seed))


def share_ranked_first(name, weights):
    embeddings = forward(weights, batches(name, 1)(GESTURES))
    nearest = distances(embeddings.take(slice(GESTURES)), embeddings.take(slice(GESTURES, 2 * GESTURES))).argmin(axis=0)
    return np.mean(nearest == np.arange(GESTURES))


def with_torch(module):
    need(find_spec("torch"), "PyTorch: make install-training")
    return import_module(module)


@pytest.mark.parametrize("name", ["body", "hand"])
def test_training_is_seeded_and_leads_towards_the_shipped_network(name):
    trained = with_torch("gestured.models.weights.train_embeddings").trained
    first, second = (trained(batches(name, 0), steps=12) for _ in range(2))
    assert all((first[key] == second[key]).all() for key in first)
    assert 0.1 < share_ranked_first(name, first) < share_ranked_first(name, stored_weights(name))


def test_the_calibration_finds_the_view_that_tells_gestures_apart_and_its_threshold():
    fitting, traces = with_torch("benchmarks.calibrate.fitting"), import_module("benchmarks.calibrate.traces")
    random, stretches = np.random.default_rng(0), []
    for truth in ["wave", None] * 200:
        terms = {"a.telling": random.normal(-2 if truth else -1, 0.2), "b.noisy": random.normal(0, 0.5)}
        stretches.append((traces.Stretch(truth, "", {"wave": [(1, "motion", 1.0, [("body", 1.0, terms)])]}), 0.01))
    calibration = fitting.Fit(stretches, {"body.motion": ()}).run().calibrations(0)["body.motion"]
    assert calibration.views["a.telling"].weight > 0.85
    assert (
        calibration.scores({"a.telling": -1.65, "b.noisy": 0})
        < 1
        < calibration.scores({"a.telling": -1.35, "b.noisy": 0})
    )
