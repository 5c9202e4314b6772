"""One person as the tracker knows them: a body, or hands, or both."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gestured.models.tracking.bodies import Body
from gestured.models.tracking.follower import Follower
from gestured.models.tracking.hands import Hand, HandFinder
from gestured.models.tracking.lifting import MetricLifter
from gestured.models.tracking.regions import ChangeDetector, Region
from gestured.sensors.frames import ELBOW, HAND, HAND_POINTS, SIDES, WRIST, Person, Picture

_PALM_M = 0.09
_REACH_M = 0.22  # from where the body says a hand is
_MIN_PALM_M, _MAX_PALM_M = 0.035, 0.4  # at the body's scale: a hand held towards the camera looks large
_RETRY_SHARE = 0.5  # of the time for which a hand has been missing, up to these:
_RAISED_RETRY_S, _HANGING_RETRY_S = 0.09, 0.45
_HANGING_M, _HANGING_INTERVAL_S = 0.15, 0.25  # a hand this far below its elbow is hardly making a gesture
_SCALE_S = 0.5


class TrackedPerson:
    """With a body, `hands` are its left and right. Without one, the order means nothing."""

    def __init__(self, id_: int, t: float) -> None:
        self.id, self.seen_t = id_, t
        self.body: Follower[Body] | None = None
        self.hands: list[Follower[Hand] | None] = [None, None]
        self.last_body: Region | None = None
        self._misses: list[tuple[float, ChangeDetector | None]] = [(-np.inf, None)] * 2
        self._had_t = [t, t]
        self._metres_per_pixel = 0.0
        self._beside = ThreadPoolExecutor(1)

    @property
    def in_view(self) -> bool:
        return self.body is not None or any(self.hands)

    def follow(self, t: float, picture: Picture, body_interval_s: float, hand_interval_s: float) -> None:
        """The body's network runs beside the hands', so that the frame is done sooner."""
        hanging, reading = [self._hangs(slot) for slot in (0, 1)], None
        if self.body and self.body.is_due(t, picture, body_interval_s):
            reading = self._beside.submit(self.body.follow, t, picture)
        for slot in (slot for slot in (0, 1) if not hanging[slot]):
            self._follow_hand(slot, t, picture, hand_interval_s)
        if reading and not reading.result():
            self.body = None
        for slot in (slot for slot in (0, 1) if hanging[slot]):  # only the body tells whether it has begun to rise
            self._follow_hand(slot, t, picture, _HANGING_INTERVAL_S if self._hangs(slot) else hand_interval_s)
        if self.body:
            self.last_body = self.body.found.region
        else:
            self.hands = [hand if hand and hand.found.is_sure else None for hand in self.hands]

    def _follow_hand(self, slot: int, t: float, picture: Picture, interval_s: float) -> None:
        if (hand := self.hands[slot]) and hand.is_due(t, picture, interval_s) and not hand.follow(t, picture):
            self.hands[slot] = None

    def _hangs(self, slot: int) -> bool:
        if self.body is None:
            return False
        elbow, wrist = self.body.found.points[[SIDES[slot] + ELBOW, SIDES[slot] + WRIST], 1]
        return bool((wrist - elbow) * self.body.found.metres_per_pixel > _HANGING_M)

    def side_for(self, hand: Hand) -> int | None:
        """The slot of the wrist that this hand is at, if the body has one there."""
        if self.body is None:
            return None
        body = self.body.found
        palm_m = hand.palm_pixels * body.metres_per_pixel
        arms = body.points[np.add.outer(SIDES, (WRIST, HAND)), :2]
        gaps_m = np.linalg.norm(arms - hand.points[[0, 9], :2], axis=-1).mean(axis=1) * body.metres_per_pixel
        near = gaps_m.min() < max(_REACH_M, 1.5 * palm_m) and _MIN_PALM_M < palm_m < _MAX_PALM_M
        return int(gaps_m.argmin()) if near else None

    def sort_hands(self) -> list[Follower[Hand]]:
        """Put each hand on its side. Returns those that are not at this body's wrists."""
        if self.body is None:
            return []
        held = [(slot, hand, self.side_for(hand.found)) for slot, hand in enumerate(self.hands) if hand]
        sides = [side for _, _, side in held]
        self.hands = [None, None]
        for slot, hand, side in held:
            if side is not None:
                self.hands[side if len(set(sides)) == len(sides) else slot] = hand
        return [hand for _, hand, side in held if side is None]

    def look_at_wrists(self, t: float, picture: Picture, finder: HandFinder, interval_s: float) -> None:
        for slot, side in enumerate(SIDES):
            if self.body is None or self.hands[slot]:
                self._had_t[slot] = t
                continue
            body, (missed_t, change_detector) = self.body.found, self._misses[slot]
            longest_s = _HANGING_RETRY_S if self._hangs(slot) else _RAISED_RETRY_S
            retry_s = max(interval_s, min(_RETRY_SHARE * (t - self._had_t[slot]), longest_s))
            if t - missed_t < retry_s or (
                change_detector and t - missed_t < 2 and not change_detector.differs(picture)
            ):
                continue
            region = finder.at_wrist(picture, body, side)
            hand = finder.read(picture, region) if region else None
            if hand and self.side_for(hand) is not None:
                self.hands[slot] = Follower(finder.read, hand, t, picture)
            self._misses[slot] = t, ChangeDetector(picture, region) if region else None

    def person(self, t: float, lifter: MetricLifter) -> Person:
        found = [hand.found for hand in self.hands if hand]
        scale = self.body.found.metres_per_pixel if self.body else _PALM_M / max(hand.palm_pixels for hand in found)
        # Sizes are estimated anew with each frame, and their jitter would move everything.
        jumped = not 0.6 < self._metres_per_pixel / scale < 1.6
        self._metres_per_pixel += (scale - self._metres_per_pixel) * (
            1 if jumped else min((t - self.seen_t) / _SCALE_S, 1)
        )
        self.seen_t, scale = t, self._metres_per_pixel
        body, measured = (
            lifter.body(self.body.points(t), self.body.found.visible, scale) if self.body else (None, False)
        )
        hands = np.full((2, HAND_POINTS, 3), np.nan, np.float32)
        for slot, hand in enumerate(self.hands):
            if hand and body is not None:
                hands[slot] = lifter.hand_of(hand.points(t), body, SIDES[slot], measured, scale)
            elif hand:
                hands[slot], measured = lifter.hand_alone(hand.points(t), scale)
        return Person(self.id, body, hands if found else None, measured)
