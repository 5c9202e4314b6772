"""Bodies and hands for every landmark pipeline.

Following what is known is cheap, and searching is not. So the detectors run seldom, and only after something has
changed where nobody is known to be.
"""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from gestured.models.tracking.bodies import Body, BodyFinder
from gestured.models.tracking.follower import Follower
from gestured.models.tracking.hands import Hand, HandFinder
from gestured.models.tracking.lifting import MetricLifter
from gestured.models.tracking.regions import ChangeDetector, Region
from gestured.models.tracking.tracked_person import TrackedPerson
from gestured.sensors.frames import HEAD, NECK, Floats, Frame, Person, Picture

MAX_PEOPLE = 3
_BODY_INTERVAL_S = 0.055  # the pipelines look fifteen times a second
_HAND_INTERVAL_S = 0.025
_BYSTANDER_INTERVAL_S = 0.19
_MEMORY_S = 2.0  # someone found again this soon, in the same place, keeps their id
_SAME_BODY_M, _SAME_HAND_SIDES = 0.2, 0.12
_BESIDE_PRESENCE = 0.75
_IDLE_SEARCH_S = 5.0, 20.0  # on a still scene, in case someone was overlooked: at first, and from then on


@cache
def finders() -> tuple[BodyFinder, HandFinder]:
    return BodyFinder(), HandFinder()


class SearchScheduler:
    """Says when a detector should run, and where."""

    def __init__(self) -> None:
        self._t, self._zoom, self._was_idle = -np.inf, False, False
        self._change_detector: ChangeDetector | None = None

    def alert(self) -> None:
        """Something was lost, so look again even if nothing changes."""
        self._change_detector = None

    def due(self, t: float, picture: Picture, interval_s: float, known: Sequence[Region]) -> Region | None:
        if t - self._t < interval_s:
            return None
        region = whole = Region.whole(picture)
        is_idle = self._change_detector is not None and t - self._t >= _IDLE_SEARCH_S[self._was_idle]
        if self._change_detector and not is_idle:
            changes = self._change_detector.changes(picture)
            for explained in known if len(changes) else ():
                changes = changes[(np.abs(changes - explained.centre) > explained.side / 2).any(axis=1)]
            if len(changes) < 2:
                return None
            # Every other search looks closer, because the detectors miss what is small in the whole picture.
            low, high = changes.min(axis=0), changes.max(axis=0)
            side = max(1.5 * float((high - low).max()), 0.55 * whole.side)
            self._zoom = not self._zoom and side < 0.8 * whole.side
            x, y = ((low + high) / 2).tolist()
            region = Region(x, y, side) if self._zoom else whole
        self._t, self._change_detector, self._was_idle = t, ChangeDetector(picture, whole), is_idle
        return region


