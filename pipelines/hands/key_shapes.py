"""A clip's hands as one frame, whatever the timing: how far each finger opens and closes, and how the hand turns."""

import numpy as np

from gestured.pipelines.hands.acting_hands import in_ticks
from gestured.pipelines.hands.hand_model import FINGER_VALUES, finger_spans
from gestured.pipelines.hands.parameters import KEY_SHAPES as PARAMS
from gestured.pipelines.hands.shapes import hands_in_order
from gestured.sensors.frames import Floats
from gestured.sensors.hand_geometry import NORMAL, POINTING, TIPS, palm_measures, unit
from gestured.sensors.track import Track

_FOLDED, _HALFWAY = np.array(PARAMS.folded) / 100, np.array(PARAMS.halfway) / 100


def key_shapes(track: Track, mirrored: bool) -> Floats | None:
    """Of two hands the more open comes first, and a missing one is like a fist."""
    if not (seen := hands_in_order(track, mirrored)):
        return None
    hands = [in_ticks(seen[0], hand) for hand in seen[1]]
    hands.sort(key=lambda hand: -float(np.quantile(_openness(finger_spans(hand)), PARAMS.open_quantile)))
    first = _extremes(hands[0], turn_weight=1.0)
    other = np.zeros(len(first) + 1)
    if hands[1:]:
        other = np.append(PARAMS.other_weight * _extremes(hands[1], PARAMS.other_turn_weight), PARAMS.two_handed)
    return np.concatenate([first, other], dtype=np.float32)[None]


def _openness(spans: Floats) -> Floats:
    return np.asarray(spans[:, :FINGER_VALUES].sum(axis=1))


def _extremes(hand: Floats, turn_weight: float) -> Floats:
    """Each span at its longest, its shortest and its median, and the hand's turn while it is most open."""
    spans, saturation = finger_spans(hand), PARAMS.saturation_palms
    squashed = (_HALFWAY + saturation * np.tanh((spans - _HALFWAY) / saturation) - _FOLDED) * PARAMS.span_weights
    lasting = np.lib.stride_tricks.sliding_window_view(squashed, min(PARAMS.lasting_ticks, len(spans)), axis=0)
    longest, shortest = lasting.min(axis=-1).max(axis=0), lasting.max(axis=-1).min(axis=0)
    shapes = longest, PARAMS.closed_weight * shortest, PARAMS.closed_weight * np.median(squashed, axis=0)
    widest = hand[_openness(spans) >= np.quantile(_openness(spans), PARAMS.widest_quantile)]
    palms, thumb = palm_measures(widest), unit(widest[:, TIPS[0]] - widest[:, TIPS[0] - 2])
    turns = np.hstack(
        [
            PARAMS.pointing_weight * palms[:, POINTING],
            PARAMS.facing_weight * palms[:, NORMAL],
            PARAMS.thumb_weight * thumb,
        ]
    )
    return np.asarray(PARAMS.scale * np.concatenate([*shapes, turn_weight * turns.mean(axis=0)]), np.float32)
