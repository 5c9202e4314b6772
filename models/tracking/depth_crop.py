"""Depth crops for the depth pipelines: framed by the head, cleaned up, and made anew only when something has moved."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from gestured.models.tracking.change_detection import Box, DepthChangeDetector
from gestured.models.tracking.heads import Head, face_finder, head_by_face, head_by_joints, head_by_outline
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
    Frame,
    Picture,
    depth_units_per_m,
)
from gestured.sensors.timing import RateLimiter

# Stored examples hold crops, so these two are part of the file format.
_HEAD_PLACE = 80, 42  # pixels: leaves room for arms that are stretched out or up
_LEVELS_PER_M = 200


@dataclass(frozen=True)
class DepthCropParameters:
    head_interval_s: float = 0.45  # between searches for the head, each of which runs a network
    face_memory_s: float = 8.0  # a face that is hidden or turned away is better remembered than found by the outline
    reframe_m: float = 0.14  # a head that is nearer than this to its place in the crop has only swayed
    step_m: float = 0.28  # further than this, the person has stepped aside and is not leaning
    same_place_m: float = 0.09  # two sightings of a head agree within the detector's jitter
    step_wait_s: float = 0.4  # for which the head must stay at its new place after a step
    lean_wait_s: float = 1.2  # longer after a lean, which may be part of a gesture
    background_m: float = 0.4  # behind the chest: further than an elbow goes
    step_back_m: float = 0.28  # counts as `reframe_m` does, so that the body stays before `background_m`
    reach_m: float = 0.85  # before the chest: a nearer reading is a hole that lossy video has blurred
    hole_pixels: int = 5  # the width of the window from which a hole is filled: that of an arm's shadow


PARAMS = DepthCropParameters()


class DepthCropper:
    """For one sensor. With `skipping` off, static frames are cropped like all others."""

    def __init__(self, skipping: bool = True) -> None:
        self._skipping = skipping
        self._head: Head | None = None  # by which the crop is framed
        self._proposed_head: Head | None = None  # where it seems to have gone since
        self._limiter = RateLimiter(CROP_RATE_HZ)
        self._proposed_t = self._searched_t = self._face_t = -np.inf
        self._scene_changes, self._crop_changes = DepthChangeDetector(), DepthChangeDetector()
        self._crop: DepthCrop | None = None
        self.moved_t = -np.inf  # when the person last moved
        face_finder()  # loaded now, so that the first frame is not late

    def observe(self, frame: Frame) -> Frame:
        """The frame with its `crop`, if one is due. That is the last one again if nothing has moved since."""
        if (depth := frame.depth) is None or not frame.has_primary or not self._limiter.accepts(frame.t):
            return frame
        if frame.t - self._searched_t >= PARAMS.head_interval_s and self._reframe(frame, depth):
            # This gap tells the pipelines that the next crop is framed differently.
            self._limiter.due = frame.t + MAX_CROP_GAP_S + 0.5 / CROP_RATE_HZ
            return frame
        if (head := self._head) is None:
            return frame
        step = head.pixels_per_m * CROP_PIXEL_M
        box = Box(
            head.x - step * _HEAD_PLACE[0], head.y - step * _HEAD_PLACE[1], step * CROP_SHAPE[1], step * CROP_SHAPE[0]
        )
        if self._crop_changes.update(frame.color, depth, box) or not (self._crop and self._skipping):
            self._crop, self.moved_t = _crop(frame.color, depth, box, step, head.chest), frame.t
        return replace(frame, crop=self._crop)

    def _reframe(self, frame: Frame, depth: Depth) -> bool:
        """Whether the crop has moved. It follows only a head that has come to rest, or it would look like a gesture."""
        self._searched_t, head, proposed = frame.t, self._head, self._proposed_head
        whole = Box(0, 0, depth.shape[1], depth.shape[0])
        if not self._scene_changes.update(frame.color, depth, whole) and proposed is head:
            return False
        found = self._find_head(frame, depth)
        if found and head is None:
            self._head = self._proposed_head = found
        if found is None or head is None or (moved_m := _offset_m(head, found, depth)) < PARAMS.reframe_m:
            self._proposed_head = self._head
            return False
        if proposed is None or proposed is head or _offset_m(proposed, found, depth) > PARAMS.same_place_m:
            self._proposed_head, self._proposed_t = found, frame.t
        if frame.t - self._proposed_t < (PARAMS.step_wait_s if moved_m > PARAMS.step_m else PARAMS.lean_wait_s):
            return False
        self._head = self._proposed_head = found
        self._crop = None
        return True

    def _find_head(self, frame: Frame, depth: Depth) -> Head | None:
        """By the face, or else by the joints, or else by the outline."""
        head, tracked = self._head, head_by_joints(frame, depth)
        if face := head_by_face(frame, depth, tracked or self._proposed_head or head, only_there=tracked is not None):
            self._face_t = frame.t
            return face
        remembers_face = frame.t - self._face_t < PARAMS.face_memory_s
        if tracked:
            return head if head and head.is_near(tracked) and remembers_face else tracked
        return head_by_outline(frame, depth) if not remembers_face or (head and head.has_left(depth)) else None


def _offset_m(old: Head, new: Head, depth: Depth) -> float:
    # Only a step back counts: a hand before the chest would pass for a step forward.
    back_m = (new.chest - old.chest) / depth_units_per_m(depth)
    return max(old.offset_m(new), back_m * PARAMS.reframe_m / PARAMS.step_back_m)


def _crop(color: Picture | None, depth: Depth, box: Box, step: float, chest: float) -> DepthCrop:
    """step: the depth's pixels to one of the crop's. chest: its depth reading."""
    to_depth, units_per_m = np.array([[step, 0, box.left], [0, step, box.top]]), depth_units_per_m(depth)
    readings = warped(depth, to_depth, CROP_SHAPE, interpolate=False)
    readings[readings < chest - PARAMS.reach_m * units_per_m] = 0
    # A hole is mostly a shadow on what lies behind, so it takes the furthest reading around it.
    readings = np.where(readings > 0, readings, cv2.dilate(readings, np.ones((PARAMS.hole_pixels,) * 2, np.uint8)))
    behind_m = (readings - np.float32(chest)) / np.float32(units_per_m)
    is_background = (readings == 0) | (behind_m > PARAMS.background_m)
    levels = np.where(is_background, FAR_LEVEL, CHEST_LEVEL + behind_m * _LEVELS_PER_M)
    cleaned = np.asarray(cv2.medianBlur(levels.clip(0, FAR_LEVEL).astype(np.uint8), 3), np.uint8)
    if color is None:
        return DepthCrop(cleaned, cleaned)
    small = warped(color, to_depth * (color.shape[1] / depth.shape[1]), CROP_SHAPE)
    return DepthCrop(np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), np.uint8), cleaned)
