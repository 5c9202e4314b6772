"""Following each hand from frame to frame, and telling which one acts. A track's two slots are in no order."""

import math
from dataclasses import dataclass

import numpy as np

from gestured.pipelines.feature_cache import cached
from gestured.pipelines.hands.parameters import ACTING as PARAMS
from gestured.pipelines.matching.postures import RATE_HZ
from gestured.pipelines.quantiles import median
from gestured.sensors.frames import HAND_POINTS, Floats, Times
from gestured.sensors.hand_geometry import MIDDLE_BASE, PALM, RIGHTNESS, SIZE, mean_point, palm_measures, palm_size
from gestured.sensors.kernel import kernel
from gestured.sensors.sides import are_right_hands
from gestured.sensors.track import Track


class HandLinker:
    """Keeps each hand in one slot from frame to frame."""

    def __init__(self) -> None:
        self._last = np.full((2, 3), -np.inf)  # each slot's x, y and time

    def __call__(self, t: Times, hands: Floats) -> Floats:
        """(T, 2, 21, 3). A hand with a point missing, or of no size, is not seen."""
        hands = hands.copy()
        _link(t, hands, palm_size(hands), self._last, PARAMS.forget_s, PARAMS.new_hand_palms)
        return hands


@kernel("void(f8[:], f4[:, :, :, ::1], f4[:, :], f8[:, ::1], f8, f8)")
def _link(t: Times, hands: Floats, sizes: Floats, last: Times, forget_s: float, new_hand_palms: float) -> None:
    """Swaps the hands in place, and blanks those that are not seen."""
    values = hands.reshape(len(t), 2, 3 * HAND_POINTS)
    for frame in range(len(t)):
        swapping_saves = 0.0
        for hand in range(2):
            total = np.float32(0)
            for v in range(3 * HAND_POINTS):
                total += values[frame, hand, v]
            if not (sizes[frame, hand] > 0 and abs(total) < math.inf):
                for v in range(3 * HAND_POINTS):
                    values[frame, hand, v] = np.nan
                continue
            x, y = hands[frame, hand, MIDDLE_BASE, 0], hands[frame, hand, MIDDLE_BASE, 1]
            for slot in range(2):
                jump = math.hypot(x - last[slot, 0], y - last[slot, 1]) / sizes[frame, hand]
                # Of two free slots, a new hand takes the first.
                cost = jump if t[frame] - last[slot, 2] < forget_s else new_hand_palms + 0.01 * slot
                swapping_saves += cost if slot == hand else -cost
        if swapping_saves > 0:
            for v in range(3 * HAND_POINTS):
                values[frame, 0, v], values[frame, 1, v] = values[frame, 1, v], values[frame, 0, v]
        for slot in range(2):
            x, y = hands[frame, slot, MIDDLE_BASE, 0], hands[frame, slot, MIDDLE_BASE, 1]
            if math.isfinite(x):
                last[slot, 0], last[slot, 1], last[slot, 2] = x, y, t[frame]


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
    t, hands = track.t, HandLinker()(track.t, track.hands)
    seen = np.isfinite(hands[:, :, 0, 0])
    if max(np.count_nonzero(seen[:, 0]), np.count_nonzero(seen[:, 1])) < 2:
        return None
    if np.count_nonzero(any_seen := seen[:, 0] | seen[:, 1]) < len(t):
        t, hands, seen = t[any_seen], hands[any_seen], seen[any_seen]
    palms = palm_measures(hands)
    hands /= median(palms[..., SIZE][seen])
    centres = mean_point(hands, PALM)
    higher = np.fmin(centres[:, 0, 1], centres[:, 1, 1])
    usual = median(higher)
    below, (raised,) = centres[..., 1] - usual, (higher - usual < PARAMS.lowered_palms).nonzero()
    span = slice(raised[0], raised[-1] + 1)
    heights, movements, rightness = _slot_means(hands, below, palms[..., RIGHTNESS], *PARAMS.height_range_palms)
    effort = np.log(heights + PARAMS.min_height_palms)
    effort += PARAMS.movement_weight * np.log(movements + PARAMS.min_movement_palms)
    apart = (centres[:, 0, 0] - centres[:, 1, 0])[seen[:, 0] & seen[:, 1]]
    is_right = are_right_hands(rightness, apart.sum() / len(apart) if len(apart) else None)

    def filled(slot: int) -> Floats:
        if seen[span, slot].all():
            return hands[span, slot].copy()
        return at_times(t[seen[:, slot]], hands[seen[:, slot], slot], t[span])

    dominant = int(effort.argmax())
    is_other_up = below[span, 1 - dominant] < PARAMS.idle_palms
    if np.count_nonzero(is_other_up) / len(is_other_up) <= PARAMS.two_handed_share:
        return ActingHands(t[span], filled(dominant), None, not is_right[dominant], dominant)
    dominant = int((effort + PARAMS.right_handed_log_odds * np.array(is_right)).argmax())
    return ActingHands(t[span], filled(dominant), filled(1 - dominant), not is_right[dominant], dominant)


