from importlib import import_module
from importlib.util import find_spec

import numpy as np

from gestured.models.weights import autoencoders
from gestured.sensors.simulation.hand import SHAPES, shaped
from tests.processes import need


def follows_each_fingers_curl():
    curls = np.linspace(0, 1, 9)[:, None] * (1, 1, 1, 1, 1, 1, 0)
    steps = np.diff(autoencoders.encoded(autoencoders.standardised(shaped(curls)))[:, :5], axis=0)
    return (np.abs(np.sign(steps).sum(axis=0)) == 8).all()


def test_the_shipped_codes_follow_each_fingers_curl():
    assert follows_each_fingers_curl()


def test_training_is_seeded_and_gives_such_codes(monkeypatch):
    need(find_spec("torch"), "PyTorch: make install-training")
    training = import_module("gestured.models.weights.train_autoencoders")
    first, second = (training.trained(shaped([SHAPES["open"]]), steps=300) for _ in range(2))
    assert all((first[name] == second[name]).all() for name in first)
    monkeypatch.setattr(autoencoders, "_stored", lambda: first)
    assert follows_each_fingers_curl()
