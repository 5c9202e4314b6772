"""What each pipeline is made of: senses that spot, and views that rank."""

from dataclasses import replace

from gestured.pipelines.hands.hand_model import HandModel
from gestured.pipelines.hands.views import hand_views
from gestured.pipelines.matching.index import View
from gestured.pipelines.matching.landmark_pipeline import LandmarkPipeline
from gestured.pipelines.matching.posture_model import PostureModel
from gestured.pipelines.matching.ranking import RankingView
from gestured.pipelines.options import DEPTH_PIPELINES, PIPELINES, Options
from gestured.pipelines.protocol import Pipeline
from gestured.pipelines.rgbd.pipeline import DepthPipeline
from gestured.pipelines.rgbd.views import PHASES, DepthMethod
from gestured.pipelines.signs.views import sign_views
from gestured.pipelines.skeleton.body_model import BODY_MANNER, BodyModel, skeleton_views


def build_pipelines(options: Options) -> tuple[list[Pipeline], list[RankingView]]:
    """Pipelines that share a kind of sense share its work: the first of them does it."""
    parts: dict[str, tuple[list[PostureModel], list[View]]] = {
        "skeleton": ([BodyModel(options.skeleton.joints == "arms")], skeleton_views(options.skeleton)),
        "hands": ([HandModel()], hand_views(options.hands)),
        "signs": ([BodyModel(True, replace(BODY_MANNER, min_movement=0.06)), HandModel()], sign_views(options.signs)),
    }
    with_forests = "voting" in options.pipelines
    spotters: dict[object, Pipeline] = {}
    views: list[RankingView] = []
    for name in (name for name in PIPELINES if name in options.pipelines):
        if name in DEPTH_PIPELINES:
            method = DepthMethod(name == "voting", with_forests)
            spotters[name] = DepthPipeline(name, method, alone=set(options.pipelines) <= DEPTH_PIPELINES)
            ranking = replace(method, phases=PHASES if options.alstf.order else 1, place=options.alstf.place)
            views.append(method if method.voting else ranking)
            continue
        senses, own_views = parts[name]
        views += own_views
        for model in senses:
            spotters.setdefault(type(model), LandmarkPipeline(name, model))
    return list(spotters.values()), views
