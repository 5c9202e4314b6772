"""Which pipelines run, and how. Free of the pipelines themselves, which take a while to load."""

from collections.abc import Sequence
from typing import Annotated, Literal, get_args

import msgspec

from gestured.models.observer import Needs
from gestured.sensors.errors import GesturedError

PipelineName = Literal["skeleton", "hands", "signs", "voting", "alstf"]
PIPELINES: tuple[PipelineName, ...] = get_args(PipelineName)
DEPTH_PIPELINES = {"voting", "alstf"}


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


class HandsOptions(_Strict, frozen=True):
    """The paper's setting has all of these off."""

    order: bool = True
    path: bool = True
    both_hands: bool = True
    either_hand: bool = True
    detail: bool = True


class AlstfOptions(_Strict, frozen=True):
    """The paper's setting has both off."""

    order: bool = True
    place: bool = True


class Options(_Strict, frozen=True, kw_only=True):
    pipelines: Annotated[tuple[PipelineName, ...], msgspec.Meta(min_length=1)] = PIPELINES
    skeleton: SkeletonOptions = SkeletonOptions()
    hands: HandsOptions = HandsOptions()
    signs: SignsOptions = SignsOptions()
    alstf: AlstfOptions = AlstfOptions()

    @property
    def needs(self) -> Needs:
        wanted = set(self.pipelines)
        return Needs(people=bool(wanted - DEPTH_PIPELINES), shots=bool(wanted & DEPTH_PIPELINES))

    def with_pipelines(self, names: Sequence[str] | None) -> "Options":
        if names is None:
            return self
        if not names or not set(names) <= set(PIPELINES):
            raise UnknownPipeline(f"pipelines must be a list of some of {', '.join(PIPELINES)}, not {names!r}")
        return msgspec.structs.replace(self, pipelines=tuple(names))
