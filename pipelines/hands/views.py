"""The `hands` pipeline: gestures of the fingers and of the hand's path, from hand landmarks."""

import numpy as np

from gestured.pipelines.hands.acting_hands import acting_hands, at_times, in_ticks
from gestured.pipelines.hands.hand_model import FINGER_VALUES, finger_spans
from gestured.pipelines.hands.shapes import HandPath, hands_in_order
from gestured.pipelines.hands.states import HandFrames, States
from gestured.pipelines.matching.index import View
from gestured.pipelines.matching.metric import Learning
from gestured.pipelines.matching.postures import with_headings
from gestured.pipelines.options import HandsOptions
from gestured.sensors.frames import Floats
from gestured.sensors.hand_geometry import NORMAL, PALM, POINTING, TIPS, length, palm_measures, unit
from gestured.sensors.sides import MIRROR
from gestured.sensors.track import Track

_FRAMES = 24
_LASTING_TICKS = 5  # a shape that is kept for less is a passing one, or the tracker's mistake
_SPAN_WEIGHTS = np.array([1.3] * 3 + [1] * 12 + [1.6] * 5)
# Each of `finger_spans` in a fist, and halfway to stretched out. Towards either end a difference counts for less.
_FOLDED = np.array([86, 56, 46, 106, 56, 116, 96, 51, 111, 91, 51, 106, 91, 51, 101, 46, 46, 36, 36, 36]) / 100
_HALFWAY = np.array([100, 65, 50, 140, 65, 135, 140, 70, 140, 130, 65, 130, 115, 55, 115, 55, 70, 30, 30, 35]) / 100
_SATURATION = 0.64
_SURE_PALMS = 0.8  # a path of this size counts half: a smaller one is mostly swaying


def hand_views(options: HandsOptions) -> list[View]:
    """The other hand has the mirrored shape, but its "left" is still left: so the stroke is not mirrored."""
    either, learning = options.either_hand, Learning(contrast=0)
    states = States(options.order, options.path and not options.detail, options.both_hands)
    views = [View(HandFrames(), "hand shapes", 6, 0.02, neighbours=1, either_hand=either, tune=states, weight=0.3)]
    if options.detail:
        views += [
            View(HandPath(), "hand shapes", 6, 0.02, learning, either_hand=either, weight=1.1),
            View(_key_shapes, "hand shapes", either_hand=either, neighbours=1, weight=2.0),
            *([View(_stroke, "hand shapes", 8, 0.02, learning)] if options.path else []),
        ]
    return views


def _key_shapes(track: Track, mirrored: bool) -> Floats | None:
    """One frame, whatever the timing. Of two hands the more open comes first, and a missing one is like a fist."""
    if not (seen := hands_in_order(track, mirrored)):
        return None
    hands = [in_ticks(seen[0], hand) for hand in seen[1]]
    hands.sort(key=lambda hand: -float(np.quantile(finger_spans(hand)[:, :FINGER_VALUES].sum(axis=1), 0.8)))
    first = _extremes(hands[0], turn_weight=1.0)
    other = np.append(0.8 * _extremes(hands[1], turn_weight=0.5), 0.5) if hands[1:] else np.zeros(len(first) + 1)
    return np.concatenate([first, other], dtype=np.float32)[None]


def _extremes(hand: Floats, turn_weight: float) -> Floats:
    """How far each finger opens and closes, where it mostly is, and how the hand is turned at its widest."""
    spans = finger_spans(hand)
    squashed = (_HALFWAY + _SATURATION * np.tanh((spans - _HALFWAY) / _SATURATION) - _FOLDED) * _SPAN_WEIGHTS
    lasting = np.lib.stride_tricks.sliding_window_view(squashed, min(_LASTING_TICKS, len(spans)), axis=0)
    shapes = lasting.min(axis=-1).max(axis=0), lasting.max(axis=-1).min(axis=0) / 4, np.median(squashed, axis=0) / 4
    reach = spans[:, :FINGER_VALUES].sum(axis=1)
    widest = hand[reach >= np.quantile(reach, 0.7)]
    palms, thumb = palm_measures(widest), unit(widest[:, TIPS[0]] - widest[:, TIPS[0] - 2])
    turns = np.hstack([0.65 * palms[:, POINTING], 0.3 * palms[:, NORMAL], 0.3 * thumb]).mean(axis=0)
    return np.asarray(0.4 * np.concatenate([*shapes, turn_weight * turns]), np.float32)


def _stroke(track: Track, mirrored: bool) -> Floats | None:
    """The figure that the hand draws, whatever its size and pace, and the way in which it turns."""
    if (acting := acting_hands(track)) is None:
        return None
    hand = in_ticks(acting.t, acting.dominant * MIRROR if mirrored else acting.dominant)[..., :2]
    path = 0.8 * hand[:, PALM].mean(axis=1) + 0.2 * hand[:, TIPS[1]]
    steps = np.maximum(length(np.diff(path, axis=0)) - 0.012, 0)
    along = np.append(0, np.cumsum(steps + 0.03 * steps.mean() + 1e-6))
    path = at_times(along, path, np.linspace(0, along[-1], _FRAMES))
    size, moves = float(np.sqrt(path.var(axis=0).sum())), np.diff(path, axis=0)
    sure = size**2 / (size**2 + _SURE_PALMS**2)
    figure = with_headings(np.float32(1 / (size + 1e-6)) * (path - path.mean(axis=0)), np.array([0, 2]), 0.05, 0.6)
    spin = np.linalg.det(np.stack([moves[:-1], moves[1:]], axis=1)).sum() / ((moves**2).sum() + 0.3)
    whole = np.tile([0.2 * sure, 0.83 * spin], (_FRAMES, 1))
    return np.hstack([figure * (0.5, 0.5, 1, 1) * sure, whole], dtype=np.float32)
