"""Following each hand from frame to frame, and telling which one acts. A track's two slots are in no order."""

from dataclasses import dataclass

import numpy as np

from gestured.pipelines.feature_cache import cached
from gestured.pipelines.hands.parameters import ACTING as PARAMS
from gestured.pipelines.matching.postures import RATE_HZ
from gestured.sensors.frames import Floats, Times
from gestured.sensors.hand_geometry import MIDDLE_BASE, PALM, RIGHTNESS, palm_measures, palm_size
from gestured.sensors.kernel import kernel
from gestured.sensors.sides import are_right_hands
from gestured.sensors.track import Track


class HandLinker:
    """Keeps each hand in one slot from frame to frame."""

    def __init__(self) -> None:
        self._last = np.full((2, 3), -np.inf)  # each slot's x, y and time

    def __call__(self, t: Times, hands: Floats) -> Floats:
        """(T, 2, 21, 3). A hand with a point missing, or of no size, is not seen."""
        return _linked(t, hands, palm_size(hands), self._last, PARAMS.forget_s, PARAMS.new_hand_palms)


@kernel("f4[:, :, :, ::1](f8[:], f4[:, :, :, :], f4[:, :], f8[:, ::1], f8, f8)")
def _linked(t: Times, hands: Floats, sizes: Floats, last: Times, forget_s: float, new_hand_palms: float) -> Floats:
    linked = np.full(hands.shape, np.nan, np.float32)
    for frame in range(len(t)):
        seen = [sizes[frame, hand] > 0 and np.isfinite(hands[frame, hand].sum()) for hand in range(2)]
        swapping_saves = 0.0
        for hand in range(2):
            for slot in range(2 if seen[hand] else 0):
                x, y = hands[frame, hand, MIDDLE_BASE, :2]
                jump = np.hypot(x - last[slot, 0], y - last[slot, 1]) / sizes[frame, hand]
                # Of two free slots, a new hand takes the first.
                cost = jump if t[frame] - last[slot, 2] < forget_s else new_hand_palms + 0.01 * slot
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
    below = np.where(seen, centres[..., 1], np.inf)
    below -= np.median(below.min(axis=1))
    raised = np.flatnonzero(below.min(axis=1) < PARAMS.lowered_palms)
    span = slice(raised[0], raised[-1] + 1)
    effort, rightness, filled = np.full(2, -np.inf), np.zeros(2), {}
    for slot in np.flatnonzero(seen.any(axis=0)).tolist():
        hand = hands[seen[:, slot], slot]
        filled[slot] = at_times(t[seen[:, slot]], hand, t[span])
        effort[slot], rightness[slot] = _effort(hand, below[:, slot]), palm_measures(hand)[:, RIGHTNESS].mean()
    both = seen.all(axis=1)
    is_right = are_right_hands(rightness, (centres[both, 0, 0] - centres[both, 1, 0]).mean() if both.any() else None)
    dominant = int(effort.argmax())
    if (below[span, 1 - dominant] < PARAMS.idle_palms).mean() <= PARAMS.two_handed_share:
        return ActingHands(t[span], filled[dominant], None, not is_right[dominant], dominant)
    dominant = int((effort + PARAMS.right_handed_log_odds * np.array(is_right)).argmax())
    return ActingHands(t[span], filled[dominant], filled[1 - dominant], not is_right[dominant], dominant)


def _effort(hand: Floats, below: Floats) -> float:
    """below: (T,), how far it is below where the higher hand mostly is, or infinite where it is unseen."""
    highest, lowest = PARAMS.height_range_palms
    height, movement = np.clip(lowest - below, 0, lowest - highest).mean(), hand[..., :2].std(axis=0).mean()
    return float(
        np.log(height + PARAMS.min_height_palms) + PARAMS.movement_weight * np.log(movement + PARAMS.min_movement_palms)
    )


def at_times(t: Times, points: Floats, wanted: Times) -> Floats:
    """Straight lines between the frames that there are."""
    at = np.interp(wanted, t, np.arange(len(t)))
    before = at.astype(np.int64)
    shares = (at - before).astype(np.float32).reshape(-1, *[1] * (points.ndim - 1))
    return np.asarray(points[before] + shares * (points[np.minimum(before + 1, len(t) - 1)] - points[before]))


def in_ticks(t: Times, points: Floats) -> Floats:
    return at_times(t, points, np.arange(t[0], t[-1] + 1 / RATE_HZ, 1 / RATE_HZ))
