"""Holds: one `begin` and one `end` for a gesture, however many people hold it, and renewals in between."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gestured.pipelines.candidates import PoseCandidate
from gestured.pipelines.decision.operator import PersonKey
from gestured.pipelines.decision.parameters import HOLDS as PARAMS


class Holder(NamedTuple):
    """One person's body or hand."""

    person: PersonKey
    pipeline: str
    channel: int

    @classmethod
    def of(cls, sensor: str, pose: PoseCandidate) -> Holder:
        return cls(PersonKey(sensor, pose.person), pose.pipeline, pose.channel)


@dataclass
class Hold:
    """holders: each with its latest candidate, in order of joining. `start` and `pipelines` are the first's."""

    start: float
    pipelines: list[str]
    holders: dict[Holder, PoseCandidate]
    renewal_due: float

    def take_renewal(self, t: float) -> bool:
        """Whether one is due with a frame at this time."""
        if t < self.renewal_due - PARAMS.early_s:
            return False
        self.renewal_due = max(self.renewal_due, t - PARAMS.late_s) + PARAMS.renewal_s
        return True


class Departure(NamedTuple):
    """`ended` is the hold, if this was its last holder."""

    holder: Holder
    pose: PoseCandidate
    ended: Hold | None


class Holds:
    def __init__(self) -> None:
        self.by_gesture: dict[str, Hold] = {}

    def has(self, holder: Holder, name: str) -> bool:
        return name in self.by_gesture and holder in self.by_gesture[name].holders

    def put(self, holder: Holder, pose: PoseCandidate, pipelines: list[str], t: float) -> Hold | None:
        """Adds a holder, or brings it up to date. Returns the hold if this begins it."""
        if hold := self.by_gesture.get(name := pose.label.gesture):
            hold.holders[holder] = pose
            return None
        self.by_gesture[name] = Hold(pose.span.start, pipelines, {holder: pose}, t + PARAMS.renewal_s)
        return self.by_gesture[name]

    def remove(self, leaves: Callable[[Holder, str], bool]) -> Iterator[Departure]:
        """The holders for whom `leaves` is true, given the gesture's name."""
        for name, hold in list(self.by_gesture.items()):
            for holder in [holder for holder in hold.holders if leaves(holder, name)]:
                pose = hold.holders.pop(holder)
                yield Departure(holder, pose, None if hold.holders else self.by_gesture.pop(name))
