"""Building the `alstf` and `voting` pipelines, and what they learn from examples."""

import math
from bisect import bisect
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

import numpy as np

from gestured.models.library.gestures import Example, Gesture
from gestured.models.library.settings import EnrollmentError, Kind
from gestured.pipelines.enrollment.depth_takes import DepthTakeSegmenter
from gestured.pipelines.feature_cache import cached
from gestured.pipelines.matching.spotting import (
    HISTORY_TICKS,
    Check,
    History,
    MatchedSpan,
    Spotter,
    TemplateSet,
    lowest_scores,
)
from gestured.pipelines.protocol import (
    TOO_ALIKE,
    Candidate,
    Lookalikes,
    Observation,
    PipelineParts,
    Side,
    Visibility,
)
from gestured.pipelines.registry import DEPTH_PIPELINES
from gestured.pipelines.rgbd.options import AlstfOptions
from gestured.pipelines.rgbd.parameters import SPOTTING as PARAMS
from gestured.pipelines.rgbd.quantization import QuantizedKeypoints, quantized_keypoints
from gestured.pipelines.rgbd.views import DepthMethod, likenesses, merged
from gestured.pipelines.rgbd.votes import Bag, VoteTable, Window
from gestured.pipelines.scheduling import yield_to_frames
from gestured.sensors.frames import MAX_CROP_GAP_S, Floats, Times
from gestured.sensors.track import Track


def build_voting(name: str, options: None, running: Collection[str]) -> PipelineParts:
    method = DepthMethod(voting=True, with_forests=True)
    return PipelineParts([DepthPipeline(name, method, alone=set(running) <= DEPTH_PIPELINES)], [method])


def build_alstf(name: str, options: AlstfOptions, running: Collection[str]) -> PipelineParts:
    method = DepthMethod(voting=False, with_forests="voting" in running)
    ranking = replace(method, phases=method.phases if options.order else 1, place=options.place)
    return PipelineParts([DepthPipeline(name, method, alone=set(running) <= DEPTH_PIPELINES)], [ranking])


@dataclass(frozen=True)
class _Template:
    """amounts: a performance's moving keypoints, summed over its seconds; those seconds; and how far they travelled."""

    gesture: str
    windows: list[Window]
    amounts: Floats
    threshold: float
    side: Side | None = None


class VoteTemplates(TemplateSet):
    """What it is shown of a stream is each crop's share of the amounts."""

    entries: Sequence[_Template]

    def __init__(self, method: DepthMethod, templates: Sequence[_Template]) -> None:
        super().__init__(
            PARAMS.spotting, templates, [len(t.windows) for t in templates], [t.threshold for t in templates]
        )
        self.vote_table = (
            VoteTable([window for template in templates for window in template.windows]) if templates else None
        )
        self.rest_votes = np.array([self.vote_table.votes(part) for part in method.rest if self.vote_table], np.float32)

    def is_idle(self, ticks: Floats) -> bool:
        return not ticks[:, 0].any()

    def verify(self, index: int, performance: Floats, proposed: float) -> Check:
        """Alignment forgives too little movement, and beyond half to double speed. This does not."""
        # A template starts with its movement. Rest before a span would let half a performance pass for a whole one.
        idle_ticks = int(np.argmax(performance[:, 0] > 0))
        amounts = performance[idle_ticks:].sum(axis=0)
        keypoints, seconds, travel = map(math.log, ((amounts + 0.1) / self.entries[index].amounts).tolist())
        unlike = 0.45 * max(abs(keypoints) - 0.3, 0) + 0.5 * max(abs(seconds) - 0.5, 0) + max(-travel - 0.45, 0)
        return Check(proposed * math.exp(unlike), float(amounts[0]), math.exp(travel), idle_ticks)

    def is_near_miss(self, index: int, performance: Floats) -> bool:
        return False  # flow and place are in every code: reversed or with the other arm, nothing matches


