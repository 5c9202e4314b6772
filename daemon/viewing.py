"""A frame for a person to look at: a JPEG, and the people as lines on it."""

from typing import Any

import cv2
import numpy as np

from gestured.sensors import frames
from gestured.sensors.frames import Floats, Frame, Intrinsics, Person, Picture
from gestured.sensors.hand_geometry import PARENTS

_WIDTH = 640
_ARM, _LEG = [frames.SHOULDER, frames.ELBOW, frames.WRIST], [frames.HIP, frames.KNEE, frames.ANKLE]
_CHAINS = [
    [frames.HEAD, frames.NECK, frames.SPINE],
    *([frames.NECK, *np.add(side, [*_ARM, frames.HAND])] for side in (frames.LEFT, frames.RIGHT)),
    *([frames.SPINE, *np.add(side, [*_LEG, frames.FOOT])] for side in (frames.LEFT, frames.RIGHT)),
]


def viewed(captured: Frame, observed: Frame, depth: bool, has_operator: bool) -> dict[str, Any]:
    """`depth` asks for that picture, where there are two. With `has_operator`, the primary person is the operator."""
    pixels: Any = captured.color if captured.depth is None or not depth else None
    if pixels is not None:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    elif captured.depth is not None:
        pixels = _coloured(captured.depth)
    shown = captured.color if captured.color is not None else captured.depth
    height, width = (480, 640) if shown is None else shown.shape[:2]
    camera = captured.intrinsics or Intrinsics.typical(width, height)
    size = _WIDTH, round(_WIDTH * height / width)
    people, operator = observed.people or (), observed.primary if has_operator else None
    return {
        "size": size,
        "jpeg": None if pixels is None else cv2.imencode(".jpg", cv2.resize(pixels, size))[1].tobytes(),
        "people": [
            {"id": p.id, "operator": p is operator, "lines": lines(p, camera.scaled(_WIDTH / width))} for p in people
        ],
    }


def lines(person: Person, camera: Intrinsics) -> list[list[list[float]]]:
    """Each a run of (x, y) pixels, through the joints that are seen."""
    runs = [] if person.body is None else [person.body[chain] for chain in _CHAINS]
    for hand in () if person.hands is None else person.hands:
        runs += [hand[[parent, child]] for child, parent in enumerate(PARENTS, 1)]
    seen = [run[np.isfinite(run[:, 0])] for run in runs]
    if not (seen := [run for run in seen if len(run) > 1]):
        return []
    # Estimated metres were made with one distance for the whole person.
    distance = None if person.measured else float(np.median(np.concatenate(seen[:5])[:, 2]))
    return [_projected(run, camera, distance).round(1).tolist() for run in seen]


def _projected(points: Floats, camera: Intrinsics, distance: float | None) -> Floats:
    rays = points[:, :2] / np.maximum(points[:, 2:] if distance is None else distance, 0.05)
    return np.asarray(rays * (camera.fx, camera.fy) + (camera.cx, camera.cy))


def _coloured(depth: frames.Depth) -> Picture:
    levels = cv2.convertScaleAbs(depth, alpha=255 / 4500 if depth.dtype == np.uint16 else 1)
    return np.asarray(cv2.applyColorMap(cv2.bitwise_not(levels), cv2.COLORMAP_TURBO) * (depth > 0)[..., None], np.uint8)
