"""Finding the spans of one person's endless stream in which a motion is made.

Each channel proposes spans cheaply, and the most promising are judged. Of the matches that overlap, the one that
explains most movement marks the performance, once no longer one is under way. It is reported with every gesture that
matched it. Each group of templates is spotted as if there were no other.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from gestured.pipelines.candidates import Label
from gestured.pipelines.matching.judging import Judgement, MotionTemplates, judged
from gestured.pipelines.matching.parameters import SPOTTING as PARAMS
from gestured.pipelines.protocol import MotionChannel, Proposals, Scores, Template
from gestured.pipelines.spans import Span
from gestured.sensors.frames import Indices

Trace = Callable[[Judgement], None]


def evidence(match: Judgement) -> float:
    """How much movement it explains, and how well. More than its template has may be the next gesture's."""
    return match.movement / math.sqrt(max(match.share, 1)) * (PARAMS.evidence_score - match.score)


@dataclass
class Performance:
    """The match with the most evidence, and each label's best judgement of much the same span, match or not."""

    best: Judgement
    rough_score: float
    others: dict[Label, Judgement] = field(default_factory=dict)

    def add(self, other: Judgement) -> None:
        known = self.others.get(other.label)
        if other.label != self.best.label and (known is None or _standing(known) < _standing(other)):
            self.others[other.label] = other


@dataclass(frozen=True)
class Prefix:
    """A span that may be the beginning of a motion."""

    template: Template
    span: Span
    rough_score: float
    channel: MotionChannel
    pause_s: float
    is_latest: bool = True  # of its channel's turning points


@dataclass
class _Group:
    """holds: the latest pose of each channel."""

    pending: list[Performance] = field(default_factory=list)
    prefixes: list[Prefix] = field(default_factory=list)
    reported: Judgement | None = None
    holds: dict[int, Span] = field(default_factory=dict)

    def is_free(self, span: Span) -> bool:
        return not (self.reported and self.reported.span.overlaps(span, PARAMS.shared))

    def is_no_pose(self, match: Judgement) -> bool:
        """Not if it is the way into a pose, the way out, or both."""
        span, own = match.span, self.holds.get(match.channel)
        if (
            own
            and span.length < PARAMS.way_s
            and span.overlaps(Span(own.start - PARAMS.way_gap_s, own.end + PARAMS.way_gap_s))
        ):
            return False
        return not any(span.surrounds(held.start) for held in self.holds.values())


