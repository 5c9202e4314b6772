"""The `[signs]` table of the configuration."""

from typing import Literal

import msgspec


class SignsOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The paper's setting is `trajectory`."""

    features: Literal["full", "trajectory"] = "full"
