"""Who commands: one operator for all sensors."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gestured.pipelines.candidates import UNTRACKED, PersonState
from gestured.pipelines.decision.parameters import OPERATOR as PARAMS
from gestured.pipelines.options import Zone


class PersonKey(NamedTuple):
    """Each sensor has ids of its own, and nothing tells who is who between sensors."""

    sensor: str
    person: int


class OperatorSelector:
    """`operator` stays set while they are unseen, until somebody else takes over."""

    def __init__(self, zone: Zone | None) -> None:
        self._zone = zone
        self.operator: PersonKey | None = None
        self._t = self._seen_t = self._opened_t = self._took_over_t = -math.inf
        # By sensor.
        self._in_view: dict[str, dict[int, PersonState]] = {}
        self._facing_since: dict[str, dict[int, float]] = {}
        self._occupied_t: dict[str, float] = {}

    @property
    def present_operator(self) -> PersonKey | None:
        return (
            self.operator
            if self.operator and self.is_in_view(self.operator) and self.is_in_zone(self.operator)
            else None
        )

    def is_in_view(self, key: PersonKey) -> bool:
        return key.person in self._in_view.get(key.sensor, ())

    def is_in_zone(self, key: PersonKey) -> bool:
        """With a zone, not if they cannot be placed."""
        if self._zone is None:
            return True
        state = self._in_view.get(key.sensor, {}).get(key.person)
        return state is not None and state.place is not None and self._zone.contains(*state.place)

    def is_operator(self, key: PersonKey) -> bool:
        if key.person != UNTRACKED:
            return key == self.operator
        # A figure that only the depth pipelines see is taken for the operator, unless it may be somebody else.
        if self._in_view.get(key.sensor):
            return self.present_operator is not None and self.present_operator.sensor == key.sensor
        if self.operator is None or self.operator.sensor == key.sensor:
            return True
        return self._t - self._seen_t >= (PARAMS.deserted_s if self.operator.person == UNTRACKED else PARAMS.takeover_s)

    def took_over_after(self, key: PersonKey, t: float) -> bool:
        """Whether this operator was still a bystander at that time."""
        return key == self.operator and self._took_over_t > t

    def note_command(self, key: PersonKey) -> None:
        """An untracked figure is seen only when it commands. That keeps control at its sensor."""
        if key.person == UNTRACKED and self.is_operator(key):
            is_tracked_there = (
                self.operator and self.operator.sensor == key.sensor and self.operator.person != UNTRACKED
            )
            self.operator, self._seen_t = self.operator if is_tracked_there else key, self._t

    def appoint(self, key: PersonKey) -> None:
        self.operator, self._seen_t, self._opened_t = key, self._t, -math.inf

    def lose_sight(self, sensor: str) -> None:
        """Its frames have stopped. The operator keeps the role, in case they come back soon."""
        self._in_view.pop(sensor, None)
        self._facing_since.pop(sensor, None)

    def forget(self, sensor: str) -> None:
        """Its tracker has started anew, so its ids no longer mean the same people."""
        self.lose_sight(sensor)
        self._occupied_t.pop(sensor, None)
        if self.operator and self.operator.sensor == sensor:
            self.operator = None

    def update(self, sensor: str, t: float, people: Sequence[PersonState]) -> None:
        self._t, self._in_view[sensor] = max(self._t, t), {person.id: person for person in people}
        if people and not self._keeps_the_role(sensor, t):
            self._choose(sensor, t, people)

    def _keeps_the_role(self, sensor: str, t: float) -> bool:
        """The usual case: the operator's body is seen again, and the choice is no longer open."""
        operator = self.present_operator
        if not (operator and operator.sensor == sensor and self._state(operator).place):
            return False
        if t - self._opened_t < PARAMS.opening_s or t - self._seen_t > PARAMS.deserted_s:
            return False
        self._seen_t = self._occupied_t[sensor] = t
        return True

    def _choose(self, sensor: str, t: float, people: Sequence[PersonState]) -> None:
        present = [key for person in people if self.is_in_zone(key := PersonKey(sensor, person.id))]
        before = self._facing_since.get(sensor, {})
        facing = (key.person for key in present if self._state(key).turn < PARAMS.facing_rad)
        facing_since = self._facing_since[sensor] = {person: before.get(person, t) for person in facing}
        is_elsewhere = self.operator is not None and self.operator.sensor != sensor
        if present:
            occupied_t = max([*self._occupied_t.values(), self._seen_t if is_elsewhere else -math.inf])
            self._opened_t = t if t - occupied_t > PARAMS.deserted_s else self._opened_t
            self._occupied_t[sensor] = t
        if t - self._opened_t < PARAMS.opening_s:
            chosen = self._nearest([*present, *filter(None, [self.present_operator])])
        elif not is_elsewhere and all(person.place is None for person in people):
            chosen = self._nearest(present)  # hands without a body cannot face the camera, and their ids do not last
        elif self.operator in present:
            chosen = self.operator
        else:
            since = {key: max(facing_since.get(key.person, t), self._seen_t) for key in present}
            chosen = self._nearest([key for key in present if t - since[key] >= PARAMS.takeover_s])
            self._took_over_t = t if chosen else self._took_over_t
        if chosen and chosen.sensor == sensor:
            self.operator, self._seen_t = chosen, t

    def _state(self, key: PersonKey) -> PersonState:
        return self._in_view[key.sensor][key.person]

    def _nearest(self, keys: Sequence[PersonKey]) -> PersonKey | None:
        """To their own sensor. A hand that is seen without its body is nearer than any."""

        def distance(key: PersonKey) -> float:
            place = self._state(key).place
            return 0.0 if place is None else place[1] * (PARAMS.operator_distance_share if key == self.operator else 1)

        return min(keys, key=distance, default=None)