class MotionSpotter:
    def __init__(self, motions: MotionTemplates, trace: Trace | None) -> None:
        self.motions, self._trace = motions, trace
        self._groups: dict[str | None, _Group] = defaultdict(_Group)
        self._scores: dict[Label, tuple[float, float]] = {}  # and when each was found

    def search(
        self, t: float, proposer: MotionChannel, channels: Sequence[MotionChannel], is_last: bool = False
    ) -> None:
        """Among the spans that have ended on this channel. With `is_last` it has lost sight of the person."""
        for proposals in proposer.proposals(self.motions.by_modality[proposer.modality], is_last):
            for name, numbers in self.motions.groups.items():
                self._judge(t, self._groups[name], numbers, proposals, proposer, channels)
                self._note_prefixes(t, self._groups[name], numbers, proposals, proposer)
        for group in self._groups.values() if is_last else ():
            group.prefixes = [prefix for prefix in group.prefixes if prefix.channel is not proposer]

    def complete(self, t: float, channels: Sequence[MotionChannel]) -> Iterator[Performance]:
        for group in self._groups.values():
            group.prefixes = [prefix for prefix in group.prefixes if _goes_on(prefix, t)]
            while group.pending and not self._waits(t, group, group.pending[0]):
                performance, before = group.pending.pop(0), group.reported
                whole = before and self._as_one(before, performance.best, channels)
                group.reported = whole or performance.best
                if not whole and not (before and _is_way_out(before, performance.best)):
                    yield performance

    def under_way(self) -> Iterator[tuple[Template, Span]]:
        """Outside the common group: what may still turn out to be a match."""
        for name, group in self._groups.items():
            if name is not None:
                yield from ((performance.best.template, performance.best.span) for performance in group.pending)
                yield from ((prefix.template, prefix.span) for prefix in group.prefixes)

    def scores(self, t: float) -> Scores:
        return {label: score for label, (score, found_t) in self._scores.items() if t - found_t < PARAMS.display_s}

    def note_pose(self, channel: int, held: Span) -> None:
        """In each tick of a hold, since it settled."""
        group = self._groups[None]
        group.holds[channel] = held
        group.pending = [each for each in group.pending if group.is_no_pose(each.best)]

    def switch_to(self, motions: MotionTemplates) -> None:
        """The examples that are still there keep what they have under way, even if their gesture has a new name."""
        self.motions, old, self._groups, self._scores = motions, self._groups, defaultdict(_Group), {}

        def present(template: Template) -> Template | None:
            same = (
                t
                for t in motions.templates
                if t.example.track is template.example.track and t.is_mirrored == template.is_mirrored
            )
            return min(same, key=lambda t: t.label != template.label, default=None)

        def carried_over(match: Judgement) -> Judgement | None:
            return replace(match, template=template) if (template := present(match.template)) else None

        self._groups[None].holds = old[None].holds
        for group in old.values():
            if group.reported and (reported := carried_over(group.reported)):
                self._groups[reported.template.group].reported = reported
            for performance in group.pending:
                for match in filter(None, map(carried_over, (performance.best, *performance.others.values()))):
                    self._enter(self._groups[match.template.group], match, performance.rough_score)
            for prefix in group.prefixes:
                if template := present(prefix.template):
                    self._groups[template.group].prefixes.append(replace(prefix, template=template))

    def _judge(
        self,
        t: float,
        group: _Group,
        numbers: Indices,
        proposals: Proposals,
        proposer: MotionChannel,
        channels: Sequence[MotionChannel],
    ) -> None:
        """The few templates that are nearest to some span, each on the spans that suit any of them best."""
        rough = proposals.scores[:, numbers]
        rough[[not group.is_free(span) for span in proposals.spans]] = np.inf
        best_spans, lowest = rough.argmin(axis=0), rough.min(axis=0)
        nearest = np.argsort(lowest, kind="stable")[: PARAMS.max_templates]
        for at in nearest.tolist():
            self._note_score(
                t, self.motions.templates[numbers[at]].label, max(float(lowest[at]), PARAMS.proposal_limit)
            )
        nearest = nearest[lowest[nearest] < PARAMS.proposal_limit]
        near = np.flatnonzero(rough[:, nearest].min(axis=1, initial=np.inf) < PARAMS.proposal_limit).tolist()
        ranked = [*near[-1:], *best_spans[nearest].tolist(), *sorted(near, key=lambda at: rough[at].min())]
        for at in [*dict.fromkeys(ranked)][: PARAMS.max_spans]:
            chosen = nearest[rough[at, nearest] < PARAMS.proposal_limit]
            judgements = list(judged(self.motions, proposals.spans[at], numbers[chosen], proposer, channels))
            if len({each.label for each in judgements}) == 1 and min(each.score for each in judgements) < 1:
                runner_up = self._nearest_other(judgements[0].label, numbers[rough[at].argsort(kind="stable")])
                judgements += judged(self.motions, proposals.spans[at], runner_up, proposer, channels)
            for judgement in sorted(judgements, key=lambda judgement: judgement.score):
                self._note_score(t, judgement.label, judgement.score)
                self._enter(group, judgement, float(rough[at].min()))
                if self._trace:
                    self._trace(judgement)

    def _nearest_other(self, label: Label, ranked: Indices) -> Indices:
        """An event names its runner-up, however far away that is."""
        others = (number for number in ranked.tolist() if self.motions.templates[number].label != label)
        return np.fromiter(islice(others, 1), np.int64)

    def _note_score(self, t: float, label: Label, score: float) -> None:
        known, found_t = self._scores.get(label, (np.inf, -np.inf))
        if score < known or t - found_t > PARAMS.display_s:
            self._scores[label] = score, t

    def _note_prefixes(
        self, t: float, group: _Group, numbers: Indices, proposals: Proposals, proposer: MotionChannel
    ) -> None:
        group.prefixes = [
            replace(each, is_latest=False) if each.channel is proposer else each for each in group.prefixes
        ]
        rough = proposals.prefix_scores[:, numbers]
        for span, at, score in zip(
            proposals.spans, rough.argmin(axis=1).tolist(), rough.min(axis=1).tolist(), strict=True
        ):
            if score < PARAMS.prefix_limit and group.is_free(span):
                number = numbers[at]
                group.prefixes.append(
                    Prefix(self.motions.templates[number], span, score, proposer, float(proposals.pauses_s[number]))
                )

    def _enter(self, group: _Group, judgement: Judgement, rough_score: float) -> None:
        overlapping = [each for each in group.pending if each.best.span.overlaps(judgement.span, PARAMS.shared)]
        if judgement.score >= 1 or sum(evidence(each.best) for each in overlapping) >= evidence(judgement):
            for each in overlapping:
                each.add(judgement)
        elif group.is_free(judgement.span) and group.is_no_pose(judgement):
            performance = Performance(judgement, rough_score)
            for beaten in (other for each in overlapping for other in (each.best, *each.others.values())):
                performance.add(beaten)
            kept = (each for each in group.pending if all(each is not other for other in overlapping))
            group.pending = sorted([*kept, performance], key=lambda each: each.best.span.end)

    def _as_one(self, before: Judgement, match: Judgement, channels: Sequence[MotionChannel]) -> Judgement | None:
        """Half of a movement can pass for the whole. Two halves are one performance if they match better together."""
        if before.label != match.label or match.span.start - before.span.end > PARAMS.adjoining_s:
            return None
        span = Span(before.span.start, match.span.end)
        number = np.array([self.motions.templates.index(match.template)])
        own = (each for each in channels if (each.modality, each.number) == (match.modality, match.channel))
        wholes = (whole for channel in own for whole in judged(self.motions, span, number, channel, channels))
        return next((replace(whole, span=span) for whole in wholes if _is_one(whole, before, match)), None)

    def _waits(self, t: float, group: _Group, performance: Performance) -> bool:
        """A gesture that is a part of another waits for as long as the other is going well."""
        best, limit = performance.best, max(PARAMS.good_prefix_score, PARAMS.prefix_margin * performance.rough_score)
        is_whole = best.share >= PARAMS.complete_share
        return t - best.span.end < PARAMS.max_wait_s and any(
            prefix.span.start < best.span.middle
            and prefix.rough_score < limit
            and not (is_whole and prefix.template.label == best.label)
            for prefix in group.prefixes
        )


