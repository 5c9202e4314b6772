"""The recent depth crops of a stream, and what the ranking's distance is for any span of them.

Votes add up. So each crop's votes for the templates, and for the other crops, are counted once, and every window of
every span is a sum of those.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from gestured.pipelines.matching.calibration import calibrations, distance_term
from gestured.pipelines.matching.parameters import PROPOSALS
from gestured.pipelines.matching.templates import DEPTH
from gestured.pipelines.matching.turning_points import TurningPoints
from gestured.pipelines.protocol import Measurement, Proposals, Terms
from gestured.pipelines.rgbd.modality import DepthMotions
from gestured.pipelines.rgbd.parameters import SPOTTING as PARAMS
from gestured.pipelines.rgbd.parameters import VOTES
from gestured.pipelines.rgbd.quantization import QuantizedKeypoints
from gestured.pipelines.rgbd.views import DepthMethod, PhaseModels, moving_span, window_members
from gestured.pipelines.rgbd.votes import Bag, VoteTable
from gestured.pipelines.spans import Span
from gestured.sensors.frames import Flags, Floats, Indices
from gestured.sensors.kernel import kernel

_KEPT_CROPS = PROPOSALS.max_ticks + PROPOSALS.before_ticks
_PREFIX_SHARES = np.array(PARAMS.prefix_shares)[:, None]


class DepthChannel:
    """A tick is a crop. It lasts for as long as the crops are framed alike."""

    modality, number, side = DEPTH, 0, None

    def __init__(self) -> None:
        self._crops: deque[QuantizedKeypoints] = deque(maxlen=_KEPT_CROPS)
        # For each of those: its time, and its moving keypoints' travel and number.
        self._times, self._travels, self._counts = np.empty(0), np.empty(0), np.empty(0, np.int64)
        self._votes: dict[DepthMethod, _CropVotes] = {}
        self._turning_points, self._tick, self._travel = TurningPoints(PARAMS.confirm_ticks), -1, 0.0

    @property
    def seen_t(self) -> float:
        return float(self._times[-1])

    @property
    def still_s(self) -> float:
        return self._turning_points.still_s

    @property
    def _first_tick(self) -> int:
        return self._tick + 1 - len(self._crops)

    def add(self, t: float, keypoints: QuantizedKeypoints) -> None:
        self._crops.append(keypoints)
        self._times = np.append(self._times, t)[-_KEPT_CROPS:]
        self._travels = np.append(self._travels, keypoints.travel)[-_KEPT_CROPS:]
        self._counts = np.append(self._counts, len(keypoints.words.places))[-_KEPT_CROPS:]
        self._tick, self._travel = self._tick + 1, self._travel + keypoints.travel * PARAMS.pixel_movement
        self._turning_points.step(np.array([self._travel]))

    def proposals(self, motions: DepthMotions, is_last: bool) -> list[Proposals]:
        found = []
        for ticks in self._turning_points.spans(motions.max_ticks, is_last):
            spans = [Span(*span) for span in self._times[(ticks - self._first_tick).clip(0)].tolist()]
            scores = np.full((2, len(spans), motions.count), np.inf, np.float32)
            name = max(motions.methods, key=lambda name: not motions.methods[name].voting)  # the cheaper one
            for at, span in enumerate(spans):
                if moving := self._moving(span):
                    scores[:, at, motions.numbers] = self._rough_scores(motions, name, moving)
            found.append(Proposals(spans, scores[0], scores[1], np.full(motions.count, PARAMS.pause_s, np.float32)))
        return found

    def measure(self, motions: DepthMotions, span: Span, templates: Indices) -> Measurement | None:
        if self._times[0] > span.middle or (moving := self._moving(span)) is None:
            return None
        rows, travel = motions.rows[templates], self._travel_in(moving)
        terms = self._amount_terms(motions, rows, moving)
        for name, models in motions.models.items():
            matrices = self._matrices(motions.methods[name], models, moving, motions.model_numbers[name][rows])
            forward, backward = (
                models.distances(own, np.arange(len(rows))) for own in (matrices, matrices[::-1].copy())
            )
            # A movement and its reverse pass through the same places, so they get many of the same votes.
            terms[name] = distance_term(forward)
            terms[name] += PARAMS.reversal_weight * (terms[name] - distance_term(backward)).clip(0)
        return Measurement(
            terms, moving, travel * PARAMS.pixel_movement, travel / (motions.travels[rows] + PARAMS.least_travel)
        )

    def _rough_scores(self, motions: DepthMotions, name: str, span: Span) -> Floats:
        """(2, rows): as the whole template, and as the beginning of it."""
        scores, models = np.full((2, len(motions.numbers)), np.inf, np.float32), motions.models[name]
        ratios = span.length / motions.durations_s
        rows = np.flatnonzero((motions.leniencies > 0) & (ratios < PARAMS.max_duration_ratio))
        if not len(rows):
            return scores
        matrices, chosen = (
            self._matrices(motions.methods[name], models, span, motions.model_numbers[name][rows]),
            np.arange(len(rows)),
        )
        calibration, terms = calibrations()["depth.motion"], self._amount_terms(motions, rows, span)
        scores[0, rows] = calibration.scores(terms | {name: distance_term(models.distances(matrices, chosen))})
        scores[0, ratios < 1 / PARAMS.max_duration_ratio] = np.inf
        beginnings = (
            np.ascontiguousarray(matrices[..., : round(share * VOTES.phases)]) for share in PARAMS.prefix_shares
        )
        distances = np.array([models.distances(beginning, chosen) for beginning in beginnings])
        fits = np.abs(np.log(ratios[rows] / _PREFIX_SHARES + 1e-6)) < np.log(PARAMS.prefix_duration_ratio)
        scores[1, rows] = np.where(fits, calibration.scores({name: distance_term(distances)}), np.inf).min(axis=0)
        scores[:, rows] /= motions.leniencies[rows]
        return scores

    def _crops_in(self, span: Span) -> slice:
        return slice(self._times.searchsorted(span.start), self._times.searchsorted(span.end, "right"))

    def _moving(self, span: Span) -> Span | None:
        crops = self._crops_in(span)
        moving = moving_span(self._times[crops], self._counts[crops])
        return Span(*moving) if moving and moving[0] < moving[1] else None

    def _travel_in(self, span: Span) -> float:
        return float(self._travels[self._crops_in(span)].sum())

    def _amount_terms(self, motions: DepthMotions, rows: Indices, span: Span) -> Terms:
        """Alignment forgives too little movement, and the wrong speed. These do not."""
        travel_ratios = (self._travel_in(span) + PARAMS.least_travel) / (motions.travels[rows] + PARAMS.least_travel)
        return {
            "other_duration": np.abs(
                np.log((span.length + PARAMS.least_s) / (motions.durations_s[rows] + PARAMS.least_s))
            ),
            "other_travel": (np.abs(np.log(travel_ratios)) - np.log(PARAMS.usual_travel_ratio)).clip(0),
        }

    def _matrices(self, method: DepthMethod, models: PhaseModels, span: Span, chosen: Indices) -> Floats:
        """The likeness of each of the span's phases to each phase of the chosen models."""
        if (votes := self._votes.get(method)) is None or votes.models is not models:
            votes = self._votes[method] = _CropVotes(method, models)
        members = window_members(self._times, span, method.phases)
        return models.likenesses(votes.of_windows(self._crops, self._first_tick, members, chosen))


