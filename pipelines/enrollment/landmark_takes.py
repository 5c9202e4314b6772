"""Segmenting a take by its landmarks, and telling a motion from a held pose."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gestured.models.library.settings import MAX_TAKE_S, EnrollmentError, Kind
from gestured.pipelines.enrollment.segmentation import Progress, Take, TakeSegmenter, runs
from gestured.pipelines.matching.posture_model import MIN_DISTINCTNESS, PostureModel
from gestured.pipelines.matching.postures import RATE_HZ, resampled, trimmed
from gestured.pipelines.spans import Span
from gestured.sensors.frames import Flags, Floats, Times
from gestured.sensors.track import Track


@dataclass(frozen=True)
class LandmarkTakeParameters:
    """Distances are in a posture's unit."""

    min_seen_s: float = 0.2  # a take is no shorter, and a tick further than this from a frame counts as unseen
    distinctive_seen_share: float = 0.6  # of a demonstration: a hand that is seen for less would be missed as often
    gone_s: float = 0.6  # a hand that is unseen for this long has gone to rest out of view
    still_ticks: int = 7  # the window for stillness: longer than the turn of a wave
    same_place: float = 0.13  # people return to their resting posture about this exactly
    jitter_per_step: float = 0.015  # over two ticks, which does not count as travel
    # While they wait, people shift about, and more so in a resting posture. In times the model's least movement:
    deliberate_movement: float = 1.5
    deliberate_resting_movement: float = 3.0
    live_hold_s: float = 1.8  # of a pose that is still held: just under the two seconds that users are asked for
    opening_hold_s: float = 3.0  # of a pose that is held from the first frame, which may be just how this person waits
    opening_ticks: int = 3  # a movement within these was already under way
    waiting_hold_s: float = 6.0  # the same while it is still held, unless a pose was asked for
    hold_share: float = 0.4  # of the whole movement, for a pose: slow people also pause for longer within a motion
    carried_hold_share: float = 0.6  # the same if a hand keeps its shape: then its path is more likely the gesture
    max_detour: float = 1.8  # the way into a pose is about straight, and a longer way is the gesture itself
    rest_reach_share: float = 0.4  # of the way from the first posture to the furthest, within which that is still kept
    min_reach: float = 0.07  # a thumb that is stuck out
    min_away_ticks: int = 5  # fewer are the tracker's mistake
    optional_share: float = 0.4  # of a demonstration: a second hand that is seen for less is no part of it
    travelling_share: float = 0.6  # of a hold
    max_hold_s: float = 5.0  # of a pose are kept: more would only fill the library


PARAMS = LandmarkTakeParameters()


@dataclass(frozen=True)
class Segment:
    """A demonstration, in ticks. `hold` is its longest still stretch away from rest, and may be empty."""

    kind: Kind
    whole: slice
    hold: slice

    @property
    def shown(self) -> slice:
        return self.hold if self.kind == "pose" else self.whole


