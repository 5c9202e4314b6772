"""Segmenting a take by its landmarks, and telling a motion from a held pose."""

from dataclasses import dataclass

import numpy as np

from gestured.models.library.settings import MAX_TAKE_S, EnrollmentError, Kind
from gestured.pipelines.enrollment.segmentation import Progress, Take, TakeSegmenter, runs
from gestured.pipelines.matching.posture_model import MIN_DISTINCTNESS, PostureModel
from gestured.pipelines.matching.postures import RATE_HZ, resampled, trimmed
from gestured.sensors.frames import Flags, Floats, Times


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
    hold_share: float = 0.4  # of the whole movement, for a pose: slow people also pause for longer within a motion
    max_detour: float = 1.8  # the way into a pose is about straight, and a longer way is the gesture itself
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

    frames: the times and postures that `model` gives for a take. times: of all its frames, seen or not.
    """

    def __init__(self, model: PostureModel, frames: tuple[Times, Floats] | None, times: Times) -> None:
        if frames is None:
            raise EnrollmentError.nobody_seen()
        self._model, self._layout, self._model_params = model, model.layout, model.parameters
        self._times, self.postures = resampled(model.layout, *frames)
        if len(self._times) <= PARAMS.min_seen_s * RATE_HZ:
            raise EnrollmentError.nobody_seen()
        next_frame_t = frames[0][np.searchsorted(frames[0], self._times).clip(0, len(frames[0]) - 1)]
        self._seen, self._has_gone = (
            next_frame_t - self._times < PARAMS.min_seen_s,
            times[-1] - self._times[-1] > PARAMS.gone_s,
        )
        self._distinct, self._still = model.distinctness(self.postures) >= MIN_DISTINCTNESS, self._stillness()
        # A rest is still, and either an ordinary posture or a return to where the take began.
        at_start = self._layout.lengths(self.postures - self.postures[0]).max(axis=1) < PARAMS.same_place
        super().__init__(self._still & (~self._distinct | (at_start & (np.cumsum(~at_start) > 0))))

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
        seen = self._seen[segment.shown]
        is_seen = seen.sum() / max(len(seen), 1) > PARAMS.distinctive_seen_share
        return bool(is_seen) and self._model.is_distinctive(self.postures[segment.shown], segment.kind)

    def _is_rest(self, still: slice, rest_s: float) -> bool:
        return _seconds(still) >= rest_s

    def _movement(self, moving: slice) -> slice:
        """A slow start counts as still, so a movement reaches into the rest on both sides."""
        margin = PARAMS.still_ticks // 2 + 1
        return slice(max(moving.start - margin, 0), min(moving.stop + margin, len(self.postures)))

    def _amount(self, movement: slice) -> float:
        """The longest way that a part travels."""
        steps = self._layout.lengths(np.diff(self.postures[movement][::2], axis=0))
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
        needed_s = self._model_params.min_hold_s if is_back_at_rest else PARAMS.live_hold_s
        if held_s >= (PARAMS.opening_hold_s if segment.hold.start == 0 else needed_s):
            return self._take(movement, kind)
        return "waiting" if is_back_at_rest else "recording"

    def _take(self, movement: slice, kind: Kind | None) -> Take:
        segment = self._segment(movement, kind)
        if not self._shows_gesture(segment):
            raise EnrollmentError.no_gesture(kind)
        if _seconds(segment.whole) > MAX_TAKE_S:
            raise EnrollmentError.too_long()
        start, end = self._times[[segment.whole.start, segment.whole.stop - 1]].tolist()
        return Take(segment.kind, start, end, self.is_distinctive(segment))

    def _shows_gesture(self, segment: Segment) -> bool:
        if segment.kind == "pose":
            return _seconds(segment.hold) > 0
        return self._extent(segment.whole) >= self._model_params.min_movement

    def _stillness(self) -> Flags:
        """Whether each tick lies in some window in which no part moves."""
        width = min(PARAMS.still_ticks, len(self.postures))
        windows = np.lib.stride_tricks.sliding_window_view(self.postures, width, axis=0)
        is_still = self._layout.lengths(windows.std(axis=-1)).max(axis=1) < self._model_params.still_spread
        return np.convolve(is_still, np.ones(width)) > 0

    def _hold(self, movement: slice) -> slice:
        held = np.zeros_like(self._still)
        held[movement] = (self._still & self._distinct)[movement]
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
        needed_s = min(max(self._model_params.min_hold_s, PARAMS.hold_share * _seconds(movement)), PARAMS.live_hold_s)
        ways = slice(movement.start, hold.start + 1), slice(max(hold.stop - 1, 0), movement.stop)
        return (
            _seconds(hold) >= needed_s
            and self._extent(hold) < 2 * PARAMS.same_place
            and all(self._amount(way) <= PARAMS.max_detour * self._extent(way) + PARAMS.same_place for way in ways)
        )

    def _trimmed(self, movement: slice) -> slice:
        core = trimmed(self._layout, self.postures[movement], self._model_params.trim_shares)
        end = movement.start + core.stop
        pause = self._still[end:][: self._model_params.kept_pause_ticks + 2]
        return slice(movement.start + core.start, end + min(int(pause.sum()), self._model_params.kept_pause_ticks))

    def _extent(self, ticks: slice) -> float:
        """The range of the part that ranges most."""
        return float(self._layout.lengths(np.ptp(self.postures[ticks], axis=0)).max()) if _seconds(ticks) > 0 else 0.0


def _seconds(ticks: slice) -> float:
    return float(ticks.stop - ticks.start) / RATE_HZ
