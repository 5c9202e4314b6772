"""The `[alstf]` table of the configuration."""

import msgspec


class AlstfOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The paper's setting has both off."""

    order: bool = True
    place: bool = True
