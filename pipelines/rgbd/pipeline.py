"""Building the `alstf` and `voting` pipelines."""

from collections.abc import Collection
from dataclasses import replace

from gestured.pipelines.protocol import PipelineParts
from gestured.pipelines.registry import DEPTH_PIPELINES
from gestured.pipelines.rgbd.modality import DepthModality
from gestured.pipelines.rgbd.options import AlstfOptions
from gestured.pipelines.rgbd.views import DepthMethod


def build_voting(name: str, options: None, running: Collection[str]) -> PipelineParts:
    method = DepthMethod(voting=True, with_forests=True)
    return PipelineParts([DepthModality({f"{name}.votes": method}, set(running) <= DEPTH_PIPELINES)], [method])


def build_alstf(name: str, options: AlstfOptions, running: Collection[str]) -> PipelineParts:
    method = DepthMethod(voting=False, with_forests="voting" in running)
    ranking = replace(method, phases=method.phases if options.order else 1, place=options.place)
    return PipelineParts([DepthModality({f"{name}.words": method}, set(running) <= DEPTH_PIPELINES)], [ranking])
