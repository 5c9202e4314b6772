"""Building the `signs` pipeline, and the paper's own features."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np

from gestured.pipelines.hands.acting_hands import acting_hands, at_times
from gestured.pipelines.hands.hand_model import HandModel
from gestured.pipelines.hands.pipeline import hand_relevance
from gestured.pipelines.hands.poses import BONE_POSES
from gestured.pipelines.hands.shapes import hand_path, hand_summary, is_left_handed
from gestured.pipelines.matching.index import Alignment, View
from gestured.pipelines.matching.landmark_modality import LandmarkModality
from gestured.pipelines.protocol import PipelineParts
from gestured.pipelines.signs.options import SignsOptions
from gestured.pipelines.signs.parameters import PARAMS
from gestured.pipelines.skeleton.body_model import ARM_POSES, BodyModel
from gestured.pipelines.skeleton.parameters import MATCHING
from gestured.pipelines.skeleton.trajectories import BodyPath, body_scale, head_and_hands
from gestured.sensors.frames import Floats, Times
from gestured.sensors.hand_geometry import PALM, unit
from gestured.sensors.sides import MIRROR
from gestured.sensors.track import Track


def build(name: str, options: SignsOptions, running: Collection[str]) -> PipelineParts:
    arms = BodyModel(arms_only=True, parameters=replace(MATCHING, min_movement=PARAMS.min_arm_movement_m))
    arms_view, hands_view, summary_view = sign_views(SignsOptions())
    body = LandmarkModality(arms, {f"{name}.arms": arms_view}, {f"{name}.arms": ARM_POSES})
    hand_views = {f"{name}.hands": hands_view, f"{name}.summary": summary_view}
    return PipelineParts(
        [body, LandmarkModality(HandModel(), hand_views, {f"{name}.hands": BONE_POSES})], sign_views(options)
    )


def sign_views(options: SignsOptions) -> list[View]:
    if options.features == "trajectory":
        return [View(_trajectory, PARAMS.arms_weight, Alignment(window=PARAMS.frames), neighbours=1)]
    hands_view = partial(View, is_left_handed=is_left_handed, relevance=_relevance)
    return [
        View(BodyPath(PARAMS.arms), PARAMS.arms_weight, PARAMS.arms_alignment, PARAMS.arms_learning, either_hand=True),
        hands_view(hand_path, PARAMS.hands_weight, PARAMS.hands_alignment, PARAMS.hands_learning),
        hands_view(hand_summary, PARAMS.summary_weight, learning=PARAMS.summary_learning),
    ]


def _relevance(track: Track, vocabulary_size: int) -> float:
    return hand_relevance(track, PARAMS.relevance_with_body, PARAMS.relevance_alone)


def _trajectory(track: Track, mirrored: bool) -> Floats | None:
    """The paper's features: where both hands are in the picture's plane, the gap between them, and their directions."""
    if not (seen := _hands_from_head(track) or _hands_alone(track)):
        return None
    t, hands = seen
    hands = hands[:, ::-1] * MIRROR if mirrored else hands
    hands = at_times(t, hands, np.linspace(t[0], t[-1], PARAMS.frames))[..., :2]
    places = np.concatenate([hands, hands[:, :1] - hands[:, 1:]], axis=1)
    return np.hstack([places, unit(np.gradient(places, axis=0))], dtype=np.float32).reshape(PARAMS.frames, -1).copy()


def _hands_from_head(track: Track) -> tuple[Times, Floats] | None:
    if track.body is None:
        return None
    head, hands = head_and_hands(track.body)
    seen = np.isfinite(hands - head[:, None]).all(axis=(1, 2))
    if not seen.any():
        return None
    return track.t[seen], (hands[seen] - head[seen][0]) * body_scale(track.body) / PARAMS.face_m


def _hands_alone(track: Track) -> tuple[Times, Floats] | None:
    """With no head to measure from, the middle of the dominant hand's path stands in for it."""
    if (acting := acting_hands(track)) is None:
        return None
    first = acting.dominant[:, PALM].mean(axis=1)
    second = np.full_like(first, first.mean(axis=0)) if acting.other is None else acting.other[:, PALM].mean(axis=1)
    return acting.t, (np.stack([first, second], axis=1) - first.mean(axis=0)) / PARAMS.face_palms
