"""A clip's hands as one frame, whatever the timing: how far each finger opens and closes, and how the hand turns."""

import numpy as np

from gestured.pipelines.hands.acting_hands import in_ticks
from gestured.pipelines.hands.hand_model import FINGER_VALUES, finger_spans
from gestured.pipelines.hands.parameters import KEY_SHAPES as PARAMS
from gestured.pipelines.hands.shapes import hands_in_order
from gestured.pipelines.quantiles import median, quantile
from gestured.sensors.frames import Floats
from gestured.sensors.hand_geometry import NORMAL, POINTING, TIPS, palm_measures, point_directions
from gestured.sensors.kernel import kernel
from gestured.sensors.track import Track

_FOLDED, _HALFWAY = np.array([PARAMS.folded, PARAMS.halfway], np.float32) / 100
_SPAN_WEIGHTS = np.array(PARAMS.span_weights, np.float32)
_TURN_WEIGHTS = np.array([PARAMS.pointing_weight, PARAMS.facing_weight, PARAMS.thumb_weight], np.float32).repeat(3)
_THUMB_POINTS = np.array([(TIPS[0] - 2, TIPS[0])])


def key_shapes(track: Track, mirrored: bool) -> Floats | None:
    """Of two hands the more open comes first, and a missing one is like a fist."""
    if not (seen := hands_in_order(track, mirrored)):
        return None
    hands = [in_ticks(seen[0], hand) for hand in seen[1]]
    if len(hands) == 1:
        first = _extremes(hands[0], turn_weight=1.0)
        return np.concatenate([first, np.zeros(len(first) + 1, np.float32)])[None]
    hands.sort(key=lambda hand: -float(quantile(_openness(finger_spans(hand)), PARAMS.open_quantile)))
    first, other = _extremes(hands[0], turn_weight=1.0), _extremes(hands[1], PARAMS.other_turn_weight)
    return np.concatenate([first, PARAMS.other_weight * other, [PARAMS.two_handed]], dtype=np.float32)[None]


def _openness(spans: Floats) -> Floats:
    return np.asarray(spans[:, :FINGER_VALUES].sum(axis=1))


def _extremes(hand: Floats, turn_weight: float) -> Floats:
    """Each span at its longest, its shortest and its median, and the hand's turn while it is most open."""
    spans = finger_spans(hand)
    squashed, openness = squashed_spans(spans), _openness(spans)
    longest, shortest = _lasting_extremes(squashed, min(PARAMS.lasting_ticks, len(spans)))
    shapes = longest, PARAMS.closed_weight * shortest, PARAMS.closed_weight * median(squashed)
    widest = hand[openness >= quantile(openness, PARAMS.widest_quantile)]
    return PARAMS.scale * np.concatenate([*shapes, turn_weight / len(widest) * turns(widest).sum(axis=0)])


@kernel("UniTuple(f4[::1], 2)(f4[:, ::1], i8)")
def _lasting_extremes(values: Floats, ticks: int) -> tuple[Floats, Floats]:
    """The highest level that each value stays above for `ticks` in a row, and the lowest that it stays below."""
    highest, lowest = np.empty(values.shape[1], np.float32), np.empty(values.shape[1], np.float32)
    for v in range(values.shape[1]):
        highest[v], lowest[v] = -np.inf, np.inf
        for first in range(len(values) - ticks + 1):
            least = most = values[first, v]
            for tick in range(first + 1, first + ticks):
                least, most = min(least, values[tick, v]), max(most, values[tick, v])
            highest[v], lowest[v] = max(highest[v], least), min(lowest[v], most)
    return highest, lowest


def squashed_spans(spans: Floats) -> Floats:
    """A difference counts most where a finger is half open."""
    saturation = PARAMS.saturation_palms
    return np.asarray((_HALFWAY - _FOLDED + saturation * np.tanh((spans - _HALFWAY) / saturation)) * _SPAN_WEIGHTS)


def turns(hand: Floats) -> Floats:
    """(T, 21, 3) to (T, 9): where the hand points, where it faces, and where its thumb points."""
    palms, thumb = palm_measures(hand), point_directions(hand, _THUMB_POINTS)[:, 0]
    return np.concatenate([palms[:, POINTING], palms[:, NORMAL], thumb], axis=1) * _TURN_WEIGHTS
