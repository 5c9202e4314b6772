"""One person's stream of landmarks, turned into candidates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gestured.pipelines.base import Candidate, Position, Side
from gestured.pipelines.holding import Holder, PoseBank
from gestured.pipelines.postures import MAX_GAP_S, RATE_HZ, Anatomy, Resampler
from gestured.pipelines.spotting import MotionBank, Spot, Spotter
from gestured.sensors.frames import HAND, LEFT, RIGHT, WRIST, Floats, Person

_HISTORY_TICKS = 768  # the longest take at its slowest, and the wait for a rival


@dataclass(frozen=True)
class Banks:
    motions: MotionBank
    poses: PoseBank


class PostureWatcher:
    """`banks` is asked with every frame, so that gestures can change while a pose is held."""

    _spotter: Spotter

    def __init__(
        self,
        pipeline: str,
        anatomy: Anatomy,
        postures: Callable[[Floats | None, Floats | None], Floats | None],
        banks: Callable[[], Banks],
    ) -> None:
        self._pipeline, self._anatomy, self._postures, self._banks = pipeline, anatomy, postures, banks
        self._history = np.empty((2 * _HISTORY_TICKS, len(anatomy.neutral)), np.float32)
        self._person = Person(0)
        self._seen_t = -np.inf
        self._restart(0.0)

    def step(self, t: float, person: Person) -> list[Candidate]:
        postures = self._postures(*(None if points is None else points[None] for points in (person.body, person.hands)))
        if postures is None or not np.isfinite(postures).any():
            return []
        found = []
        if t - self._seen_t > MAX_GAP_S:
            found = self.finish()
            self._restart(t)
        self._seen_t, self._person = t, person
        banks = self._banks()
        if banks.motions is not self._spotter.bank:
            found += self.finish()
            self._spotter = Spotter(banks.motions)
        for posture in self._resampler.push(np.array([t]), postures)[1]:
            recent = self._remember(posture)
            self._holder.step(banks.poses, self._tick, recent)
            if hold := self._holder.hold:
                # One performance, one event: the way into a pose and out of it is no motion besides.
                self._spotter.give_way(self._tick, hold.first)
            found += map(self._triggered, self._spotter.step(self._tick, recent))
        if hold := self._holder.hold:
            entry, start = hold.entry, self._time(hold.first)
            position = _position(person, entry.side)
            found.append(
                Candidate(entry.gesture, "pose", hold.score, start, t, self._pipeline, person.id, entry.side, position)
            )
        return found

    def finish(self) -> list[Candidate]:
        return [self._triggered(spot) for spot in self._spotter.finish()]

    def _restart(self, t: float) -> None:
        self._origin_t, self._tick, self._filled = t, -1, 0
        self._resampler = Resampler(self._anatomy)
        self._spotter = Spotter(self._banks().motions)
        self._holder: Holder = Holder()

    def _remember(self, posture: Floats) -> Floats:
        if self._filled == len(self._history):
            self._history[:_HISTORY_TICKS] = self._history[_HISTORY_TICKS:]
            self._filled = _HISTORY_TICKS
        self._history[self._filled] = posture
        self._filled += 1
        self._tick += 1
        return self._history[: self._filled]

    def _time(self, tick: int) -> float:
        """A tick is the mean of the interval that it ends."""
        return self._origin_t + max(tick - 0.5, 0) / RATE_HZ

    def _triggered(self, spot: Spot) -> Candidate:
        entry, person = spot.entry, self._person
        span = self._time(spot.first), self._time(spot.last)
        position = _position(person, entry.side)
        return Candidate(entry.gesture, "motion", spot.score, *span, self._pipeline, person.id, entry.side, position)


def _position(person: Person, side: Side | None) -> Position | None:
    """Of the acting hand, or midway between both."""
    if not person.measured or person.body is None or side is None:
        return None
    sides = np.array({"left": [LEFT], "right": [RIGHT], "both": [LEFT, RIGHT]}[side])
    hands = person.body[sides + HAND]
    x, y, z = np.where(np.isfinite(hands), hands, person.body[sides + WRIST]).mean(axis=0).tolist()
    return (x, y, z) if np.isfinite(x) else None
