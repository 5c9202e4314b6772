"""Which pipelines run, and how. Free of the pipelines themselves, which take a while to load."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec

from gestured.models.library.settings import LIMITS
from gestured.pipelines.registry import DEPTH_PIPELINES, PIPELINES
from gestured.sensors.errors import GesturedError

if TYPE_CHECKING:
    PipelineName = str

    class _PipelineTables(msgspec.Struct, frozen=True): ...
else:
    PipelineName = Literal[*PIPELINES]
    _PipelineTables = msgspec.defstruct(
        "_PipelineTables",
        [(name, kind.options, kind.options()) for name, kind in PIPELINES.items() if kind.options],
        frozen=True,
        kw_only=True,
    )


class UnknownPipeline(GesturedError, ValueError):
    code = "bad_pipeline"


class Zone(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """From and to, in metres: to the right of the camera's axis, and away from the camera."""

    x: tuple[float, float] = (-math.inf, math.inf)
    z: tuple[float, float] = (0.0, math.inf)

    def __post_init__(self) -> None:
        if not (self.x[0] < self.x[1] and self.z[0] < self.z[1]):
            raise ValueError("a zone's first number must be less than its second")

    def contains(self, x: float, z: float) -> bool:
        return self.x[0] <= x <= self.x[1] and self.z[0] <= z <= self.z[1]


@dataclass(frozen=True)
class TrackingOptions:
    """What an `Observer` must give. With `everyone`, bystanders are followed as closely as the primary person."""

    people: bool = True
    crops: bool = True
    zone: Zone | None = None
    everyone: bool = False


class OperatorOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """With `engage`, other gestures count only for `engage_s` after that one, or after the last that counted."""

    anyone: bool = False
    zone: Zone | None = None
    engage: str | None = None
    engage_s: Annotated[float, msgspec.Meta(gt=0)] = 10.0


class Options(_PipelineTables, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Besides these fields, it has one for each pipeline that has options, under that pipeline's name."""

    pipelines: Annotated[tuple[PipelineName, ...], msgspec.Meta(min_length=1)] = tuple(PIPELINES)
    operator: OperatorOptions = OperatorOptions()
    mode: Annotated[tuple[str, ...], msgspec.Meta(max_length=LIMITS["gestures"])] | None = None  # to start in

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
