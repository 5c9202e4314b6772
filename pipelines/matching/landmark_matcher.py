"""One person's stream of landmarks, turned into candidates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gestured.models.library.settings import Kind
from gestured.pipelines.matching.motion_templates import MotionTemplates
from gestured.pipelines.matching.pose_templates import Holder, PoseTemplates
from gestured.pipelines.matching.posture_model import Reader, Reading
from gestured.pipelines.matching.postures import MAX_GAP_S, RATE_HZ, Resampler
from gestured.pipelines.matching.spotting import Entry, History, MatchedSpan, Spotter, lowest_scores
from gestured.pipelines.protocol import Candidate, Observation, Position, Side
from gestured.sensors.frames import HAND, LEFT, RIGHT, WRIST, Person

_LOST_S = 0.3


@dataclass(frozen=True)
class Banks:
    motions: MotionTemplates
    poses: PoseTemplates


class LandmarkMatcher:
    """`banks` is asked with every frame, so that gestures can change while a pose is held."""

    def __init__(self, pipeline: str, reader: Reader, banks: Callable[[], Banks]) -> None:
        self.pipeline, self._reader, self._banks = pipeline, reader, banks
        self._channels: dict[int, _Channel] = {}
        self._t = 0.0

    def step(self, view: Observation) -> list[Candidate]:
        banks, found, t, person = self._banks(), [], view.t, view.person
        for reading in (
            self._reader(t, person) if banks.motions.entries or banks.poses.entries or self._channels else ()
        ):
            if np.isfinite(reading.posture).any():
                if reading.channel not in self._channels:
                    self._channels[reading.channel] = _Channel(self.pipeline, banks, t, person)
                found += self._channels[reading.channel].step(t, person, reading, banks)
        for channel in self._channels.values():
            found += channel.outcome(t)
        self._t = t
        return found

    def scores(self, seconds: float) -> dict[str, float]:
        return lowest_scores(pair for channel in self._channels.values() for pair in channel.scores(self._t, seconds))

    def finish(self) -> list[Candidate]:
        return [candidate for channel in self._channels.values() for candidate in channel.finish()]


class _Channel:
    _spotter: Spotter
    _holder: Holder
    _history: History

    def __init__(self, pipeline: str, banks: Banks, t: float, person: Person) -> None:
        self._pipeline, self._seen_t, self._person = pipeline, t, person
        self._side: Side | None = None
        self._restart(t, banks)

    def step(self, t: float, person: Person, reading: Reading, banks: Banks) -> list[Candidate]:
        found = []
        if t - self._seen_t > MAX_GAP_S:
            found = self.finish()
            self._restart(t, banks)
        self._seen_t, self._person, self._side = t, person, reading.side
        if banks.motions is not self._spotter.bank:
            found += self.finish()
            self._spotter = Spotter(banks.motions)
        for posture in self._resampler.push(np.array([t]), reading.posture)[1]:
            recent = self._history.add(posture)
            self._holder.step(banks.poses, self._history.tick, recent)
            if hold := self._holder.hold:
                # One performance, one event: the way into a pose and out of it is no motion besides.
                self._spotter.give_way(self._history.tick, hold.first)
            if banks.motions.entries:
                found += map(
                    self._triggered, self._spotter.step(self._history.tick, banks.motions.costs(recent), recent)
                )
        return found

    def outcome(self, t: float) -> list[Candidate]:
        """The pose that is held, through a few lost frames too. Or, once nothing is seen, the motions that waited."""
        if t - self._seen_t > _LOST_S:
            self._holder.hold = None
            return self.finish()
        hold = self._holder.hold
        return [self._candidate(hold.entry, "pose", hold.score, self._time(hold.first), t)] if hold else []

    def finish(self) -> list[Candidate]:
        return [self._triggered(spot) for spot in self._spotter.finish()]

    def scores(self, t: float, seconds: float) -> list[tuple[str, float]]:
        seen_s = seconds - (t - self._seen_t)
        return [*self._spotter.scores(round(seen_s * RATE_HZ)), *self._holder.scores()] if seen_s > 0 else []

    def _restart(self, t: float, banks: Banks) -> None:
        self._origin_t, self._history = t, History(len(banks.motions.layout.neutral))
        self._resampler = Resampler(banks.motions.layout)
        self._spotter = Spotter(banks.motions)
        self._holder = Holder()

    def _time(self, tick: int) -> float:
        """A tick is the mean of the interval that it ends."""
        return self._origin_t + max(tick - 0.5, 0) / RATE_HZ

    def _triggered(self, spot: MatchedSpan) -> Candidate:
        return self._candidate(spot.entry, "motion", spot.score, self._time(spot.first), self._time(spot.last))

    def _candidate(self, entry: Entry, kind: Kind, score: float, start: float, end: float) -> Candidate:
        side, person = entry.side or self._side, self._person
        return Candidate(
            entry.gesture, kind, score, start, end, self._pipeline, person.id, side, _position(person, side)
        )


def _position(person: Person, side: Side | None) -> Position | None:
    """Of the acting hand, or midway between both."""
    if not person.measured or person.body is None or side is None:
        return None
    sides = np.array({"left": [LEFT], "right": [RIGHT], "both": [LEFT, RIGHT]}[side])
    hands = person.body[sides + HAND]
    x, y, z = np.where(np.isfinite(hands), hands, person.body[sides + WRIST]).mean(axis=0).tolist()
    return (x, y, z) if np.isfinite(x) else None
