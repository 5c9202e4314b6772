"""The recent past of a body, or of one hand as the acting one, from when it came into view."""

from bisect import bisect
from collections import deque
from functools import cache, partial
from itertools import islice

import numpy as np

from gestured.models.weights.embeddings import Embeddings
from gestured.pipelines.candidates import Side
from gestured.pipelines.matching.history import HISTORY_TICKS, History
from gestured.pipelines.matching.landmark_motions import LandmarkMotions, amounts
from gestured.pipelines.matching.parameters import PROPOSALS as PARAMS
from gestured.pipelines.matching.posture_model import PostureModel, Reading
from gestured.pipelines.matching.postures import RATE_HZ, Resampler, trimmed_spans
from gestured.pipelines.matching.turning_points import TurningPoints
from gestured.pipelines.protocol import Measurement, Proposals
from gestured.pipelines.spans import Span
from gestured.sensors.frames import Floats, Indices
from gestured.sensors.hand_geometry import length
from gestured.sensors.track import Track


class LandmarkChannel:
    def __init__(self, model: PostureModel, t: float, reading: Reading) -> None:
        self._model, self.modality, self.reading = model, model.name, reading
        self._origin_t = self.seen_t = t
        self.history, self.resampler = History(len(model.layout.neutral)), Resampler(model.layout)
        self._turning_points = TurningPoints(model.parameters.confirm_ticks)
        self._moving_values = len(model.embedder.layout.neutral)
        self._times, self._landmarks = deque[float](), deque[Floats]()
        self._proposed: dict[Span, tuple[Indices, Embeddings]] = {}

    @property
    def number(self) -> int:
        return self.reading.channel

    @property
    def side(self) -> Side | None:
        return self.reading.side

    @property
    def still_s(self) -> float:
        return self._turning_points.still_s

    def read(self, t: float, reading: Reading) -> Floats:
        """The ticks that this frame completes. The caller passes each to `add`."""
        self.seen_t, self.reading = t, reading
        self._times.append(t)
        self._landmarks.append(reading.landmarks)
        while t - self._times[0] > HISTORY_TICKS / RATE_HZ:
            del self._times[0], self._landmarks[0]
        return self.resampler.push(np.array([t]), reading.posture)[1]

    def add(self, posture: Floats) -> None:
        self.history.add(posture)
        self._turning_points.step(posture[: self._moving_values])

    def time(self, tick: float) -> float:
        """A tick is the mean of the interval that it ends."""
        return self._origin_t + max(tick - 0.5, 0) / RATE_HZ

    def proposals(self, motions: LandmarkMotions, is_last: bool) -> list[Proposals]:
        found, first_tick = [], self.history.first_tick
        for number, whole in enumerate(self._turning_points.spans(motions.max_ticks, is_last)):
            trimmed = self._trimmed(whole - first_tick)
            is_new = np.append(True, np.diff(trimmed, axis=0).any(axis=1))
            whole, trimmed = whole[is_new], trimmed[is_new]
            embeddings = self._model.embedder(self.history.recent, trimmed)
            spans = [Span(self.time(first), self.time(last)) for first, last in whole.tolist()]
            self._proposed = self._proposed if number else {}
            self._proposed |= {span: (trimmed[at] + first_tick, embeddings.take([at])) for at, span in enumerate(spans)}
            scores = motions.rough_scores(embeddings, trimmed[:, 1] - trimmed[:, 0] + 1)
            found.append(Proposals(spans, *scores, motions.pauses_s))
        return found

    def measure(self, motions: LandmarkMotions, span: Span, templates: Indices) -> Measurement | None:
        if (found := self._proposed.get(span) or self._embedded(span)) is None:
            return None
        recent, (first, last) = (
            self.history.recent[:, : self._moving_values],
            (found[0] - self.history.first_tick).tolist(),
        )
        moved, rows = Span(*map(self.time, found[0].tolist())), motions.rows[templates]
        own = amounts(self._model, recent[first : last + 1])
        if (terms := motions.terms(rows, found[1], own, cache(partial(self._track, moved)))) is None:
            return None
        # Ordinary movement often holds a part that is like a gesture, but then it goes on before and after that part.
        before, after = recent[max(first - PARAMS.before_ticks, 0) : first + 1], recent[last:][: PARAMS.after_ticks + 1]
        for name, ticks in (("before", before), ("after", after)):
            terms[name] = np.log(length(np.diff(ticks, axis=0)).sum() + PARAMS.least_context)
        movement = float(length(np.diff(recent[first : last + 1], axis=0)).sum())
        return Measurement(terms, moved, movement, motions.shares(rows, own))

    def _embedded(self, span: Span) -> tuple[Indices, Embeddings] | None:
        """Of a span that another channel proposed."""
        history = self.history
        ticks = np.clip(np.round((np.array(span) - self._origin_t) * RATE_HZ + 0.5), history.first_tick, history.tick)
        first, last = (ticks.astype(np.int64) - history.first_tick).tolist()
        if last - first < max(PARAMS.min_ticks, PARAMS.min_seen_share * span.length * RATE_HZ):
            return None
        heights = self._model.layout.heights(history.recent[first : last + 1])
        raised = np.flatnonzero(heights >= np.median(heights) - PARAMS.lowered)
        trimmed = self._trimmed(first + raised[None, [0, -1]])
        return trimmed[0] + history.first_tick, self._model.embedder(history.recent, trimmed)

    def _trimmed(self, spans: Indices) -> Indices:
        shares = np.full((1, 2), self._model.parameters.trim_share)
        return trimmed_spans(self.history.recent, spans, self._model.embedder.layout.bounds, shares)

    def _track(self, span: Span, with_optional: bool) -> Track:
        first, end = max(bisect(self._times, span.start) - 1, 0), bisect(self._times, span.end) + 1
        t, landmarks = (np.array(list(islice(frames, first, end))) for frames in (self._times, self._landmarks))
        return self._model.track(t, landmarks, with_optional)
