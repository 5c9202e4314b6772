"""Comparing spans of landmarks with motion templates: roughly by the embedding, and closely by the ranking's views."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from gestured.models.library.gestures import Example, Gesture
from gestured.models.library.settings import Settings
from gestured.models.weights.embeddings import Embeddings, distances
from gestured.pipelines.candidates import Side
from gestured.pipelines.enrollment.landmark_takes import LandmarkTakeSegmenter, Segment
from gestured.pipelines.matching.calibration import distance_term
from gestured.pipelines.matching.index import Index, View
from gestured.pipelines.matching.parameters import PROPOSALS as PARAMS
from gestured.pipelines.matching.posture_model import PostureModel
from gestured.pipelines.matching.postures import RATE_HZ, trimmed_spans
from gestured.pipelines.matching.turning_points import longest_pause_s
from gestured.pipelines.protocol import Template, Terms
from gestured.pipelines.scheduling import yielding
from gestured.sensors.frames import Floats, Indices
from gestured.sensors.hand_geometry import length
from gestured.sensors.track import Track

_LEAST_AMOUNT = 0.02  # keeps the logarithm of an amount finite


def amounts(model: PostureModel, postures: Floats) -> Terms:
    """Logarithms, for the ticks of one span. limbs: about how many parts move."""
    layout = model.embedder.layout
    postures = postures[:, : len(layout.neutral)]
    ranges, steps = layout.lengths(postures.std(axis=0)), length(np.diff(postures, axis=0))
    values: Terms = {
        "duration": len(postures) / RATE_HZ,
        "size": length(ranges),
        "travel": steps.sum(),
        "speed": steps.max(initial=0) * RATE_HZ,
        "limbs": ranges.sum() / (ranges.max() + _LEAST_AMOUNT),
    }
    return {name: math.log(value + _LEAST_AMOUNT) for name, value in (values | model.amounts(ranges)).items()}


@dataclass(frozen=True, eq=False)
class ShownMotion:
    """postures: (ticks, values), trimmed. track: the same span, for the views."""

    model: PostureModel
    postures: Floats
    track: Track
    uses_optional: bool
    is_distinctive: bool
    seen_share: float

    @classmethod
    def of(cls, model: PostureModel, take: LandmarkTakeSegmenter, segment: Segment) -> ShownMotion:
        postures = take.postures[segment.whole]
        uses_optional = take.uses_optional(segment)
        track = model.track(*take.landmarks(segment.whole), uses_optional)
        return cls(model, postures, track, uses_optional, take.is_distinctive(segment), take.seen_share(segment))

    @cached_property
    def side(self) -> Side | None:
        ranges = self.model.layout.lengths(self.postures.std(axis=0))
        return "both" if self.uses_optional else self.model.side(ranges / max(float(ranges.max()), 1e-6))

    @cached_property
    def amounts(self) -> Terms:
        return amounts(self.model, self.postures)

    @cached_property
    def embeddings(self) -> Embeddings:
        """Of the whole, and then of each of its beginnings."""
        embedder, last = self.model.embedder, len(self.postures) - 1
        spans = np.array([(0, max(round(share * last), 1)) for share in (1, *PARAMS.prefix_shares)])
        spans[1:] = trimmed_spans(
            self.postures, spans[1:], embedder.layout.bounds, np.array([(0, self.model.parameters.trim_share)], float)
        )
        return embedder(self.postures, spans)

    @cached_property
    def pause_s(self) -> float:
        return longest_pause_s(self.postures[:, : len(self.model.embedder.layout.neutral)])


class LandmarkMotions:
    """Template k is in row `rows[k]` of the arrays, or -1 if it shows nothing that every view can compare."""

    def __init__(self, model: PostureModel, views: Mapping[str, View], templates: Sequence[Template]) -> None:
        self._model, self._count = model, len(templates)
        own = [
            (number, template, shown)
            for number, template in enumerate(templates)
            if (shown := template.shown.get(model.name))
            and all(view.of(shown.track) is not None for view in views.values())
        ]
        self._shown: list[ShownMotion] = [shown for _, _, shown in own]
        self.rows = np.full(len(templates), -1)
        self.rows[[number for number, _, _ in own]] = np.arange(len(own))
        self._proposed = np.array([number for number, t, _ in own if model.name in t.sufficient], np.int64)
        self.max_ticks, self.is_used = 0, bool(own)
        if not own:
            return
        self._amounts = {name: np.array([each.amounts[name] for each in self._shown]) for name in own[0][2].amounts}
        self._uses_optional = np.array([shown.uses_optional for shown in self._shown])
        self._with_body = np.array([t.example.track.body is not None for _, t, _ in own], np.float32)
        embedded = [shown.embeddings for shown in yielding(self._shown)]
        self._embeddings = Embeddings(*(np.stack(arrays) for arrays in zip(*embedded, strict=True)))
        self._leniencies = np.array([templates[number].leniency for number in self._proposed], np.float32)
        rows = self.rows[self._proposed]
        self._proposing = (
            Embeddings(*(np.concatenate(array[rows].swapaxes(0, 1)) for array in self._embeddings))
            if len(rows)
            else None
        )
        self._ticks = np.array([len(self._shown[row].postures) for row in rows])
        self.max_ticks = min(round(self._ticks.max(initial=0) * PARAMS.max_duration_ratio), PARAMS.max_ticks)
        self.pauses_s = np.zeros(len(templates), np.float32)
        self.pauses_s[self._proposed] = [self._shown[row].pause_s for row in rows]
        # Each group learns its own metric, so that no other gesture affects it.
        self._indexes: list[tuple[int, dict[str, Index]]] = []
        for _, group in groupby(own, key=lambda each: each[1].group):
            members = list(group)
            gestures = [
                Gesture("", Settings("motion"), tuple(Example(shown.track) for _, _, shown in alike))
                for _, alike in groupby(members, key=lambda each: (each[1].label, each[1].is_mirrored))
            ]
            indexes = {name: _for_events(view).index(gestures) for name, view in views.items()}
            self._indexes += [(int(self.rows[members[0][0]]), indexes)] * len(members)

    def rough_scores(self, spans: Embeddings, ticks: Indices) -> tuple[Floats, Floats]:
        """(spans, templates): as the whole template, and as the beginning of it. `ticks` are the spans' lengths."""
        assert self._proposing
        rarities = spans.rarities[:, None] + self._proposing.rarities
        own = distances(spans, self._proposing) * np.exp(-PARAMS.rarity_weight * rarities)
        own = own.reshape(len(ticks), -1, len(self._proposed)) / (
            self._model.parameters.rough_threshold * self._leniencies
        )
        expected = np.outer((1, *PARAMS.prefix_shares), self._ticks)
        own[np.abs(np.log(ticks[:, None, None] / expected)) > np.log(PARAMS.max_duration_ratio)] = np.inf
        scores = np.full((2, len(ticks), self._count), np.inf, np.float32)
        scores[0][:, self._proposed], scores[1][:, self._proposed] = own[:, 0], own[:, 1:].min(axis=1)
        return scores[0], scores[1]

    def terms(self, rows: Indices, embedding: Embeddings, own: Terms, track: Callable[[bool], Track]) -> Terms | None:
        """Of a span with `own` amounts, against rows of one group. `track` gives it with or without optional parts."""
        templates, (first_row, indexes) = self._embeddings.take((rows, 0)), self._indexes[rows[0]]
        terms: Terms = {name: np.empty(len(rows), np.float32) for name in indexes}
        uses_optional = self._uses_optional[rows]
        for with_optional in set(uses_optional.tolist()):
            chosen, clip = uses_optional == with_optional, track(with_optional)
            for name, index in indexes.items():
                if not (queries := index.queries(clip)):
                    return None
                terms[name][chosen] = distance_term(index.example_distances(queries, rows[chosen] - first_row))
        terms["embedding"] = np.log(distances(embedding, templates)[0])
        terms["rarity"], terms["template_rarity"] = embedding.rarities[0], templates.rarities
        terms["with_body"] = self._with_body[rows]
        for name, value in own.items():
            others = self._amounts[name][rows]
            terms |= {name: value, f"template_{name}": others, f"other_{name}": abs(value - others)}
            terms[f"less_{name}"] = np.maximum(others - value, 0)
        # A fast performance is only shorter, and a template with a tracker's glitch only travels further.
        lacking = np.minimum(terms["less_travel"], terms["less_duration"])
        terms["fragment"] = (lacking + math.log(PARAMS.fragment_share)).clip(0)
        return terms

    def shares(self, rows: Indices, own: Terms) -> Floats:
        """Of each template, by travel. A tracker's glitch travels far too, so a very short span holds less."""
        travels, durations = (np.exp(own[name] - self._amounts[name][rows]) for name in ("travel", "duration"))
        return np.asarray(np.minimum(travels, durations * PARAMS.usual_speed_ratio))


def _for_events(view: View) -> View:
    """The same distance to each example, with two differences.

    Only a gesture's own setting accepts the other hand. And the metric is not centred on the library, so that a
    distance means the same whatever else is enrolled.
    """
    learning = view.learning and replace(view.learning, is_centred=False)
    return replace(view, learning=learning, neighbours=1, either_hand=False, is_left_handed=None)
