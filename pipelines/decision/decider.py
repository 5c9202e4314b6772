"""From every pipeline's candidates to events: one for each performance, and holds that always end."""

import math
import secrets
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from gestured.models.library.settings import Settings
from gestured.pipelines.options import OperatorOptions
from gestured.pipelines.protocol import Candidate, PipelineScore, Position, Report, Side

Phase = Literal["trigger", "begin", "hold", "end"]
Reason = Literal["released", "person_lost", "fault", "enrolling", "shutdown"]

WIRE_VERSION = 1
_RENEWAL_S = 0.1
_UNSEEN_GRACE_S = 0.25  # with a renewal before it, still inside a client's lease of 0.4 s
_ALREADY_HELD_S = 0.25  # a pose that settles this soon after a break was being held all along
_SHARED = 0.5
_ANY_TIME = OperatorOptions()


@dataclass(frozen=True)
class Event:
    """The fields of docs/protocol.md. Times are on the frames' clock until the daemon sends them."""

    v: int
    run: str
    seq: int
    gesture: str
    phase: Phase
    confidence: float
    start: float
    end: float
    time: float
    sensor: str
    person: int
    pipelines: list[str]
    side: Side | None
    position: Position | None
    reason: Reason | None = None
    age_ms: float = 0.0
    explain: dict[str, PipelineScore] | None = None


@dataclass
class _Opinion:
    """The best candidate for a gesture, and all pipelines that agree."""

    best: Candidate
    sensor: str
    pipelines: list[str]


@dataclass
class _Hold:
    opinion: _Opinion
    renewal_due: float


