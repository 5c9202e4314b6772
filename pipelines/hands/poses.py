"""The views of `hands` for a held posture. Each has the acting hand's features, and then the other's."""

from collections.abc import Callable

import numpy as np

from gestured.models.weights.autoencoders import encoded, standardised
from gestured.pipelines.hands.hand_model import finger_spans
from gestured.pipelines.hands.key_shapes import squashed_spans, turns
from gestured.pipelines.hands.shapes import hand_shape
from gestured.pipelines.matching.posture_model import PoseView
from gestured.sensors.frames import Floats
from gestured.sensors.simulation.hand import SHAPES, shaped

_UNSEEN = 9.0  # every feature of a hand that is not there: far from those of any that is


def _view(describe: Callable[[Floats], Floats]) -> PoseView:
    """describe: (N, 21, 3) to (N, features)."""
    size = describe(shaped([SHAPES["open"]])).shape[1]

    def features(posture: Floats, landmarks: Floats) -> Floats:
        described = describe(landmarks).ravel()
        return np.where(np.isnan(described), _UNSEEN, described).astype(np.float32)

    def weights(posture_weights: Floats) -> Floats:
        """The mean over the hands that the pose uses."""
        return np.repeat(np.sqrt([0.5, 0.5] if posture_weights[-1] else [1, 0], dtype=np.float32), size)

    return PoseView(features, weights)


BONE_POSES = _view(hand_shape)
KEY_SHAPE_POSES = _view(lambda hands: np.hstack([squashed_spans(finger_spans(hands)), turns(hands)]))
STATE_POSES = _view(lambda hands: encoded(standardised(hands)))
