"""Priority and overlap among poses: which of the near ones each person holds, whether or not that is a command."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gestured.pipelines.candidates import Candidate, Label, PoseCandidate, Report
from gestured.pipelines.decision.parameters import HOLDS
from gestured.pipelines.decision.parameters import OVERLAP as PARAMS


class _Key(NamedTuple):
    person: int
    channel: int
    label: Label

    @classmethod
    def of(cls, pose: PoseCandidate) -> _Key:
        return cls(pose.person, pose.channel, pose.label)


@dataclass
class _Winner:
    pose: PoseCandidate
    outscored_t: float | None = None


class HeldPoses(NamedTuple):
    """`released`: those that were seen to be left, or to be changed for another."""

    held: list[PoseCandidate]
    released: list[PoseCandidate]


class PoseSelector:
    """For one sensor."""

    def __init__(self, is_priority: Callable[[str], bool]) -> None:
        self._is_priority = is_priority
        self._winners: dict[_Key, _Winner] = {}

    def step(self, report: Report, poses: Sequence[PoseCandidate]) -> HeldPoses:
        if not (poses or self._winners):
            return HeldPoses([], [])
        near = {_Key.of(pose): pose for pose in sorted(poses, key=_rank) if pose.state != "released"}
        released = [pose for pose in poses if pose.state == "released"]
        in_view = {person.id for person in report.people}
        before, self._winners = self._winners, {}
        for key, winner in before.items():
            if key in near:
                winner.pose = near[key]
                nearest = self._nearest(winner.pose, near.values())
                if _is_replaced(winner, nearest, report.t) or self._is_taken(winner.pose):
                    released.append(winner.pose)
                    continue
            # It lasts through a few frames in which the person is not seen.
            if key in near or (key.person not in in_view and report.t - winner.pose.span.end <= HOLDS.unseen_s):
                self._winners[key] = winner
        for key, pose in near.items():
            if pose.state == "still" and pose is self._nearest(pose, near.values()) and not self._is_taken(pose):
                self._winners[key] = _Winner(pose)
        held = [winner.pose for winner in self._winners.values() if winner.pose.label.role == "example"]
        return HeldPoses(held, [pose for pose in released if pose.label.role == "example"])

    def _nearest(self, pose: PoseCandidate, ranked: Iterable[PoseCandidate]) -> PoseCandidate:
        """A pose of both hands ranks better than it scores. Unless it matches, that must not block one that does."""
        rivals = (other for other in ranked if other.score < 1 or other.score <= pose.score)
        return next(other for other in rivals if self._competes(pose, other))

    def _is_taken(self, pose: PoseCandidate) -> bool:
        return any(self._competes(pose, winner.pose) for winner in self._winners.values())

    def _competes(self, a: PoseCandidate, b: PoseCandidate) -> bool:
        """A limb holds one pose at a time. A priority gesture competes only with its own counterexamples."""
        names = a.label.gesture, b.label.gesture
        return is_same_limb(a, b) and (names[0] == names[1] or not any(map(self._is_priority, names)))


def _rank(pose: PoseCandidate) -> float:
    return pose.score * (PARAMS.both_sides_share if pose.side == "both" else 1)


def _is_replaced(winner: _Winner, nearest: PoseCandidate, t: float) -> bool:
    if _rank(winner.pose) <= _rank(nearest) + PARAMS.pose_margin:
        winner.outscored_t = None
    elif winner.outscored_t is None:
        winner.outscored_t = t
    return winner.outscored_t is not None and t - winner.outscored_t >= PARAMS.pose_change_s


def is_same_limb(a: Candidate, b: Candidate) -> bool:
    """Not if they are different people's, or of one person's two hands."""
    return a.person == b.person and {a.side, b.side} != {"left", "right"}