class _CropVotes:
    """One method's votes of the recent crops, each counted when a span first needs it.

    A crop's row is its tick modulo _KEPT_CROPS. for_models: (rows, kinds, models, phases). for_earlier: (rows, kinds,
    ticks back), its votes for itself and for the crops before it.
    """

    def __init__(self, method: DepthMethod, models: PhaseModels) -> None:
        self._method, self.models, self._rest = method, models, method.rest
        self._counted_ticks = np.full(_KEPT_CROPS, -1)
        self._parts: dict[int, list[Bag]] = {}
        self._for_models = np.zeros((_KEPT_CROPS, *models.rest_votes.shape), np.float32)
        self._for_earlier = np.zeros((_KEPT_CROPS, len(self._rest), PARAMS.max_window_crops + 1), np.float32)

    def of_windows(
        self, crops: Sequence[QuantizedKeypoints], first_tick: int, members: Flags, chosen: Indices
    ) -> Floats:
        """(windows, chosen models, phases). members: (windows, crops), of which the first is at `first_tick`."""
        ticks = np.arange(first_tick, first_tick + len(crops))
        rows = ticks % _KEPT_CROPS
        if missing := ticks[members.any(axis=0) & (self._counted_ticks[rows] != ticks)].tolist():
            self._count(crops, first_tick, missing)
        votes = self._for_models, self._for_earlier, self.models.rest_votes
        return _window_votes(members, rows, chosen, *votes, VOTES.rest_weight)

    def _count(self, crops: Sequence[QuantizedKeypoints], first_tick: int, ticks: list[int]) -> None:
        needed = range(max(ticks[0] - PARAMS.max_window_crops, first_tick), ticks[-1] + 1)
        self._parts = {tick: self._parts.get(tick) or self._method.parts(crops[tick - first_tick]) for tick in needed}
        # The rest's bag keeps a table from being empty.
        kinds = zip(*self._parts.values(), self._rest, strict=True)
        tables = [VoteTable([[(bag, 1.0)] for bag in bags]) for bags in kinds]
        for tick in ticks:
            row, parts = tick % _KEPT_CROPS, self._parts[tick]
            self._counted_ticks[row], self._for_models[row] = tick, self.models.votes(parts)
            for kind, (table, bag) in enumerate(zip(tables, parts, strict=True)):
                earlier = table.votes(bag)[tick - needed.start :: -1][: PARAMS.max_window_crops + 1]
                self._for_earlier[row, kind, : len(earlier)] = earlier


@kernel("f4[:, :, ::1](b1[:, ::1], i8[::1], i8[::1], f4[:, :, :, ::1], f4[:, :, ::1], f4[:, :, ::1], f8)")
def _window_votes(
    members: Flags,
    rows: Indices,
    chosen: Indices,
    for_models: Floats,
    for_earlier: Floats,
    rest_votes: Floats,
    rest_weight: float,
) -> Floats:
    """Each window's votes for the chosen models, with each kind divided by the root of its votes for itself."""
    kinds, _, phases = rest_votes.shape
    votes = np.zeros((len(members), len(chosen), phases), np.float32)
    for window in range(len(members)):
        first, end = len(rows), 0  # a window's crops follow one another
        for crop in range(len(rows)):
            if members[window, crop]:
                first, end = min(first, crop), crop + 1
        for kind in range(kinds):
            own = rest_weight**2
            for crop in range(first, end):
                for back in range(min(crop - first + 1, for_earlier.shape[2])):
                    own += (2 if back else 1) * for_earlier[rows[crop], kind, back]  # a pair votes both ways
            factor = np.float32(1 / np.sqrt(own * kinds))
            for crop in range(first, end + 1):
                added = for_models[rows[crop], kind] if crop < end else rest_votes[kind]
                for at in range(len(chosen)):
                    for phase in range(phases):
                        votes[window, at, phase] += factor * added[chosen[at], phase]
    return votes
