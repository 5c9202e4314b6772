"""What each pipeline is made of: senses that spot, and views that rank."""

from gestured.pipelines.base import Pipeline
from gestured.pipelines.fingers import HandSense
from gestured.pipelines.index import View
from gestured.pipelines.landmarks import LandmarkPipeline
from gestured.pipelines.options import PIPELINES, Options
from gestured.pipelines.sense import Sense
from gestured.pipelines.signs import sign_views
from gestured.pipelines.skeleton import BodySense, skeleton_views


def assemble(options: Options) -> tuple[list[Pipeline], list[View]]:
    """Pipelines that share a kind of sense share its work: the first of them does it."""
    parts: dict[str, tuple[list[Sense], list[View]]] = {
        "skeleton": ([BodySense(options.skeleton.joints == "arms")], skeleton_views(options.skeleton)),
        "signs": ([BodySense(arms_only=True, min_movement=0.06), HandSense()], sign_views(options.signs)),
    }
    spotters: dict[type, Pipeline] = {}
    views = []
    for name in (name for name in PIPELINES if name in options.pipelines):
        senses, own_views = parts[name]
        views += own_views
        for sense in senses:
            spotters.setdefault(type(sense), LandmarkPipeline(name, sense))
    return list(spotters.values()), views