class Decider:
    def __init__(self, operator: OperatorOptions = _ANY_TIME) -> None:
        self._operator, self._engaged_until = operator, -math.inf
        self.mode: frozenset[str] | None = None
        self.run = secrets.token_hex(8)
        self._settings: Mapping[str, Settings] = {}
        self._sent = Counter[str]()
        self._holds: dict[str, _Hold] = {}
        self._commands: deque[_Opinion] = deque(maxlen=8)
        self._enrolling = False
        self._now = -math.inf
        # A pose that settled before its gesture's time, or its sensor's, has to be made anew.
        self._spent_until: dict[str, float] = {}
        self._resumed: dict[str, float] = {}

    def learn(self, settings: Mapping[str, Settings]) -> list[Event]:
        before, self._settings = self._settings, settings
        for name in settings.keys() - {name for name, old in before.items() if old.enabled}:
            self._spent_until[name] = self._now
        return self._end_forbidden()

    def set_mode(self, names: frozenset[str] | None) -> list[Event]:
        """Only these gestures, and priority ones, are commands. None is all."""
        self._spent_until |= {name: self._now for name in self._settings if not self._allowed(name)}
        self.mode = names
        return self._end_forbidden()

    def _end_forbidden(self) -> list[Event]:
        return [self._end(name, "released") for name in list(self._holds) if not self._allowed(name)]

    def set_enrolling(self, enrolling: bool) -> list[Event]:
        """While a gesture is taught, nothing but priority gestures is a command."""
        self._enrolling = enrolling
        self._spent_until |= {name: self._now for name, settings in self._settings.items() if not settings.priority}
        return self.end_holds("enrolling") if enrolling else []

    def end_holds(self, reason: Reason, sensor: str | None = None) -> list[Event]:
        if sensor is not None:
            self._resumed[sensor] = math.inf
        return [
            self._end(name, reason) for name, hold in list(self._holds.items()) if sensor in (None, hold.opinion.sensor)
        ]

    def step(self, report: Report) -> list[Event]:
        self._now = max(self._now, report.t)
        if report.people and self._resumed.get(report.sensor) == math.inf:
            self._resumed[report.sensor] = report.t + _ALREADY_HELD_S
        if not report.candidates and not self._holds:
            return []
        opinions: dict[tuple[str, int], _Opinion] = {}
        for candidate in sorted(report.candidates, key=self._precedence):
            if self._counts(candidate, report.sensor):
                opinion = opinions.setdefault(
                    (candidate.gesture, candidate.person), _Opinion(candidate, report.sensor, [])
                )
                near = (name for name, v in (candidate.explain or {}).items() if v.score is not None and v.score < 1)
                opinion.pipelines = list(dict.fromkeys([*opinion.pipelines, candidate.pipeline, *near]))
        events = self._keep_holds(report, opinions)
        for opinion in opinions.values():
            name = opinion.best.gesture
            if opinion.best.kind == "motion":
                events += self._trigger(opinion, report.t)
            elif name not in self._holds:
                self._holds[name] = _Hold(opinion, report.t + _RENEWAL_S)
                self._commands.append(opinion)
                events.append(self._event(opinion, "begin", report.t))
        return events

    def _precedence(self, candidate: Candidate) -> tuple[bool, float]:
        return not (self._allowed(candidate.gesture) and self._settings[candidate.gesture].priority), candidate.score

    def _allowed(self, name: str) -> bool:
        settings = self._settings.get(name)
        is_on = not self._enrolling and (self.mode is None or name in self.mode or name == self._operator.engage)
        return settings is not None and settings.enabled and (settings.priority or is_on)

    def _counts(self, candidate: Candidate, sensor: str) -> bool:
        spent_until = self._spent_until.get(candidate.gesture, -math.inf)
        if candidate.kind == "pose":
            fresh = candidate.start > max(spent_until, self._resumed.get(sensor, -math.inf))
        else:
            fresh = (candidate.start + candidate.end) / 2 > spent_until
        if not (fresh and self._allowed(name := candidate.gesture)):
            return False
        if self._operator.engage in (None, name) or self._now <= self._engaged_until:
            self._engaged_until = self._now + self._operator.engage_s
        elif not self._settings[name].priority:
            self._spent_until[name] = self._now  # a pose that is held already does not begin with the engaging
            return False
        return True

    def _keep_holds(self, report: Report, opinions: Mapping[tuple[str, int], _Opinion]) -> list[Event]:
        events = []
        for name, hold in list(self._holds.items()):
            last = hold.opinion.best
            if hold.opinion.sensor != report.sensor:
                continue
            if opinion := opinions.get((name, last.person)):
                hold.opinion = opinion
                if report.t >= hold.renewal_due - _RENEWAL_S / 5:
                    hold.renewal_due = max(hold.renewal_due, report.t - _RENEWAL_S / 2) + _RENEWAL_S
                    events.append(self._event(opinion, "hold", report.t))
            elif last.person in report.people:
                events.append(self._end(name, "released"))
            elif report.t - last.end > _UNSEEN_GRACE_S:
                events.append(self._end(name, "person_lost"))
        return events

    def _trigger(self, opinion: _Opinion, t: float) -> list[Event]:
        urgent = self._settings[opinion.best.gesture].priority
        for earlier in self._commands:
            repeated = earlier.best.gesture == opinion.best.gesture
            same_person = (earlier.sensor, earlier.best.person) == (opinion.sensor, opinion.best.person)
            if (repeated or (same_person and not urgent)) and _overlap(earlier.best, opinion.best):
                return []
        self._commands.append(opinion)
        return [self._event(opinion, "trigger", t)]

    def _end(self, name: str, reason: Reason) -> Event:
        opinion = self._holds.pop(name).opinion
        self._spent_until[name] = opinion.best.end - _ALREADY_HELD_S if reason == "released" else self._now
        return self._event(opinion, "end", self._now, reason)

    def _event(self, opinion: _Opinion, phase: Phase, t: float, reason: Reason | None = None) -> Event:
        best = opinion.best
        self._sent[best.gesture] += 1
        return Event(
            WIRE_VERSION,
            self.run,
            self._sent[best.gesture],
            best.gesture,
            phase,
            round(1 - best.score**2 / 2, 3),
            best.start,
            t if best.kind == "pose" else best.end,
            t,
            opinion.sensor,
            best.person,
            opinion.pipelines,
            best.side,
            best.position,
            reason,
            explain=best.explain if phase in ("trigger", "begin") else None,
        )


def _overlap(earlier: Candidate, motion: Candidate) -> bool:
    """Of a pose only the beginning counts: one pipeline may see the way into it and out again as a motion."""
    if earlier.kind == "pose":
        return motion.start < earlier.start and earlier.end < motion.end
    shared = min(earlier.end, motion.end) - max(earlier.start, motion.start)
    return shared > _SHARED * min(earlier.end - earlier.start, motion.end - motion.start)
