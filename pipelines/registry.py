"""What each pipeline is made of: senses that spot, and views that rank."""

from dataclasses import replace

from gestured.pipelines.hands.hand_model import HandSense
from gestured.pipelines.hands.views import hand_views
from gestured.pipelines.matching.index import View
from gestured.pipelines.matching.landmark_pipeline import LandmarkPipeline
from gestured.pipelines.matching.posture_model import Sense
from gestured.pipelines.matching.ranking import Viewpoint
from gestured.pipelines.options import DEPTH_PIPELINES, PIPELINES, Options
from gestured.pipelines.protocol import Pipeline
from gestured.pipelines.rgbd.pipeline import DepthPipeline
from gestured.pipelines.rgbd.views import PHASES, Method
from gestured.pipelines.signs.views import sign_views
from gestured.pipelines.skeleton.body_model import BODY_MANNER, BodySense, skeleton_views


def assemble(options: Options) -> tuple[list[Pipeline], list[Viewpoint]]:
    """Pipelines that share a kind of sense share its work: the first of them does it."""
    parts: dict[str, tuple[list[Sense], list[View]]] = {
        "skeleton": ([BodySense(options.skeleton.joints == "arms")], skeleton_views(options.skeleton)),
        "hands": ([HandSense()], hand_views(options.hands)),
        "signs": ([BodySense(True, replace(BODY_MANNER, min_movement=0.06)), HandSense()], sign_views(options.signs)),
    }
    with_forests = "voting" in options.pipelines
    spotters: dict[object, Pipeline] = {}
    views: list[Viewpoint] = []
    for name in (name for name in PIPELINES if name in options.pipelines):
        if name in DEPTH_PIPELINES:
            method = Method(name == "voting", with_forests)
            spotters[name] = DepthPipeline(name, method, alone=set(options.pipelines) <= DEPTH_PIPELINES)
            ranking = replace(method, phases=PHASES if options.alstf.order else 1, place=options.alstf.place)
            views.append(method if method.voting else ranking)
            continue
        senses, own_views = parts[name]
        views += own_views
        for sense in senses:
            spotters.setdefault(type(sense), LandmarkPipeline(name, sense))
    return list(spotters.values()), views
