"""The decision layer as a whole: reports from all sensors go in, and events come out."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from gestured.models.library.settings import Settings
from gestured.pipelines.candidates import Candidate, MotionCandidate, PoseCandidate, Report
from gestured.pipelines.decision.events import Event, EventSequence, Phase, Reason
from gestured.pipelines.decision.holds import Hold, Holder, Holds
from gestured.pipelines.decision.motions import MotionSelector
from gestured.pipelines.decision.operator import OperatorSelector, PersonKey
from gestured.pipelines.decision.permissions import Permissions
from gestured.pipelines.decision.poses import PoseSelector, is_same_limb
from gestured.pipelines.decision.remaking import RemakeRule
from gestured.pipelines.options import OperatorOptions
from gestured.pipelines.spans import Span


class Decider:
    """Its only time is that of the reports. Each method returns the events that it causes."""

    def __init__(self, run: str, options: OperatorOptions, mode: Collection[str] | None = None) -> None:
        self._everyone_commands, self._now = options.anyone, -math.inf
        self._operators, self._permissions = OperatorSelector(options.zone), Permissions(options)
        self._motions = MotionSelector(self._permissions.is_priority, self._is_motion_command)
        self._poses = defaultdict[str, PoseSelector](lambda: PoseSelector(self._permissions.is_priority))
        self._holds, self._remaking, self._events = Holds(), RemakeRule(self._permissions), EventSequence(run)
        self.set_mode(mode)

    @property
    def operator(self) -> PersonKey | None:
        """None while they are not seen."""
        return self._operators.present_operator

    @property
    def mode(self) -> frozenset[str] | None:
        return self._permissions.mode

    def learn(self, settings: Mapping[str, Settings]) -> list[Event]:
        self._permissions.learn(settings, self._now)
        return self._end_those_off()

    def set_mode(self, names: Collection[str] | None) -> list[Event]:
        """Only these gestures, the engage gesture and priority gestures are on. None is all."""
        self._permissions.set_mode(None if names is None else frozenset(names), self._now)
        return self._end_those_off()

    def set_enrolling(self, is_enrolling: bool) -> list[Event]:
        self._permissions.set_enrolling(is_enrolling, self._now)
        return self.end_holds("enrolling") if is_enrolling else []

    def end_holds(self, reason: Reason) -> list[Event]:
        return self._remove_holders(lambda _holder, _name: True, reason)

    def interrupt(self, sensor: str, reason: Reason = "fault") -> list[Event]:
        """A sensor's frames have stopped, or what it showed before its next frame is unknown."""
        self._operators.lose_sight(sensor)
        self._motions.drop_waiting(sensor)
        self._poses.pop(sensor, None)
        self._remaking.note_break(sensor)
        return self._remove_holders(lambda holder, _name: holder.person.sensor == sensor, reason)

    def forget_people(self, sensor: str) -> None:
        """Its tracker has started anew, with new ids."""
        self._operators.forget(sensor)

    def step(self, report: Report) -> list[Event]:
        self._now, sensor, events = max(self._now, report.t), report.sensor, []
        if not report.is_last:
            self._operators.update(sensor, report.t, report.people)
            self._remaking.note_frame(report)
            events += self._step_poses(report, [each for each in report.candidates if isinstance(each, PoseCandidate)])
        for motion in self._motions.step(report, [c for c in report.candidates if isinstance(c, MotionCandidate)]):
            self._motions.note_command(sensor, motion)
            self._permissions.note_command(motion.label.gesture, self._now)
            self._operators.note_command(PersonKey(sensor, motion.person))
            events.append(
                self._events.next("trigger", sensor, motion, motion.span, report.t, motion.agreeing_pipelines)
            )
        return events

    def _step_poses(self, report: Report, near: Sequence[PoseCandidate]) -> list[Event]:
        sensor, begun = report.sensor, []
        held, released = self._poses[sensor].step(report, near)
        if not (held or released or self._holds.by_gesture):
            return []
        holding = {(Holder.of(sensor, pose), pose.label.gesture): pose for pose in held}
        holding = {key: pose for key, pose in holding.items() if self._is_holding(sensor, pose, near, held)}
        # Newcomers join first, so that a gesture that passes from one person to another does not end.
        for (holder, name), pose in holding.items():
            self._permissions.note_command(name, self._now)
            if not self._holds.has(holder, name):
                self._motions.note_command(sensor, pose)
            if hold := self._holds.put(holder, pose, pose.agreeing_pipelines, report.t):
                begun.append((hold, holder, pose))
            if self._permissions.is_priority(name):
                self._motions.note_priority_hold(sensor, pose, self._holds.by_gesture[name].start)
        events = self._remove_holders(
            lambda holder, name: holder.person.sensor == sensor and (holder, name) not in holding
        )
        for pose in released:
            self._remaking.note_release(pose.label.gesture, PersonKey(sensor, pose.person), report.t)
        for hold in self._holds.by_gesture.values():
            seen = (holder for holder in hold.holders if holder.person.sensor == sensor and self._is_seen(holder))
            if (renewing := next(seen, None)) and hold.take_renewal(report.t):
                events.append(self._hold_event("hold", hold, renewing, hold.holders[renewing], report.t))
        return events + [self._hold_event("begin", hold, holder, pose, report.t) for hold, holder, pose in begun]

    def _is_holding(
        self, sensor: str, pose: PoseCandidate, near: Sequence[PoseCandidate], held: Sequence[PoseCandidate]
    ) -> bool:
        """Whether a pose that somebody holds is a command, or goes on being one."""
        name, holder = pose.label.gesture, Holder.of(sensor, pose)
        if self._holds.has(holder, name):
            is_allowed = not self._is_seen(holder) or self._may_command(holder.person, name)
            return is_allowed and not self._yields_to_priority(sensor, pose, held)
        return (
            pose.state == "still"
            and self._is_seen(holder)
            and self._permissions.is_command(name, self._now)
            and self._may_command(holder.person, name)
            and (name in self._holds.by_gesture or self._remaking.is_made_anew(sensor, pose))  # joining resumes nothing
            and not self._yields_to_priority(sensor, pose, [*held, *(other for other in near if other.score < 1)])
        )

    def _yields_to_priority(self, sensor: str, pose: PoseCandidate, others: Sequence[PoseCandidate]) -> bool:
        return not self._permissions.is_priority(pose.label.gesture) and any(
            other.label.role == "example"
            and is_same_limb(pose, other)
            and self._permissions.is_priority(other.label.gesture)
            and self._may_command(PersonKey(sensor, other.person), other.label.gesture)
            for other in others
        )

    def _is_motion_command(self, sensor: str, motion: Candidate) -> bool:
        name, person = motion.label.gesture, PersonKey(sensor, motion.person)
        if not self._permissions.is_command(name, self._now):
            return False
        # What is reported now may have been made a while ago. A priority gesture counts even so.
        made_t = math.inf if self._permissions.is_priority(name) else motion.span.middle
        return motion.span.middle > self._permissions.switched_on_t(name) and self._may_command(person, name, made_t)

    def _may_command(self, person: PersonKey, name: str, made_t: float = math.inf) -> bool:
        if self._permissions.settings[name].anyone:
            return True
        is_operator = self._operators.is_operator(person) and not self._operators.took_over_after(person, made_t)
        return self._operators.is_in_zone(person) and (self._everyone_commands or is_operator)

    def _is_seen(self, holder: Holder) -> bool:
        return self._operators.is_in_view(holder.person)

    def _end_those_off(self) -> list[Event]:
        return self._remove_holders(lambda _holder, name: not self._permissions.is_on(name), "released")

    def _remove_holders(self, leaves: Callable[[Holder, str], bool], reason: Reason | None = None) -> list[Event]:
        """Without a `reason`, it is whether the last holder is still seen."""
        events = []
        for holder, pose, ended in self._holds.remove(leaves):
            self._remaking.note_end(pose.label.gesture, holder.person, self._now)
            if ended:
                cause = reason or ("released" if self._is_seen(holder) else "person_lost")
                events.append(self._hold_event("end", ended, holder, pose, self._now, cause))
        return events

    def _hold_event(
        self, phase: Phase, hold: Hold, holder: Holder, pose: PoseCandidate, t: float, reason: Reason | None = None
    ) -> Event:
        return self._events.next(phase, holder.person.sensor, pose, Span(hold.start, t), t, hold.pipelines, reason)
