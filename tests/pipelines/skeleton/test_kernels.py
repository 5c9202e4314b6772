"""The kernels that describe a body, where joints are hidden."""

import numpy as np
import pytest

from gestured.pipelines.skeleton.parameters import BODY_PATH
from gestured.pipelines.skeleton.trajectories import _turns, head_and_hands
from gestured.sensors.frames import HEAD, HIP, JOINTS, LEFT, NECK, RIGHT, SHOULDER


def without(*joints):
    body = np.random.default_rng(0).normal(size=(1, len(JOINTS), 3)).astype(np.float32)
    body[:, joints] = np.nan
    return body


def test_without_a_head_and_a_shoulder_the_head_is_above_the_neck():
    body = without(HEAD, LEFT + SHOULDER)
    assert head_and_hands(body)[0] == pytest.approx(body[:, NECK] - (0, BODY_PATH.head_above_shoulders, 0), abs=1e-6)


def test_a_turn_needs_both_shoulders_but_no_hips():
    body = without(LEFT + HIP)
    x, _, z = body[0, LEFT + SHOULDER] - body[0, RIGHT + SHOULDER]
    assert _turns(body) == pytest.approx([np.arctan2(z, x)])
    assert not len(_turns(without(RIGHT + SHOULDER)))
