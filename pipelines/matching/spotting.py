"""Finding the spans of an endless stream in which a motion is made, for every pipeline.

Streaming DTW proposes spans cheaply, and a stricter match verifies them. Of those that overlap, the one that explains
most movement marks the performance, once no longer one is under way. It is reported with every gesture that matched it.
"""

import itertools
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np

from gestured.pipelines.candidates import Label
from gestured.pipelines.matching.dtw import AGE, RECENT, TOTAL, WEIGHT, advance, copy_paths, new_paths
from gestured.pipelines.matching.parameters import SpottingParameters
from gestured.pipelines.matching.template_set import Entry, TemplateSet
from gestured.pipelines.protocol import Scores
from gestured.pipelines.spans import Span
from gestured.sensors.frames import Floats

HISTORY_TICKS = 768  # the longest take at its slowest, and the wait for a rival
_SCORE_HISTORY_TICKS = 120  # twice the longest wait for a rival
new_template_id = itertools.count().__next__


class MotionEntry(Entry, Protocol):
    @property
    def template_id(self) -> int:
        """The same for as long as the template is, whatever else changes in the library."""


class Check(NamedTuple):
    """A span's score; how much movement it holds; and what share of a whole performance that is.

    idle_ticks: at the span's start, before anything moved. They are no part of the performance.
    """

    score: float
    movement: float
    share: float = 1.0
    idle_ticks: int = 0


class MotionTemplates(TemplateSet, ABC):
    """Entry k has the frames bounds[k] to bounds[k + 1]. A `performance` has a row for each tick."""

    entries: Sequence[MotionEntry]

    def __init__(
        self,
        params: SpottingParameters,
        entries: Sequence[MotionEntry],
        lengths: Sequence[int],
        thresholds: Sequence[float],
    ) -> None:
        super().__init__(entries)
        self.params, self.bounds = params, np.cumsum([0, *lengths])
        self.ids = np.array([entry.template_id for entry in entries], np.int64)
        self.id_order = np.argsort(self.ids)
        self.thresholds = np.array(thresholds, np.float32)
        self.frame_thresholds = np.repeat(self.thresholds, np.diff(self.bounds))
        self.frames_left = np.repeat(self.bounds[1:], np.diff(self.bounds)) - np.arange(self.bounds[-1]) - 1
        group_frames = itertools.starmap(slice, itertools.pairwise(self.bounds[self.group_bounds].tolist()))
        self.group_frames: dict[str | None, slice] = dict(zip(self.groups, group_frames, strict=True))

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

    @property
    def recent(self) -> Floats:
        return self._rows[: self._filled]

    def add(self, row: Floats) -> Floats:
        if self._filled == len(self._rows):
            self._filled //= 2
            self._rows[: self._filled] = self._rows[self._filled :]
        self._rows[self._filled] = row
        self._filled, self.tick = self._filled + 1, self.tick + 1
        return self.recent


@dataclass(frozen=True)
class SpanMatch:
    """A template that matches a span of ticks. `evidence` is how much movement it explains, and how well."""

    entry: MotionEntry
    score: float
    span: Span
    evidence: float = 0.0
    share: float = 1.0
    is_complete: bool = True


@dataclass
class _Performance:
    """The match with the most evidence, and the best match of each label that lost to it."""

    best: SpanMatch
    others: dict[Label, SpanMatch] = field(default_factory=dict)

    def add(self, match: SpanMatch) -> None:
        known = self.others.get(match.entry.label)
        if match.evidence < self.best.evidence and (known is None or known.evidence < match.evidence):
            self.others[match.entry.label] = match

    def matches(self) -> list[SpanMatch]:
        others = (match for label, match in self.others.items() if label != self.best.entry.label)
        return [self.best, *(replace(match, span=self.best.span) for match in others)]


