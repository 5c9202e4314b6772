"""Finding and following people's bodies and hands, and keeping their ids."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from gestured.models.tracking.bodies import Body, BodyFinder
from gestured.models.tracking.follower import Follower
from gestured.models.tracking.hands import Hand, HandFinder
from gestured.models.tracking.lifting import MetricLifter
from gestured.models.tracking.regions import Region
from gestured.models.tracking.search_scheduler import SearchScheduler
from gestured.models.tracking.tracked_person import TrackedPerson
from gestured.sensors.frames import HEAD, NECK, Floats, Frame, Person, Picture


@dataclass(frozen=True)
class TrackerParameters:
    max_people: int = 3  # each costs a body network's run
    body_interval_s: float = 0.055  # every other frame at 30 fps, since the pipelines sample at 15 Hz
    hand_interval_s: float = 0.025  # every frame: a hand moves out of its region too fast for less
    bystander_interval_s: float = 0.19  # enough to keep their ids and places

    body_search_s: float = 0.29  # between searches, while nobody is in view
    further_body_search_s: float = 1.0  # while somebody is, which is less urgent
    lost_body_search_s: float = 0.5  # for so long after a body is lost, it is sought in every frame
    hand_search_s: float = 0.09  # between searches of the whole picture, while nothing is in view
    second_hand_search_s: float = 0.19  # while one hand is
    bodiless_hand_search_s: float = 1.5  # while a body is, whose own hands are found at its wrists

    # Changes within this share of a body's region are its own, and start no search.
    explains_bodies_share: float = 0.5  # only the middle, because another person may stand beside them
    explains_hands_share: float = 0.8  # all that their arms reach

    # A second hand is often right beside the first, where the detector sees only one.
    beside_offset_sides: float = 0.6
    beside_region_sides: float = 1.1
    beside_apart_sides: float = 0.264  # a detection there must be well apart from the first hand
    beside_min_presence: float = 0.75  # and surer than others, since doubtful palms are tried
    apart_sides: float = 0.156  # elsewhere, a detection this far from a known hand is another

    memory_s: float = 2.0  # someone who is found again this soon, in the same place, keeps their id
    same_place_sides: float = 0.25  # of a body's region: about a step
    same_body_m: float = 0.2  # two people's heads and necks are never both this near
    same_hand_sides: float = 0.12  # of a hand's region: even clasped hands' landmarks are further apart
    device_neck_m: float = 0.4  # a device's skeleton and ours agree within this
    min_bodiless_palm_m: float = 0.25  # at a body's scale: a hand that is not its own counts only if far nearer


PARAMS = TrackerParameters()


@cache
def finders() -> tuple[BodyFinder, HandFinder]:
    return BodyFinder(), HandFinder()


class Tracker:
    """For one sensor's pictures. Only one person is read at the full rate, unless `everyone` is."""

    def __init__(self, everyone: bool = False) -> None:
        self._everyone = everyone
        self._primary: int | None = None
        self._bodies, self._hands = finders()
        self._t, self._search_deferred = -np.inf, False
        self._people: list[TrackedPerson] = []
        self._ids = itertools.count(1)
        self._sides = itertools.cycle((0, 1, -1))  # a second hand is sought everywhere, then closely on either side
        self._body_search, self._hand_search = SearchScheduler(), SearchScheduler()

    def observe(self, frame: Frame, primary: int | None = None) -> Frame:
        """The frame with its `people`. `primary` is the id of the person to read at the full rate."""
        self._primary = None if frame.people else primary  # a device's ids are not ours
        t, picture = frame.t, frame.color
        if picture is None or frame.people == ():
            return frame
        self._follow(t, picture)
        # At 30 fps bodies are read with every other frame, and a search can wait for one in between.
        has_read = any(person.body and person.body.read_t == t for person in self._people)
        self._search_deferred = has_read and t - self._t < PARAMS.body_interval_s and not self._search_deferred
        self._t = t
        searched = self._search_deferred or self._search_bodies(t, picture)
        for person in self._people:
            for stray in person.sort_hands():
                self._assign_hand(stray, t)
            person.search_at_wrists(t, picture, self._hands, self._interval_s(person, 0))
        if not searched or not self._in_view():  # one search a frame, so that no frame is very late
            self._search_hands(t, picture)
        self._drop_duplicates()
        self._people = [person for person in self._people if person.in_view or t - person.seen_t < PARAMS.memory_s]
        lifter = MetricLifter(frame, *picture.shape[:2])
        people = tuple(person.landmarks(t, lifter) for person in self._in_view())
        return replace(
            frame, people=tuple(_with_hands(given, people) for given in frame.people) if frame.people else people
        )

    @property
    def moved_t(self) -> float:
        """When someone last moved."""
        return max((part.moved_t for p in self._people for part in (p.body, *p.hands) if part), default=-np.inf)

    def hands_in_pixels(self, t: float) -> list[Floats]:
        """(21, 3) each, for drawing over the frame that was last observed."""
        return [hand.points(t) for person in self._people for hand in person.hands if hand]

    def _in_view(self) -> list[TrackedPerson]:
        return [person for person in self._people if person.in_view]

    def _known_bodies(self) -> list[Body]:
        return [person.body.found for person in self._people if person.body]

    def _known_hands(self) -> list[Hand]:
        return [hand.found for person in self._people for hand in person.hands if hand]

    def _interval_s(self, person: TrackedPerson, usual_s: float) -> float:
        first = min(self._in_view(), key=lambda other: other.id != self._primary, default=None)
        return usual_s if self._everyone or person is first else PARAMS.bystander_interval_s

    def _follow(self, t: float, picture: Picture) -> None:
        bodies, hands = len(self._known_bodies()), len(self._known_hands())
        for person in self._in_view():
            intervals_s = (self._interval_s(person, s) for s in (PARAMS.body_interval_s, PARAMS.hand_interval_s))
            person.follow(t, picture, *intervals_s)
        if len(self._known_bodies()) < bodies:
            self._body_search.request()
        if len(self._known_hands()) < hands and not self._known_bodies():
            self._hand_search.request()

    def _search_bodies(self, t: float, picture: Picture) -> bool:
        known = [body.region for body in self._known_bodies()]
        was_just_lost = any(
            person.last_body and not person.in_view and t - person.seen_t < PARAMS.lost_body_search_s
            for person in self._people
        )
        interval_s = 0 if was_just_lost else PARAMS.further_body_search_s if self._in_view() else PARAMS.body_search_s
        explained = [replace(region, side=PARAMS.explains_bodies_share * region.side) for region in known]
        within = len(known) < PARAMS.max_people and self._body_search.due(t, picture, interval_s, explained)
        if not within:
            return False
        for body in self._bodies.search(picture, within, known):
            if not any(_same_body(body, other) for other in self._known_bodies()):
                self._assign_body(Follower(self._bodies.read, body, t, picture), t)
            if len(self._known_bodies()) == PARAMS.max_people:
                break
        return True

    def _assign_body(self, body: Follower[Body], t: float) -> None:
        """It is the body of whoever was last seen there, or of the hands at its wrists, or else of someone new."""
        region, newcomer = body.found.region, TrackedPerson(0, t)
        newcomer.body = body

        def gap(person: TrackedPerson) -> float:
            if any(hand and newcomer.side_for(hand.found) is not None for hand in person.hands):
                return 0
            return region.distance(person.last_body) if person.last_body else np.inf

        near = (person for person in self._people if not person.body and gap(person) < PARAMS.same_place_sides)
        (min(near, key=gap, default=None) or self._new(t)).body = body

    def _search_hands(self, t: float, picture: Picture) -> None:
        known, bodies = [hand.region for hand in self._known_hands()], self._known_bodies()
        interval_s = (
            PARAMS.bodiless_hand_search_s if bodies else PARAMS.second_hand_search_s if known else PARAMS.hand_search_s
        )
        explained = [replace(body.region, side=PARAMS.explains_hands_share * body.region.side) for body in bodies]
        within = len(known) < 2 and self._hand_search.due(t, picture, interval_s, explained)
        if not within:
            return
        beside = next(self._sides) if known and not bodies else 0
        if beside:
            x = np.clip(known[0].x + beside * PARAMS.beside_offset_sides * known[0].side, 0, picture.shape[1])
            within = Region(float(x), known[0].y, PARAMS.beside_region_sides * known[0].side)
        regions = self._hands.search(picture, within, doubtful=bool(beside))
        apart = PARAMS.beside_apart_sides if beside else PARAMS.apart_sides
        for region in [r for r in regions if all(r.distance(other) > apart for other in known)][: 2 - len(known)]:
            rough = self._hands.read(picture, region)
            hand = rough and self._hands.read(picture, rough.region)
            if hand and hand.presence > (PARAMS.beside_min_presence if beside else 0) and hand.is_sure:
                self._assign_hand(Follower(self._hands.read, hand, t, picture), t)

    def _assign_hand(self, hand: Follower[Hand], t: float) -> None:
        """A hand belongs to the body at whose wrist it is. Those without a body are all one person's."""
        for person in self._people:
            if (slot := person.side_for(hand.found)) is not None:
                person.hands[slot] = person.hands[slot] or hand
                return
        palms_m = (hand.found.palm_pixels * body.metres_per_pixel for body in self._known_bodies())
        if not hand.found.is_sure or any(palm_m < PARAMS.min_bodiless_palm_m for palm_m in palms_m):
            return  # a false detection, or somebody in the background
        loose = next((p for p in self._people if not p.body and (p.in_view or not p.last_body)), None) or self._new(t)
        if None in loose.hands:
            loose.hands[loose.hands.index(None)] = hand

    def _new(self, t: float) -> TrackedPerson:
        self._people.append(TrackedPerson(next(self._ids), t))
        return self._people[-1]

    def _drop_duplicates(self) -> None:
        """Two followers can slide onto one body or hand. The earlier one keeps it."""
        for first, second in itertools.combinations(self._people, 2):
            if first.body and second.body and _same_body(first.body.found, second.body.found):
                second.body, second.hands = None, [None, None]
        kept: list[Hand] = []
        for person in self._people:
            for slot, hand in enumerate(person.hands):
                if hand and any(_same_hand(hand.found, other) for other in kept):
                    person.hands[slot] = None
                elif hand:
                    kept.append(hand.found)


def _with_hands(given: Person, tracked: Sequence[Person]) -> Person:
    """A device's own skeleton has no fingers."""
    for person in tracked:
        if given.hands is not None or given.body is None or person.body is None:
            continue
        if np.linalg.norm(person.body[NECK] - given.body[NECK]) < PARAMS.device_neck_m:
            return replace(given, hands=person.hands)
    return given


def _same_body(a: Body, b: Body) -> bool:
    gaps = np.linalg.norm(a.points[[HEAD, NECK], :2] - b.points[[HEAD, NECK], :2], axis=1)
    return bool(gaps.max() * min(a.metres_per_pixel, b.metres_per_pixel) < PARAMS.same_body_m)


def _same_hand(a: Hand, b: Hand) -> bool:
    gaps = np.linalg.norm(a.points[:, :2] - b.points[:, :2], axis=1)
    return bool(gaps.mean() < PARAMS.same_hand_sides * a.region.side)
