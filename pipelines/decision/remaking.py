"""The rule that a pose which ended has to be made anew, so that a robot never resumes by itself."""

import math

from gestured.pipelines.candidates import PoseCandidate, Report
from gestured.pipelines.decision.operator import PersonKey
from gestured.pipelines.decision.parameters import HOLDS, OPERATOR
from gestured.pipelines.decision.permissions import Permissions


class RemakeRule:
    def __init__(self, permissions: Permissions) -> None:
        self._permissions = permissions
        # By gesture: whose hold ended, and when, without the person being seen to leave the pose.
        self._unreleased: dict[str, dict[PersonKey, float]] = {}
        self._resumed_t: dict[str, float] = {}  # by sensor: when it first showed somebody after a break
        self._seen_t: dict[PersonKey, float] = {}  # of the people in `_unreleased`

    def is_made_anew(self, sensor: str, pose: PoseCandidate) -> bool:
        name, permissions = pose.label.gesture, self._permissions
        if permissions.settings[name].resume:
            return True
        unreleased = self._unreleased.get(name, {})
        unmatched_until = max(self._resumed_t.get(sensor, -math.inf), permissions.added_t(name))
        # Someone who comes into view in the pose may be anybody who was holding it, under a new id.
        if not pose.was_seen_entering and (unreleased or pose.entered_t < unmatched_until + HOLDS.finding_s):
            return False
        ended_t = unreleased.get(PersonKey(sensor, pose.person), -math.inf)
        return pose.entered_t > max(
            ended_t, unmatched_until, permissions.switched_on_t(name), permissions.engaged_t(name)
        )

    def note_frame(self, report: Report) -> None:
        if report.people and self._resumed_t.get(report.sensor) == math.inf:
            self._resumed_t[report.sensor] = report.t
        for person in report.people if self._seen_t else ():
            if (key := PersonKey(report.sensor, person.id)) in self._seen_t:
                self._seen_t[key] = report.t

    def note_break(self, sensor: str) -> None:
        self._resumed_t[sensor] = math.inf

    def note_end(self, name: str, person: PersonKey, t: float) -> None:
        self._forget_departed(name, t)
        self._unreleased.setdefault(name, {})[person] = self._seen_t[person] = t

    def note_release(self, name: str, person: PersonKey, t: float) -> None:
        if name in self._unreleased:
            self._unreleased[name].pop(person, None)
            self._forget_departed(name, t)

    def _forget_departed(self, name: str, t: float) -> None:
        """Whoever has long gone is forgotten only once somebody has made the pose since."""
        kept = {
            key: end
            for key, end in self._unreleased.pop(name, {}).items()
            if t - self._seen_t[key] < OPERATOR.deserted_s
        }
        if kept:
            self._unreleased[name] = kept
        self._seen_t = {key: self._seen_t[key] for people in self._unreleased.values() for key in people}
