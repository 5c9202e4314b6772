"""Shots of the operator for the depth pipelines: framed by the head, cleaned up, and made only when something moved."""

from dataclasses import replace

import cv2
import numpy as np

from gestured.models.tracking.heads import Head, face_finder, head_by_face, head_by_joints, head_by_outline, units_per_m
from gestured.models.tracking.warping import warped
from gestured.sensors.frames import (
    CHEST_LEVEL,
    CROP_PIXEL_M,
    CROP_RATE_HZ,
    CROP_SHAPE,
    FAR_LEVEL,
    MAX_CROP_GAP_S,
    Depth,
    DepthCrop,
    Floats,
    Frame,
    Picture,
)
from gestured.sensors.kernel import kernel
from gestured.sensors.timing import RateLimiter

_HEAD_PLACE = 80, 42  # in a crop: room for arms stretched out, and up
_LOOK_INTERVAL_S = 0.45
_FACE_MEMORY_S = 8.0  # a face that is hidden or turned away is better remembered than replaced by the outline
_REFRAME_M, _AGREE_M = 0.14, 0.09
_STEP_S, _LEAN_S = 0.4, 1.2  # how long a head must stay far from its place, or near it, where it may only lean
_LEVELS_PER_M, _BEHIND_M, _REACH_M = 200, 0.4, 0.85
_PROBE_SHAPE = 60, 80
_CHANGE_M = 0.035
_CORRELATION = 0.995  # the paper's τ
_FEW_CELLS, _MANY_CELLS = 2, 10


class DepthCropper:
    """For one sensor. With `skipping` off, static frames are filmed like all others."""

    def __init__(self, skipping: bool = True) -> None:
        self._skipping = skipping
        self._head: Head | None = None
        self._sighted: Head | None = None
        self._limiter = RateLimiter(CROP_RATE_HZ)
        self._sighted_t = self._looked_t = self._face_t = -np.inf
        self._scene, self._operator = _Probe(), _Probe()
        self._crop: DepthCrop | None = None
        self.moved_t = -np.inf  # when the operator last moved
        face_finder()  # now, so that the first frame is not late

    def observe(self, frame: Frame) -> Frame:
        """The frame with its `crop`, if one is due. That is the last one again if nothing has moved since."""
        if (depth := frame.depth) is None or frame.vacant or not self._limiter.accepts(frame.t):
            return frame
        if frame.t - self._looked_t >= _LOOK_INTERVAL_S and self._reframed(frame, depth):
            self._limiter.due = frame.t + MAX_CROP_GAP_S + 0.5 / CROP_RATE_HZ
            return frame
        if self._head is None:
            return frame
        step = self._head.pixels_per_m * CROP_PIXEL_M
        view = np.array(
            [[step, 0, self._head.x - step * _HEAD_PLACE[0]], [0, step, self._head.y - step * _HEAD_PLACE[1]]]
        )
        if self._operator.moved(frame.color, depth, view * (2, 2, 1)) or not (self._crop and self._skipping):
            self._crop, self.moved_t = _crop(frame.color, depth, view, self._head.chest), frame.t
        return replace(frame, crop=self._crop)

    def _reframed(self, frame: Frame, depth: Depth) -> bool:
        """The frame moves only once the head has come to rest elsewhere: moving it would look like a gesture."""
        self._looked_t, head, before = frame.t, self._head, self._sighted
        whole = np.array([[depth.shape[1] / _PROBE_SHAPE[1], 0, 0], [0, depth.shape[0] / _PROBE_SHAPE[0], 0]])
        if not self._scene.moved(frame.color, depth, whole) and before is head:
            return False
        tracked = head_by_joints(frame, depth)
        if seen := head_by_face(frame, depth, tracked or before or head, only_there=tracked is not None):
            self._face_t = frame.t
        elif tracked:
            remembered = head and head.is_near(tracked) and frame.t - self._face_t < _FACE_MEMORY_S
            seen = head if remembered else tracked
        elif frame.t - self._face_t > _FACE_MEMORY_S or (head and head.has_left(depth)):
            seen = head_by_outline(frame, depth)
        if seen and head is None:
            self._head = self._sighted = seen
        if seen is None or head is None or _offset_m(head, seen, depth) < _REFRAME_M:
            self._sighted = self._head
            return False
        if before is None or before is head or _offset_m(before, seen, depth) > _AGREE_M:
            self._sighted, self._sighted_t = seen, frame.t
        if frame.t - self._sighted_t < (_STEP_S if _offset_m(head, seen, depth) > 2 * _REFRAME_M else _LEAN_S):
            return False
        self._head = self._sighted = seen
        self._crop = None
        return True