class Spotter:
    """One person's motions in progress. Each group of templates is spotted as if there were no other."""

    def __init__(self, templates: MotionTemplates) -> None:
        self.templates, self._params = templates, templates.params
        self._paths = new_paths(templates.bounds[-1])
        self._pending: dict[str | None, list[_Performance]] = defaultdict(list)
        self._reported: dict[str | None, SpanMatch] = {}
        self._scores: deque[Floats] = deque(maxlen=_SCORE_HISTORY_TICKS)

    def step(self, tick: int, frame_costs: Floats, recent: Floats) -> list[SpanMatch]:
        """frame_costs: of matching this tick with each of the templates' frames. recent: the ticks up to this one."""
        templates, params = self.templates, self._params
        scores = advance(self._paths, frame_costs, templates.bounds, params.warp_penalty) / templates.thresholds
        self._scores.append(scores)
        if len(recent) >= params.idle_ticks and templates.is_idle(recent[-params.idle_ticks :]):
            scores[:] = np.inf
        elif scores.min() < params.proposal_limit:
            proposing = np.minimum.reduceat(scores, templates.group_bounds[:-1]) < params.proposal_limit
            for group in proposing.nonzero()[0].tolist():
                first, end = templates.group_bounds[group : group + 2].tolist()
                for index in (first + np.argsort(scores[first:end])[: params.max_proposals]).tolist():
                    if scores[index] < params.proposal_limit:
                        scores[index] = self._verify(index, tick, recent, float(scores[index]))
        found = []
        for name, pending in self._pending.items():
            while pending and self._is_settled(best := pending[0].best, tick):
                self._forget(name, tick - best.span.end + round(params.shared * best.span.length))
                found += self._report(name)
        return found

    def under_way(self, tick: int) -> list[SpanMatch]:
        """Outside the common group: each pending match, and each template's longest path that may still match."""
        templates, params = self.templates, self._params
        if (first := int(templates.group_bounds[1]) if None in templates.group_frames else 0) == len(templates.entries):
            return []
        frames = slice(templates.bounds[first], None)
        paths, thresholds = self._paths[:, frames], templates.frame_thresholds[frames]
        scores = paths[TOTAL] / (paths[WEIGHT] * thresholds)
        may_match = (scores < params.under_way_score) & (paths[RECENT] < thresholds * params.proposal_limit)
        ages = np.where(may_match & (templates.frames_left[frames] > 0), paths[AGE], 0)
        oldest = np.maximum.reduceat(ages, templates.bounds[first:-1] - frames.start)
        found = [performance.best for name, pending in self._pending.items() if name for performance in pending]
        for index in np.flatnonzero(oldest >= params.min_under_way_ticks).tolist():
            span = Span(tick + 1 - int(oldest[index]), tick)
            found.append(SpanMatch(templates.entries[first + index], params.under_way_score, span))
        return [replace(match, is_complete=False) for match in found]

    def finish(self) -> list[SpanMatch]:
        return [match for name, pending in self._pending.items() for _ in pending[:] for match in self._report(name)]

    def scores(self, ticks: int) -> Scores:
        """Each label's lowest in the last `ticks`."""
        return self.templates.by_label(np.min(list(self._scores)[-max(ticks, 1) :], axis=0)) if self._scores else {}

    def cut_at(self, tick: int, pose_tick: int) -> None:
        """A pose has been held since `pose_tick`. In the common group, no span leads into it and out again."""
        if None in self.templates.group_frames:
            self._forget(None, tick - pose_tick)
            self._pending[None] = [each for each in self._pending[None] if not each.best.span.surrounds(pose_tick)]

    def switch_to(self, templates: MotionTemplates) -> None:
        """The templates that both sets have keep their paths, their scores and their pending matches."""
        old, old_paths, pending, reported = self.templates, self._paths, self._pending, self._reported
        self.templates, self._paths = templates, new_paths(templates.bounds[-1])
        self._pending, self._reported = defaultdict(list), {}
        if not old.entries:
            self._scores.clear()
            return
        sources = old.id_order[np.searchsorted(old.ids[old.id_order], templates.ids).clip(max=len(old.ids) - 1)]
        sources[old.ids[sources] != templates.ids] = -1
        copy_paths(old_paths, old.bounds, sources, self._paths, templates.bounds)
        new_scores = np.full(1, np.inf, np.float32)
        self._scores = deque((np.append(row, new_scores).take(sources) for row in self._scores), self._scores.maxlen)
        for performance in itertools.chain.from_iterable(pending.values()):
            if matches := list(filter(None, map(self._carried_over, performance.matches()))):
                best, *others = sorted(matches, key=lambda match: -match.evidence)
                self._pending[best.entry.group].append(_Performance(best, {m.entry.label: m for m in others}))
        self._reported = {
            match.entry.group: match for match in filter(None, map(self._carried_over, reported.values()))
        }

    def _carried_over(self, match: SpanMatch) -> SpanMatch | None:
        """With the present entry of its template, whose gesture may have another name by now."""
        indexes = np.flatnonzero(self.templates.ids == match.entry.template_id).tolist()
        entries = [self.templates.entries[index] for index in indexes]
        entry = min(entries, key=lambda entry: entry.label != match.entry.label, default=None)
        return None if entry is None else replace(match, entry=entry)

    def _report(self, group: str | None) -> list[SpanMatch]:
        """Half of a movement that repeats itself can pass for the whole. The other half is no second performance."""
        performance, before = self._pending[group].pop(0), self._reported.get(group)
        best = self._reported[group] = performance.best
        if before and before.entry.label == best.entry.label:
            adjoins = best.span.start - before.span.end < self._params.adjoining_ticks
            if adjoins and best.share + before.share < self._params.whole_share:
                return []
        return performance.matches()

    def _forget(self, group: str | None, ticks_ago: float) -> None:
        """What happened before then is accounted for, and may be no part of another motion."""
        paths = self._paths[:, self.templates.group_frames[group]]
        paths[TOTAL, paths[AGE] > ticks_ago] = np.inf

    def _verify(self, index: int, tick: int, recent: Floats, proposed: float) -> float:
        """Returns the verified score."""
        templates, entry, shared = self.templates, self.templates.entries[index], self._params.shared
        ticks = recent[-int(self._paths[AGE, templates.bounds[index + 1] - 1]) - 1 :]
        score, movement, share, idle_ticks = templates.verify(index, ticks, proposed)
        span, reported = Span(tick - len(ticks) + 1 + idle_ticks, tick), self._reported.get(entry.group)
        if score >= 1 or (reported and reported.span.overlaps(span, shared)):
            return score
        match = SpanMatch(entry, score, span, movement * (self._params.evidence_score - score), share)
        pending = self._pending[entry.group]
        overlapping = [each for each in pending if each.best.span.overlaps(span, shared)]
        if sum(each.best.evidence for each in overlapping) >= match.evidence:
            for each in overlapping:
                each.add(match)
        elif not templates.is_near_miss(index, ticks):
            performance = _Performance(match)
            for beaten in (other for each in overlapping for other in each.matches()):
                performance.add(beaten)
            pending[:] = [*(each for each in pending if not each.best.span.overlaps(span, shared)), performance]
        return score

    def _is_settled(self, match: SpanMatch, tick: int) -> bool:
        """A gesture that is the start of another waits for as long as the other is going well."""
        params, waited = self._params, tick - match.span.end
        if waited < params.confirm_ticks or waited >= params.max_wait_ticks:
            return waited >= params.confirm_ticks
        frames = self.templates.group_frames[match.entry.group]
        paths, thresholds = self._paths[:, frames], self.templates.frame_thresholds[frames]
        good_score, wrong_score = params.rival_scores
        rivals = (
            (paths[AGE] > waited + params.rival_cover * match.span.length)
            & (paths[TOTAL] < paths[WEIGHT] * thresholds * max(match.score, good_score))
            & (paths[RECENT] < thresholds * wrong_score)
            & (self.templates.frames_left[frames] > params.rival_frames_left)
        )
        return not rivals.any()
