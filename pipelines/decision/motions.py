"""Priority and overlap among motions: one event for each performance."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from gestured.pipelines.candidates import Candidate, MotionCandidate, PoseCandidate, Report
from gestured.pipelines.decision.operator import PersonKey
from gestured.pipelines.decision.parameters import OVERLAP as PARAMS
from gestured.pipelines.decision.poses import is_same_limb
from gestured.pipelines.spans import Span


class MotionSelector:
    def __init__(self, is_priority: Callable[[str], bool], is_command: Callable[[str, Candidate], bool]) -> None:
        """is_command: whether a sensor's candidate is one just now, by who made it and which gesture it is."""
        self._is_priority, self._is_command = is_priority, is_command
        self._waiting: dict[str, list[MotionCandidate]] = {}  # by sensor
        self._commands: list[tuple[PersonKey, Candidate]] = []
        # The latest of each, by sensor and gesture.
        self._priority_holds: dict[tuple[str, str], tuple[PoseCandidate, Span]] = {}

    def step(self, report: Report, motions: Sequence[MotionCandidate]) -> Iterator[MotionCandidate]:
        """Those to trigger. The caller passes each to `note_command` before it takes the next."""
        sensor, waiting = report.sensor, self._waiting.pop(report.sensor, [])
        if not (motions or waiting):
            return
        winners = self._span_winners([motion for motion in motions if motion.is_complete])
        for motion in sorted([*waiting, *winners], key=self._order):
            if not self._is_command(sensor, motion) or self._repeats_a_command(sensor, motion):
                continue
            if self._is_part_of_a_priority_hold(sensor, motion):
                continue
            may_wait = not report.is_last and report.t - motion.span.end < PARAMS.priority_wait_s
            if may_wait and any(self._waits_for(sensor, motion, other) for other in motions):
                self._waiting.setdefault(sensor, []).append(motion)
            else:
                yield motion

    def note_command(self, sensor: str, candidate: Candidate) -> None:
        """Of a motion that was triggered, or a pose that began."""
        recent = (each for each in self._commands if candidate.span.end - each[1].span.end < PARAMS.memory_s)
        self._commands = [*recent, (PersonKey(sensor, candidate.person), candidate)]

    def note_priority_hold(self, sensor: str, pose: PoseCandidate, start: float) -> None:
        self._priority_holds[sensor, pose.label.gesture] = pose, Span(start, pose.span.end)

    def drop_waiting(self, sensor: str) -> None:
        self._waiting.pop(sensor, None)

    def _order(self, motion: MotionCandidate) -> tuple[bool, float, float]:
        """Priority gestures first, and otherwise as they were made."""
        return not self._is_priority(motion.label.gesture), motion.span.end, motion.score

    def _span_winners(self, motions: Sequence[MotionCandidate]) -> Iterator[MotionCandidate]:
        """For each span, the gesture that explains it best, and every priority gesture.

        A counterexample or a gesture that is off can win too. It gives no event, and so keeps a
        performance from being taken for its neighbour. A priority gesture loses only to its own counterexamples.
        """
        by_span = defaultdict(list)
        for motion in motions:
            by_span[motion.person, motion.span].append(motion)
        for rivals in by_span.values():
            for motion in (motion for motion in rivals if motion.label.role == "example"):
                name = motion.label.gesture
                if self._is_priority(name):
                    others = [rival for rival in rivals if rival.label.gesture == name]
                else:
                    others = [rival for rival in rivals if not self._is_priority(rival.label.gesture)]
                if motion is max(others, key=lambda rival: rival.evidence):
                    yield motion

    def _waits_for(self, sensor: str, motion: MotionCandidate, other: MotionCandidate) -> bool:
        """Whether the same performance may yet turn out to be a priority gesture."""
        return (
            not other.is_complete
            and other.label.role == "example"
            and other.person == motion.person
            and other.span.start < motion.span.middle
            and self._is_priority(other.label.gesture)
            and not self._is_priority(motion.label.gesture)
            and self._is_command(sensor, other)
        )

    def _is_part_of_a_priority_hold(self, sensor: str, motion: MotionCandidate) -> bool:
        return not self._is_priority(motion.label.gesture) and any(
            held_at == sensor and is_same_limb(pose, motion) and span.overlaps(motion.span, PARAMS.shared)
            for (held_at, _), (pose, span) in self._priority_holds.items()
        )

    def _repeats_a_command(self, sensor: str, motion: MotionCandidate) -> bool:
        """The same gesture from anyone, or any from the same person. Nothing but itself stops a priority gesture."""
        name, person = motion.label.gesture, PersonKey(sensor, motion.person)
        return any(
            _is_same_performance(earlier, motion)
            for commander, earlier in self._commands
            if earlier.label.gesture == name or (commander == person and not self._is_priority(name))
        )


def _is_same_performance(earlier: Candidate, motion: MotionCandidate) -> bool:
    """Of a pose only the beginning counts: one pipeline may see the way into it and out again as a motion."""
    if isinstance(earlier, PoseCandidate):
        return all(map(motion.span.surrounds, earlier.span))
    return earlier.span.overlaps(motion.span, PARAMS.shared)
