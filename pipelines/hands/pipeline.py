"""Building the `hands` pipeline."""

from collections.abc import Collection
from functools import partial

import numpy as np

from gestured.pipelines.feature_cache import cached
from gestured.pipelines.hands.hand_model import HandModel
from gestured.pipelines.hands.key_shapes import key_shapes
from gestured.pipelines.hands.options import HandsOptions
from gestured.pipelines.hands.parameters import RANKING
from gestured.pipelines.hands.poses import BONE_POSES, KEY_SHAPE_POSES, STATE_POSES
from gestured.pipelines.hands.shapes import hand_path
from gestured.pipelines.hands.states import States, hand_frames
from gestured.pipelines.hands.stroke import stroke
from gestured.pipelines.matching.index import View
from gestured.pipelines.matching.landmark_modality import LandmarkModality
from gestured.pipelines.matching.metric import Learning
from gestured.pipelines.protocol import PipelineParts
from gestured.sensors.frames import ELBOW, SIDES, WRIST
from gestured.sensors.track import Track


def build(name: str, options: HandsOptions, running: Collection[str]) -> PipelineParts:
    views = {f"{name}.{key}": view for key, view in _views(HandsOptions()).items()}
    pose_views = {f"{name}.states": STATE_POSES, f"{name}.path": BONE_POSES, f"{name}.key_shapes": KEY_SHAPE_POSES}
    return PipelineParts([LandmarkModality(HandModel(), views, pose_views)], list(_views(options).values()))


def _views(options: HandsOptions) -> dict[str, View]:
    view, learning = partial(View, relevance=_relevance, either_hand=options.either_hand), Learning(contrast=0)
    states = States(options.order, options.path and not options.detail, options.both_hands)
    views = {"states": view(hand_frames, RANKING.states_weight, RANKING.alignment, neighbours=1, tune=states)}
    if options.detail:
        views["path"] = view(hand_path, RANKING.path_weight, RANKING.alignment, learning)
        views["key_shapes"] = view(key_shapes, RANKING.key_shapes_weight, neighbours=1)
    if options.detail and options.path:  # not mirrored: a stroke to the left is one with either hand
        views["stroke"] = view(stroke, RANKING.stroke_weight, RANKING.stroke_alignment, learning, either_hand=False)
    return views


def hand_relevance(track: Track, with_body: float, alone: float) -> float:
    """Beside a body, hands count only as far as they were seen while they were raised."""
    if (body := track.body) is None or (hands := track.hands) is None:
        return alone

    def seen_share() -> float:
        raised = (body[:, SIDES + WRIST, 1] < body[:, SIDES + ELBOW, 1] + RANKING.raised_m).sum(axis=1)
        return float(np.minimum(np.isfinite(hands[:, :, 0, 0]).sum(axis=1), raised).sum() / max(raised.sum(), 1))

    return with_body * cached(track, hand_relevance, seen_share) ** 2 + RANKING.min_seen_relevance


def _relevance(track: Track, vocabulary_size: int) -> float:
    alone = RANKING.relevance_alone / (1 + (vocabulary_size / RANKING.half_relevance_gestures) ** 2)
    return hand_relevance(track, RANKING.relevance_with_body, alone)
