"""Which pipelines run, and how. Free of the pipelines themselves, which take a while to load."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec

from gestured.models.tracking.options import TrackingOptions, Zone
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
