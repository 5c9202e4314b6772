"""One person as the tracker knows them: a body, or hands, or both."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from gestured.models.tracking.bodies import Body
from gestured.models.tracking.change_detection import ChangeDetector
from gestured.models.tracking.follower import Follower
from gestured.models.tracking.hands import Hand, HandFinder
from gestured.models.tracking.lifting import MetricLifter
from gestured.models.tracking.regions import Region
from gestured.sensors import hand_geometry
from gestured.sensors.frames import ELBOW, HAND, HAND_POINTS, SIDES, WRIST, Person, Picture
from gestured.sensors.sides import nearest_arm


@dataclass(frozen=True)
class PersonParameters:
    palm_m: float = 0.09  # a typical one, from the wrist to the middle finger: the scale of a hand without a body
    min_palm_m: float = 0.035  # at the body's scale: a smaller hand belongs to someone behind
    max_palm_m: float = 0.4  # a hand that is held towards the camera looks large
    wrist_error_m: float = 0.22  # how far a hand may be from where the body network puts it
    wrist_error_palms: float = 1.5  # or this, for a hand near the camera

    hanging_m: float = 0.15  # a wrist this far below its elbow is hardly making a gesture
    hanging_interval_s: float = 0.25  # so such a hand is read less often

    retry_share: float = 0.5  # of the time for which a hand has been missing: the wait before it is sought again
    raised_retry_s: float = 0.09  # the longest such wait for a raised arm, whose hand may be making a gesture
    hanging_retry_s: float = 0.45  # and for a hanging one
    unchanged_retry_s: float = 2.0  # and where the picture has not changed since the last miss

    scale_smoothing_s: float = 0.5  # sizes are estimated anew with each frame, and their jitter would move everything
    scale_jump: tuple[float, float] = (0.6, 1.6)  # a ratio outside these means a new body or hand, and is not smoothed


PARAMS = PersonParameters()


class TrackedPerson:
    """With a body, `hands` are its left and right. Without one, the order means nothing."""

    def __init__(self, id_: int, t: float) -> None:
        self.id, self.seen_t = id_, t
        self.body: Follower[Body] | None = None
        self.hands: list[Follower[Hand] | None] = [None, None]
        self.last_body: Region | None = None
        self._misses: list[tuple[float, ChangeDetector | None]] = [(-np.inf, None)] * 2
        self._hand_seen_t = [t, t]
        self._metres_per_pixel = 0.0
        self._body_thread = ThreadPoolExecutor(1)

    @property
    def in_view(self) -> bool:
        return self.body is not None or any(self.hands)

    def follow(self, t: float, picture: Picture, body_interval_s: float, hand_interval_s: float) -> None:
        """The body's network runs beside the hands', so that the frame is done sooner."""
        hanging, reading = [self._hangs(slot) for slot in (0, 1)], None
        if self.body and self.body.is_due(t, picture, body_interval_s):
            reading = self._body_thread.submit(self.body.follow, t, picture)
        for slot in (slot for slot in (0, 1) if not hanging[slot]):
            self._follow_hand(slot, t, picture, hand_interval_s)
        if reading and not reading.result():
            self.body = None
        for slot in (slot for slot in (0, 1) if hanging[slot]):  # after the body, which tells if it has begun to rise
            self._follow_hand(slot, t, picture, PARAMS.hanging_interval_s if self._hangs(slot) else hand_interval_s)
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
        return bool((wrist - elbow) * self.body.found.metres_per_pixel > PARAMS.hanging_m)

    def side_for(self, hand: Hand) -> int | None:
        """The slot of the wrist that this hand is at, if the body has one there."""
        if self.body is None:
            return None
        body = self.body.found
        palm_m = hand.palm_pixels * body.metres_per_pixel
        arms = body.points[np.add.outer(SIDES, (WRIST, HAND)), :2]
        slot, gap = nearest_arm(hand.points[[hand_geometry.WRIST, hand_geometry.MIDDLE_BASE], :2], arms)
        is_near = gap * body.metres_per_pixel < max(PARAMS.wrist_error_m, PARAMS.wrist_error_palms * palm_m)
        return slot if is_near and PARAMS.min_palm_m < palm_m < PARAMS.max_palm_m else None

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

    def search_at_wrists(self, t: float, picture: Picture, finder: HandFinder, interval_s: float) -> None:
        for slot, side in enumerate(SIDES):
            if self.body is None or self.hands[slot]:
                self._hand_seen_t[slot] = t
                continue
            body, (missed_t, change_detector) = self.body.found, self._misses[slot]
            longest_s = PARAMS.hanging_retry_s if self._hangs(slot) else PARAMS.raised_retry_s
            retry_s = max(interval_s, min(PARAMS.retry_share * (t - self._hand_seen_t[slot]), longest_s))
            if t - missed_t < retry_s:
                continue
            if change_detector and t - missed_t < PARAMS.unchanged_retry_s and not change_detector.differs(picture):
                continue
            region = finder.at_wrist(picture, body, side)
            hand = finder.read(picture, region) if region else None
            if hand and self.side_for(hand) is not None:
                self.hands[slot] = Follower(finder.read, hand, t, picture)
            self._misses[slot] = t, ChangeDetector(picture, region) if region else None

    def landmarks(self, t: float, lifter: MetricLifter) -> Person:
        found = [hand.found for hand in self.hands if hand]
        scale = self.body.found.metres_per_pixel if self.body else PARAMS.palm_m / max(h.palm_pixels for h in found)
        has_jumped = not PARAMS.scale_jump[0] < self._metres_per_pixel / scale < PARAMS.scale_jump[1]
        share = 1 if has_jumped else min((t - self.seen_t) / PARAMS.scale_smoothing_s, 1)
        self._metres_per_pixel += (scale - self._metres_per_pixel) * share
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
