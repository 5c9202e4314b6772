"""The figure that a hand draws in a clip, whatever its size and pace."""

import numpy as np

from gestured.pipelines.hands.acting_hands import acting_hands, at_times, in_ticks
from gestured.pipelines.hands.parameters import STROKE as PARAMS
from gestured.pipelines.matching.postures import with_headings
from gestured.sensors.frames import Floats
from gestured.sensors.hand_geometry import PALM, TIPS, length
from gestured.sensors.sides import MIRROR
from gestured.sensors.track import Track


def stroke(track: Track, mirrored: bool) -> Floats | None:
    """Frames at even distances along the path: its place and heading, and the whole figure's size and spin."""
    if (acting := acting_hands(track)) is None:
        return None
    hand = in_ticks(acting.t, acting.dominant * MIRROR if mirrored else acting.dominant)[..., :2]
    path = (1 - PARAMS.fingertip_share) * hand[:, PALM].mean(axis=1) + PARAMS.fingertip_share * hand[:, TIPS[1]]
    steps = np.maximum(length(np.diff(path, axis=0)) - PARAMS.jitter_palms, 0)
    along = np.append(0, np.cumsum(steps + PARAMS.pause_share * steps.mean() + 1e-6))
    path = at_times(along, path, np.linspace(0, along[-1], PARAMS.frames))
    size, moves = float(np.sqrt(path.var(axis=0).sum())), np.diff(path, axis=0)
    sureness = size**2 / (size**2 + PARAMS.sure_palms**2)
    at_unit_size = np.float32(1 / (size + 1e-6)) * (path - path.mean(axis=0))
    figure = with_headings(at_unit_size, np.array([0, 2]), PARAMS.heading_knee, PARAMS.heading_weight)
    spin = np.linalg.det(np.stack([moves[:-1], moves[1:]], axis=1)).sum() / ((moves**2).sum() + PARAMS.spin_damping)
    whole = np.tile([PARAMS.size_weight * sureness, PARAMS.spin_weight * spin], (PARAMS.frames, 1))
    return np.hstack([figure * (PARAMS.place_weight, PARAMS.place_weight, 1, 1) * sureness, whole], dtype=np.float32)
