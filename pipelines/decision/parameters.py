"""The tuned numbers of the decision layer."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class OperatorParameters:
    facing_rad: float = math.radians(45)  # someone who is turned further is passing by
    takeover_s: float = 2.0  # longer than a passer-by looks at a robot
    opening_s: float = 1.0  # people are found one after the other, so the first choice may still be bettered
    deserted_s: float = 5.0  # after this long with nobody in view, a newcomer takes over from nobody
    operator_distance_share: float = 0.85  # within the opening, another must be this much nearer, so that none flickers


@dataclass(frozen=True)
class OverlapParameters:
    shared: float = 0.5  # of the shorter span: with more in common, two spans are one performance
    priority_wait_s: float = 4.0  # for a priority motion that is under way: as long as a spotter waits for a rival
    memory_s: float = 60.0  # of past commands: longer than the slowest performance with its wait
    pose_margin: float = 0.3  # of a score, by which another pose must be nearer to replace the held one
    both_sides_share: float = 0.7  # of its score, for a pose of both hands against one that is a half of it
    pose_change_s: float = 0.12  # for which it must be so: three ticks, so that one bad frame changes nothing


@dataclass(frozen=True)
class HoldParameters:
    renewal_s: float = 0.1  # docs/protocol.md promises 10 Hz
    early_s: float = 0.02  # a frame that comes this much before a renewal is due carries it, or 10 fps would give 5 Hz
    late_s: float = 0.05  # renewals catch up with this much delay, so that uneven frames keep the rate
    unseen_s: float = (
        0.25  # for which a holder may be unseen: with a renewal before it, inside a client's lease of 0.4 s
    )
    finding_s: float = 2.0  # after a break, the tracker may take this long to find a pose that was held all along


OPERATOR, OVERLAP, HOLDS = OperatorParameters(), OverlapParameters(), HoldParameters()
