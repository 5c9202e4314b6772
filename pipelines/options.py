"""Which pipelines run, and how. Free of the pipelines themselves, which take a while to load."""

from collections.abc import Sequence
from typing import Annotated, Literal, get_args

import msgspec

from gestured.sensors.errors import GesturedError

PipelineName = Literal["skeleton", "signs"]
PIPELINES: tuple[PipelineName, ...] = get_args(PipelineName)


class UnknownPipeline(GesturedError, ValueError):
    code = "bad_pipeline"


class _Strict(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class SkeletonOptions(_Strict, frozen=True):
    """The paper's setting is raw coordinates, city-block, a window of 10, one neighbour and all joints."""

    coordinates: Literal["normalized", "raw"] = "normalized"
    metric: Literal["euclidean", "cityblock"] = "euclidean"
    window: Annotated[int, msgspec.Meta(ge=0, le=100_000)] = 8
    neighbors: Annotated[int, msgspec.Meta(ge=1, le=1000)] | None = None
    joints: Literal["all", "arms"] = "all"


class SignsOptions(_Strict, frozen=True):
    """The paper's setting is `trajectory`."""

    features: Literal["full", "trajectory"] = "full"


class Options(_Strict, frozen=True, kw_only=True):
    pipelines: Annotated[tuple[PipelineName, ...], msgspec.Meta(min_length=1)] = PIPELINES
    skeleton: SkeletonOptions = SkeletonOptions()
    signs: SignsOptions = SignsOptions()

    def with_pipelines(self, names: Sequence[str] | None) -> "Options":
        if names is None:
            return self
        if not names or not set(names) <= set(PIPELINES):
            raise UnknownPipeline(f"pipelines must be a list of some of {', '.join(PIPELINES)}, not {names!r}")
        return msgspec.structs.replace(self, pipelines=tuple(names))
