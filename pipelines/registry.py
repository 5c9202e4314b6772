"""The pipelines that there are. Each one's code is imported only when it is built, since that loads the compiler."""

import pkgutil
from dataclasses import dataclass
from typing import Literal

import msgspec

from gestured.pipelines.hands.options import HandsOptions
from gestured.pipelines.rgbd.options import AlstfOptions
from gestured.pipelines.signs.options import SignsOptions
from gestured.pipelines.skeleton.options import SkeletonOptions

Input = Literal["landmarks", "depth"]


@dataclass(frozen=True)
class PipelineKind:
    """builder: `module:function`, a `Builder`. options: its table in the configuration, if it has one."""

    builder: str
    input: Input
    options: type[msgspec.Struct] | None = None


# An example goes to the first of these that sees the gesture in it.
PIPELINES = {
    "skeleton": PipelineKind("gestured.pipelines.skeleton.pipeline:build", "landmarks", SkeletonOptions),
    "hands": PipelineKind("gestured.pipelines.hands.pipeline:build", "landmarks", HandsOptions),
    "signs": PipelineKind("gestured.pipelines.signs.pipeline:build", "landmarks", SignsOptions),
    "voting": PipelineKind("gestured.pipelines.rgbd.pipeline:build_voting", "depth"),
    "alstf": PipelineKind("gestured.pipelines.rgbd.pipeline:build_alstf", "depth", AlstfOptions),
}
DEPTH_PIPELINES = {name for name, kind in PIPELINES.items() if kind.input == "depth"}


def import_pipelines() -> None:
    """Compiles their kernels, or loads them from numba's cache."""
    for kind in PIPELINES.values():
        pkgutil.resolve_name(kind.builder)