def _standing(judgement: Judgement) -> tuple[bool, float]:
    return (True, evidence(judgement)) if judgement.score < 1 else (False, -judgement.score)


def _goes_on(prefix: Prefix, t: float) -> bool:
    """Not once the person keeps still for longer than the template does, or has turned to something else."""
    is_current = t - prefix.span.end < (PARAMS.max_wait_s if prefix.is_latest else PARAMS.prefix_grace_s)
    return is_current and prefix.channel.still_s < PARAMS.pause_margin_s + PARAMS.pause_ratio * prefix.pause_s


def _is_one(whole: Judgement, first: Judgement, second: Judgement) -> bool:
    """Two that each look complete are one only if that is better than both, and lasts about as long as the template."""
    if min(first.share, second.share) < PARAMS.complete_share:
        return whole.score < (first.score + second.score) / 2
    is_as_long = whole.own_terms(whole.modality)["other_duration"] < math.log(PARAMS.whole_duration_ratio)
    return is_as_long and whole.score < min(first.score, second.score)


def _is_way_out(before: Judgement, match: Judgement) -> bool:
    """An arm that drops after one gesture passes through the second half of many others."""
    is_quick = match.own_terms(match.modality).get("less_duration", 0) > math.log(PARAMS.way_out_speed_ratio)
    return is_quick and match.span.start - before.span.end < PARAMS.way_gap_s