@kernel("UniTuple(f8[::1], 3)(f4[:, :, :, ::1], f4[:, :], f4[:, :], f8, f8)")
def _slot_means(
    hands: Floats, below: Floats, rightness: Floats, highest: float, lowest: float
) -> tuple[Times, Times, Times]:
    """Each slot's height above `lowest`, its points' spread in x and y, and its RIGHTNESS. 0 if it is never seen.

    below: (T, 2), how far a hand is below where the higher one mostly is. While it is unseen, its height counts as 0.
    """
    heights, movements, sides = np.zeros(2), np.zeros(2), np.zeros(2)
    for slot in range(2):
        sums, squares, count = np.zeros((HAND_POINTS, 2)), np.zeros((HAND_POINTS, 2)), 0
        for frame in range(len(hands)):
            if math.isfinite(below[frame, slot]):
                count += 1
                heights[slot] += min(max(lowest - below[frame, slot], 0.0), lowest - highest) / len(hands)
                sides[slot] += (rightness[frame, slot] - sides[slot]) / count
                for point in range(HAND_POINTS):
                    for axis in range(2):
                        place = np.float64(hands[frame, slot, point, axis])
                        sums[point, axis] += place
                        squares[point, axis] += place * place
        for point in range(HAND_POINTS if count else 0):
            for axis in range(2):
                variance = squares[point, axis] / count - (sums[point, axis] / count) ** 2
                movements[slot] += math.sqrt(max(variance, 0.0)) / sums.size
    return heights, movements, sides


def at_times(t: Times, points: Floats, wanted: Times) -> Floats:
    """Straight lines between the frames that there are. `wanted` rises."""
    rows = np.ascontiguousarray(points, np.float32).reshape(len(t), -1)
    return _interpolated(t, rows, wanted).reshape(len(wanted), *points.shape[1:])


def in_ticks(t: Times, points: Floats) -> Floats:
    return at_times(t, points, np.arange(t[0], t[-1] + 1 / RATE_HZ, 1 / RATE_HZ))


def in_frames(t: Times, points: Floats, count: int) -> Floats:
    """At `count` even steps from the first time to the last."""
    return at_times(t, points, t[0] + np.arange(count) * ((t[-1] - t[0]) / (count - 1)))


@kernel("f4[:, ::1](f8[:], f4[:, ::1], f8[:])")
def _interpolated(t: Times, rows: Floats, wanted: Times) -> Floats:
    result, before = np.empty((len(wanted), rows.shape[1]), np.float32), 0
    for frame in range(len(wanted)):
        while before + 1 < len(t) and t[before + 1] <= wanted[frame]:
            before += 1
        after = before + 1 if before + 1 < len(t) and t[before] < wanted[frame] else before
        share = np.float32((wanted[frame] - t[before]) / (t[after] - t[before]) if after > before else 0.0)
        for v in range(rows.shape[1]):
            result[frame, v] = rows[before, v] + share * (rows[after, v] - rows[before, v])
    return result
