"""Which pipelines run, and how. Free of the pipelines themselves, which take a while to load."""

from collections.abc import Sequence
from typing import Annotated, Literal, get_args

import msgspec

from gestured.models.tracking.options import TrackingOptions, Zone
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


class OperatorOptions(_Strict, frozen=True):
    """With `engage`, other gestures count only for `engage_s` after that one, or after the last that counted."""

    anyone: bool = False
    zone: Zone | None = None
    engage: str | None = None
    engage_s: Annotated[float, msgspec.Meta(gt=0)] = 10.0


class Options(_Strict, frozen=True, kw_only=True):
    pipelines: Annotated[tuple[PipelineName, ...], msgspec.Meta(min_length=1)] = PIPELINES
    skeleton: SkeletonOptions = SkeletonOptions()
    hands: HandsOptions = HandsOptions()
    signs: SignsOptions = SignsOptions()
    alstf: AlstfOptions = AlstfOptions()
    operator: OperatorOptions = OperatorOptions()

    @property
    def tracking(self) -> TrackingOptions:
        wanted = set(self.pipelines)
        people = bool(wanted - DEPTH_PIPELINES or self.operator.zone)
        return TrackingOptions(people, bool(wanted & DEPTH_PIPELINES), self.operator.zone, self.operator.anyone)

    def with_pipelines(self, names: Sequence[str] | None) -> Options:
        if names is None:
            return self
        if not names or not set(names) <= set(PIPELINES):
            raise UnknownPipeline(f"pipelines must be a list of some of {', '.join(PIPELINES)}, not {names!r}")
        return msgspec.structs.replace(self, pipelines=tuple(names))
