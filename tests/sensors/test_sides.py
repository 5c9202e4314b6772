import math

import numpy as np
import pytest

from gestured.sensors.sides import nearest_arm

ARMS = np.array([[(3, 0), (3, 1)], [(-3, 0), (-3, 1)]], np.float32)


def test_a_hand_belongs_to_the_arm_that_is_nearer_on_average():
    assert nearest_arm(np.array([(2, 0), (0, 1)], np.float32), ARMS) == (0, 2)
    assert nearest_arm(np.array([(-3, 0), (-2, 1)], np.float32), ARMS) == (1, 0.5)


@pytest.mark.parametrize("unseen", [0, 1])
def test_the_distance_is_unknown_if_either_arm_is_unseen(unseen):
    arms = ARMS.copy()
    arms[unseen] = np.nan
    assert math.isnan(nearest_arm(ARMS[1 - unseen], arms)[1])
