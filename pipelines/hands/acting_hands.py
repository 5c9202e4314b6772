"""Telling which hand is which, and which one acts, when they come in slots that mean nothing."""

from dataclasses import dataclass

import numpy as np

from gestured.pipelines.feature_cache import cached
from gestured.pipelines.matching.postures import RATE_HZ
from gestured.sensors.frames import Floats, Times
from gestured.sensors.hand_geometry import MIDDLE_BASE, PALM, RIGHTNESS, palm_measures, palm_size
from gestured.sensors.kernel import kernel
from gestured.sensors.track import Track

_NEW_HAND_PALMS = 2.5  # a hand this far from where one was last is rather the other one
_FORGET_S = 1.0
_IDLE_PALMS = 3.5  # this far below the acting hand, the other is only hanging there
_LOWERED_PALMS = 4.0
_TWO_HANDED_SHARE = 0.33
_RIGHT_HANDED_ODDS = 0.8  # as a logarithm: of two hands that work about as hard, the right one leads


class HandLinker:
    """Keeps each hand in one slot from frame to frame."""

    def __init__(self) -> None:
        self._last = np.full((2, 3), -np.inf)  # each slot's x, y and time

    def __call__(self, t: Times, hands: Floats) -> Floats:
        """(T, 2, 21, 3). A hand with a point missing, or of no size, is not seen."""
        return _linked(t, hands, palm_size(hands), self._last)


@kernel("f4[:, :, :, ::1](f8[:], f4[:, :, :, :], f4[:, :], f8[:, ::1])")
def _linked(t: Times, hands: Floats, sizes: Floats, last: Times) -> Floats:
    linked = np.full(hands.shape, np.nan, np.float32)
    for frame in range(len(t)):
        seen = [sizes[frame, hand] > 0 and np.isfinite(hands[frame, hand].sum()) for hand in range(2)]
        swapping_saves = 0.0
        for hand in range(2):
            for slot in range(2 if seen[hand] else 0):
                x, y = hands[frame, hand, MIDDLE_BASE, :2]
                jump = np.hypot(x - last[slot, 0], y - last[slot, 1]) / sizes[frame, hand]
                cost = jump if t[frame] - last[slot, 2] < _FORGET_S else _NEW_HAND_PALMS + 0.01 * slot
                swapping_saves += cost if slot == hand else -cost
        for hand in range(2):
            if seen[hand]:
                slot = 1 - hand if swapping_saves > 0 else hand
                for point in range(hands.shape[2]):
                    for axis in range(3):
                        linked[frame, slot, point, axis] = hands[frame, hand, point, axis]
                last[slot, 0], last[slot, 1] = hands[frame, hand, MIDDLE_BASE, :2]
                last[slot, 2] = t[frame]
    return linked


@dataclass(frozen=True)
class ActingHands:
    """A clip's hands while they are raised, in palm sizes, with gaps filled: (T, 21, 3) each.

    `other` is None if it is unseen or only hangs there.
    """

    t: Times
    dominant: Floats
    other: Floats | None
    left_handed: bool
    slot: int  # the dominant one's, as a `HandLinker` has it


def acting_hands(track: Track) -> ActingHands | None:
    return cached(track, ActingHands, lambda: _acting_hands(track))


def _acting_hands(track: Track) -> ActingHands | None:
    if track.hands is None:
        return None
    hands = HandLinker()(track.t, track.hands)
    seen = np.isfinite(hands[:, :, 0, 0])
    if seen.sum(axis=0).max() < 2:
        return None
    any_seen = seen.any(axis=1)
    t, hands, seen = track.t[any_seen], hands[any_seen], seen[any_seen]
    hands /= np.median(palm_size(hands[seen]))
    centres = hands[:, :, PALM].mean(axis=2)
    lows = np.where(seen, centres[..., 1], np.inf)
    lows -= np.median(lows.min(axis=1))
    raised = np.flatnonzero(lows.min(axis=1) < _LOWERED_PALMS)
    span = slice(raised[0], raised[-1] + 1)
    effort, right, filled = np.full(2, -np.inf), np.zeros(2), {}
    for slot in np.flatnonzero(seen.any(axis=0)).tolist():
        hand = hands[seen[:, slot], slot]
        filled[slot] = at_times(t[seen[:, slot]], hand, t[span])
        presence, movement = np.clip(3 - lows[:, slot], 0, 5).mean(), hand[..., :2].std(axis=0).mean()
        effort[slot] = np.log(presence + 0.01) + 0.3 * np.log(movement + 0.1)
        right[slot] = palm_measures(hand)[:, RIGHTNESS].mean()
    dominant = int(effort.argmax())
    if (both := seen.all(axis=1)).any():  # a person's right hand is on the picture's left
        first_is_right = right[0] - right[1] - 0.3 * np.tanh((centres[both, 0, 0] - centres[both, 1, 0]).mean())
        right = np.array([first_is_right, -first_is_right])
    if (lows[span, 1 - dominant] < _IDLE_PALMS).mean() <= _TWO_HANDED_SHARE:
        return ActingHands(t[span], filled[dominant], None, bool(right[dominant] < 0), dominant)
    dominant = int((effort + _RIGHT_HANDED_ODDS * (right > 0)).argmax())
    return ActingHands(t[span], filled[dominant], filled[1 - dominant], bool(right[dominant] < 0), dominant)


def at_times(t: Times, points: Floats, wanted: Times) -> Floats:
    """Straight lines between the frames that there are."""
    at = np.interp(wanted, t, np.arange(len(t)))
    before = at.astype(np.int64)
    shares = (at - before).astype(np.float32).reshape(-1, *[1] * (points.ndim - 1))
    return np.asarray(points[before] + shares * (points[np.minimum(before + 1, len(t) - 1)] - points[before]))


def in_ticks(t: Times, points: Floats) -> Floats:
    return at_times(t, points, np.arange(t[0], t[-1] + 1 / RATE_HZ, 1 / RATE_HZ))
