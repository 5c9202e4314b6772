"""The figure that a hand draws in a clip, whatever its size and pace."""

import math

import numpy as np

from gestured.pipelines.hands.acting_hands import acting_hands, in_frames, in_ticks
from gestured.pipelines.hands.parameters import STROKE as PARAMS
from gestured.pipelines.matching.postures import with_headings
from gestured.sensors.frames import Floats, Times
from gestured.sensors.hand_geometry import PALM, TIPS, mean_point
from gestured.sensors.kernel import kernel
from gestured.sensors.sides import MIRROR
from gestured.sensors.track import Track

_FIGURE_WEIGHTS = np.array([PARAMS.place_weight, PARAMS.place_weight, 1, 1], np.float32)


def stroke(track: Track, mirrored: bool) -> Floats | None:
    """Frames at even distances along the path: its place and heading, and the whole figure's size and spin."""
    if (acting := acting_hands(track)) is None:
        return None
    hand = acting.dominant
    path = (1 - PARAMS.fingertip_share) * mean_point(hand, PALM) + PARAMS.fingertip_share * hand[:, TIPS[1]]
    path = in_ticks(acting.t, (path * MIRROR if mirrored else path)[:, :2])
    path = in_frames(_travelled(path, PARAMS.jitter_palms, PARAMS.pause_share), path, PARAMS.frames)
    path -= path.sum(axis=0) / PARAMS.frames
    size = math.sqrt(np.vdot(path, path) / PARAMS.frames)
    sureness = size**2 / (size**2 + PARAMS.sure_palms**2)
    figure = with_headings(path / (size + 1e-6), np.array([0, 2]), PARAMS.heading_knee, PARAMS.heading_weight)
    frames = np.empty((PARAMS.frames, 6), np.float32)
    frames[:, :4] = figure * (_FIGURE_WEIGHTS * sureness)
    frames[:, 4:] = PARAMS.size_weight * sureness, PARAMS.spin_weight * _spin(path, PARAMS.spin_damping)
    return frames


@kernel("f8[::1](f4[:, ::1], f8, f8)")
def _travelled(path: Floats, jitter: float, pause_share: float) -> Times:
    """The distance along the path at each tick. It always rises, so that it can stand in for time."""
    along = np.zeros(len(path))
    for tick in range(1, len(path)):
        step = math.hypot(path[tick, 0] - path[tick - 1, 0], path[tick, 1] - path[tick - 1, 1])
        along[tick] = along[tick - 1] + max(step - jitter, 0.0)
    pause = pause_share * along[-1] / (len(path) - 1) + 1e-6
    for tick in range(1, len(path)):
        along[tick] += tick * pause
    return along


@kernel("f8(f4[:, ::1], f8)")
def _spin(path: Floats, damping: float) -> float:
    """The cross products of successive steps, as a share of the steps' squared lengths."""
    turned, squares, last_x, last_y = 0.0, damping, 0.0, 0.0
    for frame in range(1, len(path)):
        x, y = path[frame, 0] - path[frame - 1, 0], path[frame, 1] - path[frame - 1, 1]
        turned += last_x * y - last_y * x
        squares += x * x + y * y
        last_x, last_y = x, y
    return turned / squares
