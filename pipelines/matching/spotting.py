"""Finding motions in an endless stream, for every pipeline.

Streaming DTW proposes spans cheaply, a stricter match verifies them, and the best of those that overlap is given once
nothing under way can beat it.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from gestured.pipelines.matching.dtw import AGE, RECENT, TOTAL, WEIGHT, advance, new_paths
from gestured.pipelines.matching.parameters import SpottingParameters
from gestured.pipelines.protocol import Side
from gestured.sensors.frames import Floats

HISTORY_TICKS = 768  # the longest take at its slowest, and the wait for a rival


class Check(NamedTuple):
    """A span's score, which passes below 1; how much movement it holds; and what share of a performance that is.

    idle_ticks: at the span's start, before anything moved. They are no part of the performance.
    """

    score: float
    movement: float
    share: float = 1.0
    idle_ticks: int = 0


class Entry(Protocol):
    @property
    def gesture(self) -> str: ...

    @property
    def side(self) -> Side | None: ...


class TemplateSet(ABC):
    """Every template in one row of frames. A `performance` has a row for each tick."""

    def __init__(
        self, rules: SpottingParameters, entries: Sequence[Entry], lengths: Sequence[int], thresholds: Sequence[float]
    ) -> None:
        self.rules, self.entries = rules, entries
        self.bounds = np.cumsum([0, *lengths])
        self.thresholds = np.array(thresholds, np.float32)
        self.frame_thresholds = np.repeat(self.thresholds, np.diff(self.bounds))
        self.frames_left = np.repeat(self.bounds[1:], np.diff(self.bounds)) - np.arange(self.bounds[-1]) - 1

    @abstractmethod
    def is_idle(self, ticks: Floats) -> bool:
        """Whether nothing moved in them."""

    @abstractmethod
    def verify(self, index: int, performance: Floats, proposed: float) -> Check:
        """Of a span that was `proposed` for this entry with that score."""

    @abstractmethod
    def is_near_miss(self, index: int, performance: Floats) -> bool: ...


class History:
    """The latest ticks, always as one array."""

    def __init__(self, values: int, ticks: int = HISTORY_TICKS) -> None:
        self._rows, self._filled = np.empty((2 * ticks, values), np.float32), 0
        self.tick = -1

    def add(self, row: Floats) -> Floats:
        if self._filled == len(self._rows):
            self._filled //= 2
            self._rows[: self._filled] = self._rows[self._filled :]
        self._rows[self._filled] = row
        self._filled, self.tick = self._filled + 1, self.tick + 1
        return self._rows[: self._filled]


@dataclass(frozen=True)
class MatchedSpan:
    """A verified span, from tick `first` to tick `last`. `evidence` is how much movement it explains, and how well."""

    entry: Entry
    score: float
    first: int
    last: int
    evidence: float
    share: float

    def continues(self, other: MatchedSpan, rules: SpottingParameters) -> bool:
        """Half of a movement that repeats itself can pass for the whole. The other half is no second performance."""
        adjoins = self.entry.gesture == other.entry.gesture and self.first - other.last < rules.adjoining_ticks
        return adjoins and self.share + other.share < rules.whole_share

    def overlaps(self, other: MatchedSpan) -> bool:
        shared = min(self.last, other.last) - max(self.first, other.first)
        return shared > SpottingParameters.shared * min(self.last - self.first, other.last - other.first)


class Spotter:
    """One person's matches in progress."""

    def __init__(self, bank: TemplateSet) -> None:
        self.bank = bank
        self._paths = new_paths(bank.bounds[-1])
        self._pending: list[MatchedSpan] = []
        self._given: MatchedSpan | None = None
        self._scores: deque[Floats] = deque(maxlen=2 * SpottingParameters.max_wait_ticks)

    def step(self, tick: int, frame_costs: Floats, recent: Floats) -> list[MatchedSpan]:
        """frame_costs: of matching this tick with each of the bank's frames. recent: the ticks up to this one."""
        bank = self.bank
        costs = advance(self._paths, frame_costs, bank.bounds, bank.rules.warp_penalty) / bank.thresholds
        self._scores.append(costs)
        if len(recent) >= bank.rules.idle_ticks and bank.is_idle(recent[-bank.rules.idle_ticks :]):
            costs[:] = np.inf
        elif costs.min() < bank.rules.proposal_limit:
            for index in np.argsort(costs)[: bank.rules.max_proposals]:
                if costs[index] < bank.rules.proposal_limit:
                    costs[index] = self._verify(int(index), tick, recent, float(costs[index]))
        given = []
        while self._pending and self._is_settled(self._pending[0], tick):
            spot = self._pending[0]
            self._forget_before(tick - spot.last + round(bank.rules.shared * (spot.last - spot.first)))
            given += self._give()
        return given

    def finish(self) -> list[MatchedSpan]:
        return [spot for _ in range(len(self._pending)) for spot in self._give()]

    def scores(self, ticks: int) -> Iterable[tuple[str, float]]:
        """Each entry's lowest in the last `ticks`."""
        lowest = np.min(list(self._scores)[-max(ticks, 1) :], axis=0).tolist() if self._scores else ()
        return zip((entry.gesture for entry in self.bank.entries), lowest, strict=False)

    def give_way(self, tick: int, pose_tick: int) -> None:
        """A pose has been held from `pose_tick` until now. No motion that began before it may go on."""
        self._forget_before(tick - pose_tick)
        self._pending = [spot for spot in self._pending if not spot.first < pose_tick < spot.last]

    def _give(self) -> list[MatchedSpan]:
        before, self._given = self._given, self._pending.pop(0)
        return [] if before and self._given.continues(before, self.bank.rules) else [self._given]

    def _forget_before(self, ticks_ago: int) -> None:
        """What happened before then is accounted for, and may be no part of another motion."""
        self._paths[TOTAL, self._paths[AGE] > ticks_ago] = np.inf

    def _verify(self, index: int, tick: int, recent: Floats, proposed: float) -> float:
        bank = self.bank
        performance = recent[-int(self._paths[AGE, bank.bounds[index + 1] - 1]) - 1 :]
        score, movement, share, idle_ticks = bank.verify(index, performance, proposed)
        if score >= 1:
            return score
        first = tick - len(performance) + 1 + idle_ticks
        spot = MatchedSpan(
            bank.entries[index], score, first, tick, movement * (bank.rules.evidence_score - score), share
        )
        beaten = [other for other in self._pending if other.overlaps(spot)]
        if self._given and self._given.overlaps(spot):
            return score
        if sum(other.evidence for other in beaten) < spot.evidence and not bank.is_near_miss(index, performance):
            self._pending = [other for other in self._pending if not other.overlaps(spot)] + [spot]
        return score

    def _is_settled(self, spot: MatchedSpan, tick: int) -> bool:
        """A gesture that is the start of another waits for as long as the other is going well."""
        waited = tick - spot.last
        if waited < self.bank.rules.confirm_ticks or waited >= self.bank.rules.max_wait_ticks:
            return waited >= self.bank.rules.confirm_ticks
        paths, thresholds = self._paths, self.bank.frame_thresholds
        good_score, wrong_score = self.bank.rules.rival_scores
        rivals = (
            (paths[AGE] > waited + self.bank.rules.rival_cover * (spot.last - spot.first))
            & (paths[TOTAL] < paths[WEIGHT] * thresholds * max(spot.score, good_score))
            & (paths[RECENT] < thresholds * wrong_score)
            & (self.bank.frames_left > self.bank.rules.rival_frames_left)
        )
        return not rivals.any()


def lowest_scores(scores: Iterable[tuple[str, float]]) -> dict[str, float]:
    return dict(sorted(scores, key=lambda pair: -pair[1]))