def _offset_m(a: Head, b: Head, depth: Depth) -> float:
    # A hand before the chest is no step forward, but a step back would end in the background.
    return max(a.offset_m(b), (b.chest - a.chest) / units_per_m(depth) * _REFRAME_M / (0.7 * _BEHIND_M))


class _Probe:
    """A sparse copy of the last picture that counted, so that a slow movement adds up until it counts too."""

    def __init__(self) -> None:
        self._last = np.zeros((2, *_PROBE_SHAPE), np.float32)
        self._is_new = True

    def moved(self, color: Picture | None, depth: Depth, view: Floats) -> bool:
        """Light alone moves nothing: some depth must change too."""
        now = np.empty_like(self._last)
        _sample(depth, 1.0, view, now[0])
        grey = depth if color is None else color[..., 1]
        _sample(grey, grey.shape[1] / depth.shape[1], view, now[1])
        cells, correlation = _compared(self._last, now, _CHANGE_M * units_per_m(depth))
        if moved := self._is_new or cells >= (_FEW_CELLS if correlation < _CORRELATION else _MANY_CELLS):
            self._last, self._is_new = now, False
        return moved


@kernel(*(f"void(Array({kind}, 2, 'A', readonly=True), f8, f8[:, :], f4[:, ::1])" for kind in ("u1", "u2")))
def _sample(picture: Depth, scale: float, view: Floats, samples: Floats) -> None:
    for row in range(samples.shape[0]):
        y = int((view[1, 2] + row * view[1, 1]) * scale)
        for column in range(samples.shape[1]):
            x = int((view[0, 2] + column * view[0, 0]) * scale)
            samples[row, column] = picture[y, x] if 0 <= y < picture.shape[0] and 0 <= x < picture.shape[1] else 0


@kernel("Tuple((i8, f8))(f4[:, :, ::1], f4[:, :, ::1], f8)")
def _compared(before: Floats, now: Floats, change: float) -> tuple[int, float]:
    """How many squares of four depths all changed, which noise along an edge does not. And the greys' correlation."""
    changed = (np.abs(now[0] - before[0]) > change) & (now[0] > 0) & (before[0] > 0)
    cells = np.sum(changed[1:, 1:] & changed[:-1, 1:] & changed[1:, :-1] & changed[:-1, :-1])
    a, b = before[1] - before[1].mean(), now[1] - now[1].mean()
    return cells, np.sum(a * b) / np.sqrt(np.sum(a * a) * np.sum(b * b) + 1e-9)


def _crop(color: Picture | None, depth: Depth, view: Floats, chest: float) -> DepthCrop:
    readings = warped(depth, view, CROP_SHAPE, interpolate=False)
    readings[readings < chest - _REACH_M * units_per_m(depth)] = 0  # lossy video blurs a hole into a near reading
    # A hole is mostly a shadow on what lies behind, so it takes the furthest reading around it.
    readings = np.where(readings > 0, readings, cv2.dilate(readings, np.ones((5, 5), np.uint8)))
    behind_m = (readings - np.float32(chest)) / np.float32(units_per_m(depth))
    levels = np.where((readings == 0) | (behind_m > _BEHIND_M), FAR_LEVEL, CHEST_LEVEL + behind_m * _LEVELS_PER_M)
    cleaned = np.asarray(cv2.medianBlur(levels.clip(0, FAR_LEVEL).astype(np.uint8), 3), np.uint8)
    if color is None:
        return DepthCrop(cleaned, cleaned)
    small = warped(color, view * (color.shape[1] / depth.shape[1]), CROP_SHAPE)
    return DepthCrop(np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), np.uint8), cleaned)
