"""Who commands: the nearest person, for as long as they stay."""

import math
from dataclasses import replace

from gestured.models.tracking.options import Zone
from gestured.sensors.frames import Frame, Person

_FACING, _TAKEOVER_S = math.radians(45), 2.0
_GRACE_S = 0.5  # for which the operator may be unseen and keep the role
_OPENING_S = 1.0  # people are found one after the other, so the first choice may still be bettered
_DESERTED_S = 5.0  # whoever comes into a room that was empty for this long takes over from nobody


class OperatorSelector:
    """For one sensor."""

    def __init__(self, zone: Zone | None) -> None:
        self._zone = zone
        self.operator: int | None = None
        self._seen_t = self._occupied_t = self._opened_t = -math.inf
        self._facing_since: dict[int, float] = {}

    def observe(self, frame: Frame) -> Frame:
        """With the operator first, or `vacant`."""
        if not frame.people:
            return frame
        t, present = frame.t, [person for person in frame.people if self._in_zone(person)]
        self._facing_since = {p.id: self._facing_since.get(p.id, t) for p in present if p.turn < _FACING}
        if present:
            self._opened_t = t if t - self._occupied_t > _DESERTED_S else self._opened_t
            self._occupied_t = t
        operator = next((person for person in present if person.id == self.operator), None)
        if t - self._opened_t < _OPENING_S or all(person.body is None for person in frame.people):
            operator = min(present, key=lambda p: _distance(p) * (0.85 if p.id == self.operator else 1), default=None)
        elif operator is None and t - self._seen_t > _GRACE_S:
            waited = (p for p in present if t - max(self._facing_since.get(p.id, t), self._seen_t) >= _TAKEOVER_S)
            operator = min(waited, key=_distance, default=None)
        if operator is None:
            return replace(frame, vacant=True)
        self.operator, self._seen_t = operator.id, t
        if operator is frame.people[0]:
            return frame
        return replace(frame, people=(operator, *(person for person in frame.people if person is not operator)))

    def _in_zone(self, person: Person) -> bool:
        if (zone := self._zone) is None:
            return True
        place = person.place
        return place is not None and zone.x[0] <= place[0] <= zone.x[1] and zone.z[0] <= place[2] <= zone.z[1]


def _distance(person: Person) -> float:
    """Without depth it is estimated from their size. A hand that is seen without its body is nearer than any."""
    return 0.0 if (place := person.place) is None else float(place[2])
