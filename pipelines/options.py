"""Which pipelines run, and how. Free of the pipelines themselves, which take a while to load."""

from collections.abc import Sequence
from typing import Annotated, Literal, get_args

import msgspec

from gestured.sensors.errors import GesturedError

PipelineName = Literal["skeleton"]
PIPELINES: tuple[PipelineName, ...] = get_args(PipelineName)


class UnknownPipeline(GesturedError, ValueError):
    code = "bad_pipeline"


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    pipelines: Annotated[tuple[PipelineName, ...], msgspec.Meta(min_length=1)] = PIPELINES

    def with_pipelines(self, names: Sequence[str] | None) -> "Options":
        if names is None:
            return self
        if not names or not set(names) <= set(PIPELINES):
            raise UnknownPipeline(f"pipelines must be a list of some of {', '.join(PIPELINES)}, not {names!r}")
        return msgspec.structs.replace(self, pipelines=tuple(names))