class LandmarkTakeSegmenter(TakeSegmenter):
    """Its samples are ticks. It raises `EnrollmentError` if nobody was seen.

    rest: the posture that the person came from, if the take shows one.
    """

    def __init__(self, model: PostureModel, track: Track) -> None:
        if (frames := model.take(track)) is None:
            raise EnrollmentError.nobody_seen()
        self._model, self._layout, self._model_params, self._frames = model, model.layout, model.parameters, frames
        self._times, self.postures = resampled(model.layout, frames.t, frames.postures)
        if len(self._times) <= PARAMS.min_seen_s * RATE_HZ:
            raise EnrollmentError.nobody_seen()
        self._next_frames = np.searchsorted(frames.t, self._times).clip(0, len(frames.t) - 1)
        self._seen = frames.t[self._next_frames] - self._times < PARAMS.min_seen_s
        self._has_gone = track.t[-1] - self._times[-1] > PARAMS.gone_s
        # The optional hand comes and goes, and trackers err for a frame or two. Neither is a movement.
        self._steady = _median_filtered(self.postures) * ~self._layout.optional
        self._still_parts = self._stillness()
        self._still, self._distinct = self._still_parts[:, -1], model.distinctness(self.postures) >= MIN_DISTINCTNESS
        resting = self._resting()
        self.rest: Floats | None = np.median(self.postures[resting], axis=0) if resting.any() else None
        self._distinct &= ~resting
        # A rest is still, and either an ordinary posture or a return to where the take began.
        at_start = self._layout.lengths(self.postures - self.postures[0]).max(axis=1) < PARAMS.same_place
        has_returned = at_start & (np.cumsum(~at_start) > 0) & (self.rest is None)
        super().__init__(self._still & (~self._distinct | has_returned))

    def largest_segment(self, kind: Kind | None) -> Segment | None:
        """None if the take shows no gesture of this kind."""
        segment = self._segment(self.largest_movement(), kind)
        return segment if self._shows_gesture(segment) else None

    def first_complete(self, kind: Kind | None) -> Take | Progress:
        progress = super().first_complete(kind)
        if progress == "recording" and self._has_gone:
            return self.largest(kind) if self.largest_segment(kind) else "waiting"
        return progress

    def is_distinctive(self, segment: Segment) -> bool:
        """Whether this model sees enough of the gesture to spot it by."""
        is_seen = self.seen_share(segment) > PARAMS.distinctive_seen_share
        return is_seen and self._model.is_distinctive(self.postures[segment.shown], segment.kind)

    def seen_share(self, segment: Segment) -> float:
        return float(self._seen[segment.shown].mean())

    def uses_optional(self, segment: Segment) -> bool:
        values = self._frames.postures[self._next_frames[segment.shown]][:, self._layout.optional]
        return bool(np.isfinite(values).any(axis=1).mean() > PARAMS.optional_share)

    def landmarks(self, ticks: slice) -> tuple[Times, Floats]:
        """The frames of these ticks."""
        first, last = self._next_frames[[ticks.start, ticks.stop - 1]].tolist()
        frames = slice(max(first - 1, 0), last + 1)
        return self._frames.t[frames], self._frames.landmarks[frames]

    def held_frames(self, segment: Segment, count: int) -> tuple[Floats, Floats]:
        """The postures and landmarks of some frames of a hold. They show the optional parts, if it uses those."""
        ticks = np.arange(segment.hold.start, segment.hold.stop)
        if self.uses_optional(segment):
            ticks = ticks[np.isfinite(self._frames.postures[self._next_frames[ticks]]).all(axis=1)]
        ticks = ticks[np.linspace(0, len(ticks) - 1, count).round().astype(int)]
        return self.postures[ticks], self._frames.landmarks[self._next_frames[ticks]]

    def travels_during(self, span: Span | None) -> bool:
        if span is None or self._layout.anchored.all():
            return False
        path_part = self._layout.part_of[~self._layout.anchored][0]
        moves = self._seen & ~self._still_parts[:, path_part] & (self._times >= span.start) & (self._times <= span.end)
        return bool(moves.sum() > PARAMS.travelling_share * span.length * RATE_HZ)

    def _is_rest(self, still: slice, rest_s: float) -> bool:
        return _seconds(still) >= rest_s

    def _movement(self, moving: slice) -> slice:
        """A slow start counts as still, so a movement reaches into the rest on both sides."""
        margin = PARAMS.still_ticks // 2 + 1
        return slice(max(moving.start - margin, 0), min(moving.stop + margin, len(self.postures)))

    def _amount(self, movement: slice) -> float:
        """The longest way that a part travels."""
        steps = self._layout.lengths(np.diff(self._steady[movement][::2], axis=0))
        return float(np.maximum(steps - PARAMS.jitter_per_step, 0).sum(axis=0).max())

    def _duration_s(self, movement: slice, kind: Kind | None) -> float:
        return _seconds(self._segment(movement, kind).whole)

    def _is_deliberate(self, movement: slice, kind: Kind | None) -> bool:
        times = PARAMS.deliberate_movement if self._distinct[movement].any() else PARAMS.deliberate_resting_movement
        return self._extent(movement) >= self._model_params.min_movement * times

    def _has_ended(self, movement: slice) -> bool:
        """A motion may also end in a long hold."""
        hold = self._hold(movement)
        return super()._has_ended(movement) or (hold.stop == movement.stop and _seconds(hold) >= PARAMS.live_hold_s)

    def _was_seen_whole(self, movement: slice) -> bool:
        return movement.start > 0 or self._extent(slice(0, PARAMS.opening_ticks)) <= PARAMS.same_place / 2

    def _pose_progress(self, movement: slice, kind: Kind | None) -> Take | Progress | None:
        segment = self._segment(movement, kind)
        if segment.kind != "pose" or not (held_s := _seconds(segment.hold)):
            return None
        is_back_at_rest = super()._has_ended(movement)
        needed_s = self._min_hold_s(segment.hold) if is_back_at_rest else PARAMS.live_hold_s
        opening_s = PARAMS.opening_hold_s if kind or is_back_at_rest else PARAMS.waiting_hold_s
        if held_s >= (opening_s if segment.hold.start == 0 else needed_s):
            return self._take(movement, kind)
        return "waiting" if is_back_at_rest else "recording"

    def _take(self, movement: slice, kind: Kind | None) -> Take:
        segment = self._segment(movement, kind)
        if not self._shows_gesture(segment):
            raise EnrollmentError.no_gesture(kind)
        if _seconds(segment.whole) > MAX_TAKE_S:
            raise EnrollmentError.too_long()
        start, end = self._times[[segment.whole.start, segment.whole.stop - 1]].tolist()
        hold = Span(*self._times[segment.hold][[0, -1]].tolist()) if segment.kind == "pose" else None
        return Take(segment.kind, start, end, self.is_distinctive(segment), hold)

    def _shows_gesture(self, segment: Segment) -> bool:
        if segment.kind == "pose":
            return _seconds(segment.hold) > 0
        return self._extent(segment.whole) >= self._model_params.min_movement

    def _stillness(self) -> Flags:
        """(ticks, parts): whether each tick lies in some window in which the part does not move."""
        width = min(PARAMS.still_ticks, len(self.postures))
        windows = sliding_window_view(self._steady * self._layout.still_weights, width, axis=0)
        is_still = self._layout.lengths(windows.std(axis=-1).astype(np.float32)) < self._model_params.still_spread
        is_still = np.column_stack([is_still, is_still.all(axis=1)])
        return np.asarray(
            sliding_window_view(np.pad(is_still, ((width - 1, width - 1), (0, 0))), width, axis=0).any(axis=-1)
        )

    def _resting(self) -> Flags:
        """The ticks in the take's first posture, if that is how this person rests: on guard, at a desk, with a fist.

        It is if they leave it, unless they only go from it to an ordinary posture and stay there.
        """
        shapes = self._steady * self._layout.anchored
        away = self._layout.lengths(shapes - shapes[0]).max(axis=1)
        reach = np.sort(away)[-min(PARAMS.min_away_ticks, len(away))]
        at_first = away < min(PARAMS.rest_reach_share * reach, PARAMS.same_place)
        returns = (at_first & (np.cumsum(~at_first) >= PARAMS.min_away_ticks)).any()
        return np.asarray(
            at_first & (reach > PARAMS.min_reach) & (returns or self._distinct[-1] or not self._distinct[0])
        )

    def _min_hold_s(self, hold: slice) -> float:
        return self._model.min_hold_s(np.median(self.postures[hold], axis=0)) if _seconds(hold) else np.inf

    def _hold(self, movement: slice) -> slice:
        held = np.zeros_like(self._still)
        held[movement] = (self._still & self._distinct)[movement]
        held[1:-1] |= held[:-2] & held[2:]  # one tick is the tracker's mistake
        return max(runs(held), key=_seconds, default=slice(0, 0))

    def _segment(self, movement: slice, kind: Kind | None) -> Segment:
        hold = self._hold(movement)
        kind = kind or ("pose" if self._is_pose(movement, hold) else "motion")
        if kind == "pose" and _seconds(hold):
            hold = slice(hold.start, min(hold.stop, hold.start + int(PARAMS.max_hold_s * RATE_HZ)))
            return Segment(kind, movement if _seconds(movement) <= MAX_TAKE_S else hold, hold)
        return Segment(kind, self._trimmed(movement), hold)

    def _is_pose(self, movement: slice, hold: slice) -> bool:
        """It is one if nothing else happens, or if it is held steadily and the ways in and out are direct."""
        if _seconds(hold) > 0 and self._extent(movement) < PARAMS.same_place:
            return True
        shapes = self._layout.lengths(np.ptp(self._steady[movement] * self._layout.anchored, axis=0))
        if shapes.max() < PARAMS.same_place:
            by_share = PARAMS.carried_hold_share * _seconds(movement)
        else:
            by_share = PARAMS.hold_share * _seconds(self._trimmed(movement))
        needed_s = min(max(self._min_hold_s(hold), by_share), PARAMS.live_hold_s)
        ways = slice(movement.start, hold.start + 1), slice(max(hold.stop - 1, 0), movement.stop)
        return (
            _seconds(hold) >= needed_s
            and self._extent(hold) < 2 * PARAMS.same_place
            and all(self._amount(way) <= PARAMS.max_detour * self._extent(way) + PARAMS.same_place for way in ways)
        )

    def _trimmed(self, movement: slice) -> slice:
        core = trimmed(self._model.embedder.layout, self.postures[movement], (self._model_params.trim_share,) * 2)
        return slice(movement.start + core.start, movement.start + core.stop)

    def _extent(self, ticks: slice) -> float:
        """The range of the part that ranges most."""
        return float(self._layout.lengths(np.ptp(self._steady[ticks], axis=0)).max()) if _seconds(ticks) > 0 else 0.0


def _median_filtered(postures: Floats) -> Floats:
    return np.asarray(np.median(sliding_window_view(np.pad(postures, ((1, 1), (0, 0)), "edge"), 3, axis=0), axis=-1))


def _seconds(ticks: slice) -> float:
    return float(ticks.stop - ticks.start) / RATE_HZ
