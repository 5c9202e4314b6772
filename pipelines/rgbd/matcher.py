"""A stream of depth crops, turned into candidates."""

from bisect import bisect
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from gestured.pipelines.candidates import UNTRACKED, Candidate, MotionCandidate
from gestured.pipelines.matching.spotting import HISTORY_TICKS, History, SpanMatch, Spotter
from gestured.pipelines.protocol import Observation, Scores
from gestured.pipelines.rgbd.parameters import SPOTTING as PARAMS
from gestured.pipelines.rgbd.quantization import QuantizedKeypoints
from gestured.pipelines.rgbd.templates import AMOUNTS, VoteTemplates, crop_amounts
from gestured.pipelines.rgbd.views import DepthMethod, likenesses
from gestured.pipelines.rgbd.votes import Bag, VoteTable
from gestured.pipelines.spans import Span
from gestured.sensors.frames import MAX_CROP_GAP_S, Floats


@dataclass(frozen=True)
class _CropVotes:
    """votes: (parts, the templates' frames)."""

    keypoints: QuantizedKeypoints
    parts: list[Bag]
    votes: Floats


class DepthMatcher:
    """A tick is a crop. `templates` is asked with every frame, so that the library can change at any time."""

    def __init__(self, pipeline: str, method: DepthMethod, templates: Callable[[], VoteTemplates]) -> None:
        self.pipeline, self._method, self._templates = pipeline, method, templates
        self._times: deque[float] = deque(maxlen=HISTORY_TICKS)
        self._window: list[_CropVotes] = []
        self._history, self._spotter, self._person = History(len(AMOUNTS)), Spotter(templates()), UNTRACKED
        self._costs: Floats | None = None
        self._under_way: list[Candidate] = []

    def step(self, observation: Observation) -> list[Candidate]:
        templates, found, t = self._templates(), [], observation.t
        if self._times and t - self._times[-1] > MAX_CROP_GAP_S:
            found, self._spotter, self._costs, self._window = self.finish(), Spotter(templates), None, []
            self._times.clear()
        if templates is not self._spotter.templates:
            self._spotter.switch_to(templates)
            table, self._costs, self._under_way = templates.table, None, []
            self._window = [self._votes(crop.keypoints, table) for crop in self._window] if table else []
        if observation.keypoints and templates.table:
            recent = self._history.add(crop_amounts(observation.keypoints, t - self._times[-1] if self._times else 0))
            self._times.append(t)
            self._person = observation.person.id
            costs = self._frame_costs(observation.keypoints, templates.table, templates.rest_votes)
            found += map(self._candidate, self._spotter.step(self._history.tick, costs, recent))
            self._under_way = list(map(self._candidate, self._spotter.under_way(self._history.tick)))
        return found + self._under_way

    def scores(self, seconds: float) -> Scores:
        ticks = len(self._times) - bisect(self._times, self._times[-1] - seconds) if self._times else 0
        return self._spotter.scores(ticks) if ticks else {}

    def finish(self) -> list[Candidate]:
        self._under_way = []
        return list(map(self._candidate, self._spotter.finish()))

    def _frame_costs(self, keypoints: QuantizedKeypoints, table: VoteTable, rest_votes: Floats) -> Floats:
        """Of the window that ends with this crop. Votes add up, so each crop's are counted once for all its windows."""
        latest_times, before = islice(reversed(self._times), PARAMS.max_window_crops), self._window
        count = sum(self._times[-1] - t < PARAMS.stream_window_s for t in latest_times)
        newest = before[-1] if before and before[-1].keypoints is keypoints else self._votes(keypoints, table)
        self._window = [*before, newest][-count:]
        if self._costs is None or any(crop is not newest for crop in before):
            factors = np.array(self._method.factors([crop.parts for crop in self._window]), np.float32)
            likeness = likenesses(factors @ sum((crop.votes for crop in self._window), rest_votes))
            costs = -np.log(PARAMS.least_likeness + (1 - PARAMS.least_likeness) * likeness)
            self._costs = np.maximum(costs, PARAMS.least_cost)
        return self._costs

    def _votes(self, keypoints: QuantizedKeypoints, table: VoteTable) -> _CropVotes:
        parts = self._method.parts(keypoints)
        return _CropVotes(keypoints, parts, np.array([table.votes(part) for part in parts]))

    def _candidate(self, match: SpanMatch) -> Candidate:
        times = (self._times[max(int(tick) - self._history.tick - 1, -len(self._times))] for tick in match.span)
        return MotionCandidate(
            label=match.entry.label,
            score=match.score,
            span=Span(*times),
            pipeline=self.pipeline,
            person=self._person,
            evidence=match.evidence,
            is_complete=match.is_complete,
        )
