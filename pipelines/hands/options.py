"""The `[hands]` table of the configuration."""

import msgspec


class HandsOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The paper's setting has all of these off."""

    order: bool = True
    path: bool = True
    both_hands: bool = True
    either_hand: bool = True
    detail: bool = True
