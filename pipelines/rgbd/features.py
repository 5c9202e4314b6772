"""One pass over each crop for both depth pipelines: flow, keypoints and descriptors."""

from dataclasses import dataclass

import cv2
import numpy as np

from gestured.pipelines.rgbd.descriptors import PATCH, VALUES, described
from gestured.pipelines.rgbd.keypoints import SIGMAS, corner_strengths, corners, near_and_fast
from gestured.pipelines.rgbd.parameters import FEATURES as PARAMS
from gestured.sensors.frames import CROP_RATE_HZ, MAX_CROP_GAP_S, DepthCrop, Flags, Floats, Picture

_FLOW_UNIT_S = 0.1
_RESTING_CROPS = PARAMS.resting_s * CROP_RATE_HZ
_SPECK = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Keypoints:
    """places: (N, 2) x and y in the crop. descriptors: (N, VALUES)."""

    places: Floats
    descriptors: Floats


NO_KEYPOINTS = Keypoints(np.empty((0, 2), np.float32), np.empty((0, VALUES), np.float32))


@dataclass(frozen=True)
class CropKeypoints:
    """`salient` keypoints are on whatever has left its resting place, so they last through a pause.

    travel: by how many pixels the moving ones have moved since the last crop, on average.
    """

    moving: Keypoints
    salient: Keypoints
    travel: float = 0.0


class RestingDepth:
    """The depth at rest. It is searched forward only, pixel by pixel, because a stream has no later frames."""

    def __init__(self, depth: Picture) -> None:
        self._depth, self._ages = depth.copy(), np.zeros(depth.shape, np.uint8)

    def salient(self, depth: Picture) -> Flags:
        self._ages = (self._ages + np.uint8(1)) * (cv2.absdiff(depth, self._depth) > PARAMS.salient_levels)
        np.copyto(self._depth, depth, where=self._ages > _RESTING_CROPS)
        return nearer(depth, self._depth)

    def wait(self) -> bool:
        """For a crop in which nothing moved. Whether the salient region may have changed even so."""
        self._ages += self._ages > 0
        return bool(self._ages.max() > _RESTING_CROPS)


def nearer(depth: Picture, reference: Picture) -> Flags:
    """Without the specks and slivers that noise and swaying leave along edges."""
    mask = np.asarray(cv2.subtract(reference, depth) > PARAMS.salient_levels, np.uint8)
    return np.asarray(cv2.morphologyEx(mask, cv2.MORPH_OPEN, _SPECK), bool)


class KeypointExtractor:
    """For one stream of crops."""

    def __init__(self, with_salient: bool = True) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)
        self._with_salient = with_salient
        self._t, self._last = -np.inf, DepthCrop(*np.empty((2, 0, 0), np.uint8))

    def step(self, t: float, crop: DepthCrop) -> CropKeypoints:
        """Returns the same object for as long as nothing changes, so that callers can skip their work."""
        last, gap_s, self._last, self._t = self._last, t - self._t, crop, t
        if gap_s > MAX_CROP_GAP_S:
            self._reference, self._still = RestingDepth(crop.depth), CropKeypoints(NO_KEYPOINTS, NO_KEYPOINTS)
            return self._still
        if (crop is last or np.array_equal(crop.depth, last.depth)) and not self._reference.wait():
            return self._still
        pairs = (crop.grey, last.grey), (crop.depth, last.depth)
        # Backwards, so that the flow lies where the hand is now.
        flows = np.array([self._flow.calc(*pair, None) for pair in pairs])  # type: ignore[call-overload]
        whole = flows = flows / (-gap_s / _FLOW_UNIT_S)
        masks = [near_and_fast(crop.depth, flows[0], flows[1])]
        masks.append(self._reference.salient(crop.depth) if self._with_salient else np.zeros_like(masks[0]))
        left, top, width, height = cv2.boundingRect((masks[0] | masks[1]).view(np.uint8))
        found = [NO_KEYPOINTS, NO_KEYPOINTS]
        if width:
            x, y = max(left - PATCH // 2, 0), max(top - PATCH // 2, 0)
            box = np.s_[y : top + height + PATCH // 2, x : left + width + PATCH // 2]
            pictures = [picture[box].astype(np.float32) for picture in (crop.grey, crop.depth)]
            space = np.array([[cv2.GaussianBlur(picture, (0, 0), sigma) for picture in pictures] for sigma in SIGMAS])
            strengths, flows = corner_strengths(space), np.ascontiguousarray(flows[:, box[0], box[1]])
            # Salient keypoints need not move, so only the first of the four spaces describes them.
            for at, (most, spaces) in enumerate(((PARAMS.max_moving_keypoints, 4), (PARAMS.max_salient_keypoints, 1))):
                points = corners(space, strengths, masks[at][box], most)
                found[at] = Keypoints(
                    (points[:, :0:-1] + (x, y)).astype(np.float32), described(space, flows, points, spaces)
                )
        self._still = CropKeypoints(NO_KEYPOINTS, found[1])
        x, y = found[0].places.astype(int).T
        speeds = np.linalg.norm(whole[:, y, x], axis=-1)
        return CropKeypoints(found[0], found[1], float(speeds.mean()) * gap_s / _FLOW_UNIT_S if speeds.size else 0.0)