class DepthPipeline:
    """`alone`: no landmark pipeline runs beside it."""

    uses_depth = shows_in_depth = True

    def __init__(self, name: str, method: DepthMethod, alone: bool) -> None:
        self.name, self._method, self._alone = name, method, alone
        self.learn(())

    def segmenter(self, track: Track, is_live: bool) -> DepthTakeSegmenter:
        if track.crops is None and self._alone:
            raise EnrollmentError(f"nobody was seen in depth, which {self.name} needs", "nobody_seen")
        tracked_share = 0 if track.body is None else np.isfinite(track.body).any(axis=(1, 2)).mean()
        if track.crops is None or (is_live and not self._alone and tracked_share > PARAMS.tracked_share):
            raise EnrollmentError.nobody_seen()
        return DepthTakeSegmenter(track.crops)

    def sees(self, example: Example, kind: Kind) -> Visibility:
        return Visibility.SOMETHING if kind == "motion" and self._method.movement(example.track) else Visibility.NOTHING

    def learn(self, gestures: Sequence[Gesture]) -> None:
        with ThreadPoolExecutor(2) as threads:  # coding a library's crops is most of a start
            templates = threads.map(lambda gesture: list(self._templates(gesture)), gestures)
        self._bank = VoteTemplates(self._method, list(chain.from_iterable(templates)))

    def lookalikes(self, gesture: Gesture) -> Lookalikes:
        track = gesture.examples[-1].track
        others = VoteTemplates(self._method, [each for each in self._bank.entries if each.gesture != gesture.name])
        matcher, found = DepthMatcher(self.name, self._method, lambda: others), []
        times = track.crops.t if track.crops else ()
        for t, keypoints in zip(times, quantized_keypoints(track, False, self._method.with_forests), strict=True):
            yield_to_frames()
            found += matcher.step(Observation(t, keypoints=keypoints))
        return Lookalikes([candidate.gesture for candidate in found + matcher.finish() if candidate.score < TOO_ALIKE])

    def watch(self) -> DepthMatcher:
        return DepthMatcher(self.name, self._method, lambda: self._bank)

    def _templates(self, gesture: Gesture) -> Iterator[_Template]:
        for examples, mirrored in self._method.example_groups(gesture) if gesture.settings.kind == "motion" else ():
            key = _Template, self._method, mirrored, *(example.id for example in examples[1:])
            made = cached(examples[0].track, key, partial(self._template, examples, mirrored))
            yield replace(made, gesture=gesture.name, threshold=made.threshold * gesture.settings.sensitivity)

    def _template(self, examples: Sequence[Example], mirrored: bool) -> _Template:
        method, tracks = self._method, [example.track for example in examples]
        spans = np.array([method.movement(track, PARAMS.template_trim) for track in tracks])
        rows = [_amounts(track, span, method) for track, span in zip(tracks, spans, strict=True)]
        ticks = max(round(np.mean([len(crops) for crops in rows])), PARAMS.min_template_frames)
        windows = [
            method.windows(track, mirrored, np.linspace(start, end, ticks), PARAMS.template_radius_s)
            for track, (start, end) in zip(tracks, spans, strict=True)
        ]
        amounts = np.mean([crops.sum(axis=0) for crops in rows], axis=0) + PARAMS.min_amount
        threshold = PARAMS.voting_threshold if method.voting else PARAMS.alstf_threshold
        return _Template("", merged(windows), amounts, threshold * (amounts[1] / PARAMS.usual_s) ** PARAMS.length_power)


def _amounts(track: Track, span: Times, method: DepthMethod) -> Floats:
    """A row for each crop in the span."""
    assert track.crops
    t, every = track.crops.t, quantized_keypoints(track, False, method.with_forests)
    rows = np.array(list(map(_amount, every, np.diff(t, prepend=t[0]).clip(0, MAX_CROP_GAP_S), strict=True)))
    return np.asarray(rows[(t >= span[0]) & (t <= span[1])])


def _amount(keypoints: QuantizedKeypoints, seconds: float) -> Floats:
    return np.array([len(keypoints.words.places) * seconds, seconds, keypoints.travel], np.float32)


@dataclass(frozen=True)
class _Voted:
    """votes: (parts, the bank's frames)."""

    keypoints: QuantizedKeypoints
    parts: list[Bag]
    votes: Floats


class DepthMatcher:
    def __init__(self, pipeline: str, method: DepthMethod, bank: Callable[[], VoteTemplates]) -> None:
        self.pipeline, self._method, self._bank = pipeline, method, bank
        self._times: deque[float] = deque(maxlen=HISTORY_TICKS)
        self._stretch: list[_Voted] = []
        self._history, self._spotter, self._person = History(3), Spotter(bank()), 0
        self._costs: Floats | None = None

    def step(self, view: Observation) -> list[Candidate]:
        bank, found = self._bank(), []
        if bank is not self._spotter.bank or (self._times and view.t - self._times[-1] > MAX_CROP_GAP_S):
            found, self._spotter, self._costs = self.finish(), Spotter(bank), None
            self._times.clear()
            self._stretch = []
        if view.keypoints is None or bank.vote_table is None:
            return found
        seconds = view.t - self._times[-1] if self._times else 0
        self._times.append(view.t)
        self._person, before = view.person.id, self._stretch
        crops = sum(view.t - t < PARAMS.stream_window_s for t in islice(reversed(self._times), 8))
        if before and before[-1].keypoints is view.keypoints:
            newest = before[-1]
        else:
            parts = self._method.parts(view.keypoints)
            newest = _Voted(view.keypoints, parts, np.array([bank.vote_table.votes(part) for part in parts]))
        self._stretch = [*before, newest][-crops:]
        if self._costs is None or any(voted is not newest for voted in before):
            # Votes add up, so each crop's are counted once, however many stretches it is in.
            factors = np.array(self._method.factors([voted.parts for voted in self._stretch]), np.float32)
            likeness = likenesses(factors @ sum((voted.votes for voted in self._stretch), bank.rest_votes))
            self._costs = np.maximum(
                -np.log(PARAMS.least_likeness + (1 - PARAMS.least_likeness) * likeness), PARAMS.least_cost
            )
        recent = self._history.add(_amount(view.keypoints, seconds))
        return found + list(map(self._triggered, self._spotter.step(self._history.tick, self._costs, recent)))

    def scores(self, seconds: float) -> dict[str, float]:
        ticks = len(self._times) - bisect(self._times, self._times[-1] - seconds) if self._times else 0
        return lowest_scores(self._spotter.scores(ticks)) if ticks else {}

    def finish(self) -> list[Candidate]:
        return list(map(self._triggered, self._spotter.finish()))

    def _triggered(self, spot: MatchedSpan) -> Candidate:
        start, end = (
            self._times[max(tick - self._history.tick - 1, -len(self._times))] for tick in (spot.first, spot.last)
        )
        return Candidate(spot.entry.gesture, "motion", spot.score, start, end, self.pipeline, self._person)
