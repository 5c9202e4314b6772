"""Priority and overlap among poses: which of the near ones each person holds, whether or not that is a command."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gestured.pipelines.candidates import Candidate, Label, PoseCandidate, Report
from gestured.pipelines.decision.parameters import HOLDS
from gestured.pipelines.decision.parameters import OVERLAP as PARAMS


class _Contest(NamedTuple):
    """One pose at a time wins it. Each priority `gesture` has its own, against nothing but its counterexamples."""

    person: int
    pipeline: str
    channel: int
    gesture: str | None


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
        self._winners: dict[_Contest, _Winner] = {}

    def step(self, report: Report, poses: Sequence[PoseCandidate]) -> HeldPoses:
        if not (poses or self._winners):
            return HeldPoses([], [])
        contests, released = defaultdict[_Contest, dict[Label, PoseCandidate]](dict), []
        for pose in poses:
            if pose.state == "released":
                released.append(pose)
            else:
                contests[self._contest(pose)][pose.label] = pose
        # Keyed anew, because a held gesture may have been given priority, or have lost it.
        before, self._winners = {self._contest(winner.pose): winner for winner in self._winners.values()}, {}
        for contest, rivals in contests.items():
            nearest, winner = min(rivals.values(), key=lambda pose: pose.score), before.get(contest)
            if winner and winner.pose.label in rivals:
                winner.pose = rivals[winner.pose.label]
                if not _is_replaced(winner, nearest, report.t):
                    self._winners[contest] = winner
                    continue
                released.append(winner.pose)
            if nearest.state == "still":
                self._winners[contest] = _Winner(nearest)
        in_view = {person.id for person in report.people}
        for contest, winner in before.items():  # through a few frames in which the person is not seen
            if contest.person not in in_view and report.t - winner.pose.span.end <= HOLDS.unseen_s:
                self._winners.setdefault(contest, winner)
        held = [winner.pose for winner in self._winners.values() if winner.pose.label.role == "example"]
        return HeldPoses(held, [pose for pose in released if pose.label.role == "example"])

    def _contest(self, pose: PoseCandidate) -> _Contest:
        name = pose.label.gesture
        return _Contest(pose.person, pose.pipeline, pose.channel, name if self._is_priority(name) else None)


def _is_replaced(winner: _Winner, nearest: PoseCandidate, t: float) -> bool:
    if winner.pose.score <= nearest.score + PARAMS.pose_margin:
        winner.outscored_t = None
    elif winner.outscored_t is None:
        winner.outscored_t = t
    return winner.outscored_t is not None and t - winner.outscored_t >= PARAMS.pose_change_s


def is_same_limb(a: Candidate, b: Candidate) -> bool:
    """Not if they are different people's, or of one person's two hands."""
    return a.person == b.person and {a.side, b.side} != {"left", "right"}
