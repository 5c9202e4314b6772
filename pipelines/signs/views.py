"""The `signs` pipeline: searching a large vocabulary by the hands' paths around the head, and by their shapes."""

import numpy as np

from gestured.pipelines.hands.acting_hands import acting_hands, at_times
from gestured.pipelines.hands.shapes import HandPath, Summary, is_left_handed
from gestured.pipelines.matching.index import View
from gestured.pipelines.matching.metric import Learning
from gestured.pipelines.options import SignsOptions
from gestured.pipelines.skeleton.trajectories import BodyPath, body_scale, head_and_hands
from gestured.sensors.frames import Floats, Times
from gestured.sensors.hand_geometry import PALM, unit
from gestured.sensors.sides import MIRROR
from gestured.sensors.track import Track

_FRAMES = 20
_FACE_M, _FACE_PALMS = 0.27, 3.0  # its diagonal, which is the paper's unit
_ARMS = ("elbow", 1.0), ("wrist", 1.0), ("between", 0.5), ("forearm", 1.0), ("hand", 0.5), ("head", 1.0)


def sign_views(options: SignsOptions) -> list[View]:
    if options.features == "trajectory":
        return [View(_trajectory, "signing arms", _FRAMES, neighbours=1)]
    hands = HandPath(_FRAMES)
    return [
        View(
            BodyPath(_FRAMES, _ARMS, place=0.8, heading=0.2, focus=0.5),
            "signing arms",
            10,
            0.03,
            Learning(0.5, 0.75, 96),
            either_hand=True,
        ),
        View(hands, "signing hands", 5, 0.04, Learning(0.4, 1.0), is_left_handed=is_left_handed, weight=0.5),
        View(
            Summary(hands),
            "signing hands",
            learning=Learning(0.15, 1.0, 128),
            is_left_handed=is_left_handed,
            weight=1.2,
        ),
    ]


def _trajectory(track: Track, mirrored: bool) -> Floats | None:
    """The paper's features: where both hands are in the picture's plane, the gap between them, and their directions."""
    if not (seen := _hands_from_head(track) or _hands_alone(track)):
        return None
    t, hands = seen
    hands = at_times(t, hands[:, ::-1] * MIRROR if mirrored else hands, np.linspace(t[0], t[-1], _FRAMES))[..., :2]
    places = np.concatenate([hands, hands[:, :1] - hands[:, 1:]], axis=1)
    return np.hstack([places, unit(np.gradient(places, axis=0))], dtype=np.float32).reshape(_FRAMES, -1).copy()


def _hands_from_head(track: Track) -> tuple[Times, Floats] | None:
    if track.body is None:
        return None
    head, hands = head_and_hands(track.body)
    seen = np.isfinite(hands - head[:, None]).all(axis=(1, 2))
    return (track.t[seen], (hands[seen] - head[seen][0]) * body_scale(track.body) / _FACE_M) if seen.any() else None


def _hands_alone(track: Track) -> tuple[Times, Floats] | None:
    """With no head to measure from, the middle of the dominant hand's path stands in for it."""
    if (acting := acting_hands(track)) is None:
        return None
    first = acting.dominant[:, PALM].mean(axis=1)
    second = np.full_like(first, first.mean(axis=0)) if acting.other is None else acting.other[:, PALM].mean(axis=1)
    return acting.t, (np.stack([first, second], axis=1) - first.mean(axis=0)) / _FACE_PALMS