class Tracker:
    """Follows up to three people in one sensor's pictures. Unless `everyone` counts, bystanders get less attention."""

    def __init__(self, everyone: bool = False) -> None:
        self._everyone = everyone
        self._operator: int | None = None
        self._bodies, self._hands = finders()
        self._t, self._waits = -np.inf, False
        self._people: list[TrackedPerson] = []
        self._ids = itertools.count(1)
        self._sides = itertools.cycle((0, 1, -1))  # a second hand is sought everywhere, then closely on either side
        self._body_search, self._hand_search = SearchScheduler(), SearchScheduler()

    def observe(self, frame: Frame, operator: int | None = None) -> Frame:
        """The frame with its `people`."""
        self._operator = None if frame.people else operator  # a device's ids are not ours
        t, picture = frame.t, frame.color
        if picture is None or frame.people == ():
            return frame
        self._follow(t, picture)
        # At 30 fps bodies are read with every other frame, and a search can wait for one in between.
        has_read = any(person.body and person.body.read_t == t for person in self._people)
        self._t, self._waits = t, has_read and t - self._t < _BODY_INTERVAL_S and not self._waits
        searched = self._waits or self._search_bodies(t, picture)
        for person in self._people:
            for stray in person.sort_hands():
                self._adopt(stray, t)
            person.look_at_wrists(t, picture, self._hands, self._interval_s(person, 0))
        if not searched or not self._in_view():  # one search a frame, so that no frame is very late
            self._search_hands(t, picture)
        self._drop_doubles()
        self._people = [s for s in self._people if s.in_view or t - s.seen_t < _MEMORY_S]
        lifter = MetricLifter(frame, *picture.shape[:2])
        people = tuple(person.person(t, lifter) for person in self._in_view())
        return replace(
            frame, people=tuple(_with_hands(given, people) for given in frame.people) if frame.people else people
        )

    @property
    def moved_t(self) -> float:
        """When someone last moved."""
        return max((part.moved_t for s in self._people for part in (s.body, *s.hands) if part), default=-np.inf)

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
        first = min(self._in_view(), key=lambda other: other.id != self._operator, default=None)
        return usual_s if self._everyone or person is first else _BYSTANDER_INTERVAL_S

    def _follow(self, t: float, picture: Picture) -> None:
        bodies, hands = len(self._known_bodies()), len(self._known_hands())
        for person in self._in_view():
            person.follow(t, picture, *(self._interval_s(person, s) for s in (_BODY_INTERVAL_S, _HAND_INTERVAL_S)))
        if len(self._known_bodies()) < bodies:
            self._body_search.alert()
        if len(self._known_hands()) < hands and not self._known_bodies():
            self._hand_search.alert()

    def _search_bodies(self, t: float, picture: Picture) -> bool:
        known = [body.region for body in self._known_bodies()]
        missed = any(s.last_body and not s.body and t - s.seen_t < 0.5 and not s.in_view for s in self._people)
        interval_s = 0 if missed else 1.0 if self._in_view() else 0.29
        # A person stands in the middle of their square, and another may well stand beside them in it.
        explained = [replace(region, side=0.5 * region.side) for region in known]
        within = len(known) < MAX_PEOPLE and self._body_search.due(t, picture, interval_s, explained)
        if not within:
            return False
        for body in self._bodies.search(picture, within, known):
            if not any(_same_body(body, other) for other in self._known_bodies()):
                self._embody(Follower(self._bodies.read, body, t, picture), t)
            if len(self._known_bodies()) == MAX_PEOPLE:
                break
        return True

    def _embody(self, body: Follower[Body], t: float) -> None:
        """It is the body of whoever was last seen there, or of the hands at its wrists, or else of someone new."""
        region, newcomer = body.found.region, TrackedPerson(0, t)
        newcomer.body = body

        def gap(person: TrackedPerson) -> float:
            if any(hand and newcomer.side_for(hand.found) is not None for hand in person.hands):
                return 0
            return region.distance(person.last_body) if person.last_body else np.inf

        near = (person for person in self._people if not person.body and gap(person) < 0.25)
        (min(near, key=gap, default=None) or self._new(t)).body = body

    def _search_hands(self, t: float, picture: Picture) -> None:
        known, bodies = [hand.region for hand in self._known_hands()], self._known_bodies()
        interval_s = 1.5 if bodies else 0.19 if known else 0.09
        # A second hand is often right beside the first, so only a body explains a change.
        explained = [replace(body.region, side=0.8 * body.region.side) for body in bodies]
        within = len(known) < 2 and self._hand_search.due(t, picture, interval_s, explained)
        if not within:
            return
        beside = next(self._sides) if known and not bodies else 0
        if beside:
            x = np.clip(known[0].x + beside * 0.6 * known[0].side, 0, picture.shape[1])
            within = Region(float(x), known[0].y, 1.1 * known[0].side)
        regions = self._hands.search(picture, within, doubtful=bool(beside))
        apart = (2.2 if beside else 1.3) * _SAME_HAND_SIDES
        for region in [r for r in regions if all(r.distance(other) > apart for other in known)][: 2 - len(known)]:
            rough = self._hands.read(picture, region)
            hand = rough and self._hands.read(picture, rough.region)
            if hand and hand.presence > (_BESIDE_PRESENCE if beside else 0) and hand.is_sure:
                self._adopt(Follower(self._hands.read, hand, t, picture), t)

    def _adopt(self, hand: Follower[Hand], t: float) -> None:
        """A hand belongs to the body at whose wrist it is. Those without a body are all one person's."""
        for person in self._people:
            if (slot := person.side_for(hand.found)) is not None:
                person.hands[slot] = person.hands[slot] or hand
                return
        if not hand.found.is_sure or any(
            hand.found.palm_pixels * body.metres_per_pixel < 0.25 for body in self._known_bodies()
        ):
            return  # no nearer than a person, and not theirs: a mistake, or somebody in the background
        loose = next((s for s in self._people if not s.body and (s.in_view or not s.last_body)), None) or self._new(t)
        if None in loose.hands:
            loose.hands[loose.hands.index(None)] = hand

    def _new(self, t: float) -> TrackedPerson:
        self._people.append(TrackedPerson(next(self._ids), t))
        return self._people[-1]

    def _drop_doubles(self) -> None:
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
        if np.linalg.norm(person.body[NECK] - given.body[NECK]) < 2 * _SAME_BODY_M:
            return replace(given, hands=person.hands)
    return given


def _same_body(a: Body, b: Body) -> bool:
    gaps = np.linalg.norm(a.points[[HEAD, NECK], :2] - b.points[[HEAD, NECK], :2], axis=1)
    return bool(gaps.max() * min(a.metres_per_pixel, b.metres_per_pixel) < _SAME_BODY_M)


def _same_hand(a: Hand, b: Hand) -> bool:
    return bool(np.linalg.norm(a.points[:, :2] - b.points[:, :2], axis=1).mean() < _SAME_HAND_SIDES * a.region.side)
