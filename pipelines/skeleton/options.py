"""The `[skeleton]` table of the configuration."""

from typing import Annotated, Literal

import msgspec


class SkeletonOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The paper's setting is raw coordinates, city-block, a window of 10, one neighbour and all joints."""

    coordinates: Literal["normalized", "raw"] = "normalized"
    metric: Literal["euclidean", "cityblock"] = "euclidean"
    window: Annotated[int, msgspec.Meta(ge=0, le=100_000)] = 8
    neighbors: Annotated[int, msgspec.Meta(ge=1, le=1000)] | None = None
    joints: Literal["all", "arms"] = "all"
