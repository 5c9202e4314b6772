"""Where a movement stops, starts or turns. Every span from one such point to a later one may be a gesture.

They are found in the stream itself, so a gesture may start from any posture, and follow another without a rest.
"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from gestured.pipelines.matching.parameters import PROPOSALS as PARAMS
from gestured.pipelines.matching.postures import RATE_HZ
from gestured.sensors.frames import Floats, Indices


@dataclass
class _Point:
    """The person came to it at one tick, and left it at the same or a later one."""

    arrived: int
    left: int
    speed: float


class TurningPoints:
    """confirm_ticks: of what follows a point are waited for, because a gesture ends where its movement does."""

    def __init__(self, confirm_ticks: int) -> None:
        self._confirm_ticks, self._points = confirm_ticks, deque([_Point(0, 0, 0.0)], PARAMS.max_points)
        self._unreported: deque[_Point] = deque()
        self._rows: deque[list[float]] = deque(maxlen=3)
        self._speeds = deque([math.inf, math.inf], 2)
        self._origin: list[float] = []  # where the latest point is
        self._resting: list[float] = []  # where the person has been since `_moved_tick`
        self._tick, self._moved_tick, self._reach, self._peak = -1, 0, 0.0, 0.0

    @property
    def still_s(self) -> float:
        return (self._tick - self._moved_tick) / RATE_HZ

    def step(self, row: Floats) -> None:
        """A speed is known one tick late, and whether it was the lowest another tick later."""
        rows = self._rows
        rows.append(values := row.tolist())  # for so few numbers, NumPy takes longer
        self._tick, self._origin = self._tick + 1, self._origin or values
        if not self._resting or math.dist(values, self._resting) > PARAMS.still_radius:
            self._resting, self._moved_tick = values, self._tick
        if len(rows) < 3:
            return
        speed, (before, last) = math.dist(rows[0], rows[2]) * RATE_HZ / 2, self._speeds
        self._speeds.append(speed)
        if before >= last <= speed:
            self._slowed(self._tick - 2, rows[0], last)
        self._reach, self._peak = max(self._reach, math.dist(rows[1], self._origin)), max(self._peak, speed)
        if self._reach >= PARAMS.min_stroke and speed < PARAMS.arrival_share * self._peak:
            self._slowed(self._tick - 1, rows[1], speed)

    def spans(self, max_ticks: int, is_last: bool) -> list[Indices]:
        """For each point that is due, the spans that end there: (N, 2) first and last ticks, the shortest first.

        With `is_last` no tick follows, so the present counts as a point.
        """
        if is_last and self._rows and max(self._reach, math.dist(self._rows[-1], self._origin)) >= PARAMS.min_stroke:
            self._reach = PARAMS.min_stroke
            self._slowed(self._tick, self._rows[-1], 0.0)
        found = []
        while self._unreported and (is_last or self._tick - self._unreported[0].arrived >= self._confirm_ticks):
            end = self._unreported.popleft().arrived
            starts = [point for point in reversed(self._points) if PARAMS.min_ticks <= end - point.left <= max_ticks]
            # Of the earlier ones, those at which the person was slowest.
            earlier = sorted(starts[PARAMS.latest_starts :], key=lambda point: point.speed)[: PARAMS.earlier_starts]
            if firsts := sorted((point.left for point in starts[: PARAMS.latest_starts] + earlier), reverse=True):
                found.append(np.array([(first, end) for first in firsts]))
        return found

    def _slowed(self, tick: int, row: list[float], speed: float) -> None:
        if self._reach >= PARAMS.min_stroke:
            self._points.append(_Point(tick, tick, speed))
            self._unreported.append(self._points[-1])
            self._origin, self._reach, self._peak = row, 0.0, 0.0
        elif math.dist(row, self._origin) < PARAMS.still_radius:
            self._points[-1].left, self._points[-1].speed = tick, min(speed, self._points[-1].speed)


def longest_pause_s(rows: Floats) -> float:
    """The most that `still_s` reaches in these ticks."""
    points, longest = TurningPoints(0), 0.0
    for row in rows:
        points.step(row)
        longest = max(longest, points.still_s)
    return longest
