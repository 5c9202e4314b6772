"""Which gestures cannot be heard, and why. Free of the pipelines themselves, which take a while to load."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import get_args

from gestured.models.library.settings import Settings, listed
from gestured.pipelines.options import Options
from gestured.pipelines.registry import Input

INPUTS: tuple[Input, ...] = get_args(Input)


@dataclass(frozen=True)
class Coverage:
    """Gestures that no pipeline can spot, and those that need one kind of input. Each as names for a message."""

    unspottable: str
    needing: dict[Input, str]

    @classmethod
    def of(cls, inputs: Mapping[str, frozenset[Input]]) -> Coverage:
        """`inputs`: for each gesture, the kinds of input in which it can be spotted."""

        def names(kinds: set[Input]) -> str:
            return listed([name for name, own in inputs.items() if own == kinds])

        return cls(names(set()), {kind: names({kind}) for kind in INPUTS})

    def problems(self, available: Collection[Input] = INPUTS) -> list[str]:
        found = [
            f"{names} can be spotted only in {kind}, which no sensor gives: enrol again before this sensor"
            for kind, names in self.needing.items()
            if names and kind not in available
        ]
        if self.unspottable:
            found.append(
                f"{self.unspottable} cannot be spotted by the pipelines that run: set the other kind, or enrol again"
            )
        return found


def option_problems(options: Options, settings: Mapping[str, Settings]) -> list[str]:
    """Gestures that the options name, and that are not there. `settings`: of the gestures with usable examples."""
    found = []
    if (engage := options.operator.engage) is not None and not (engage in settings and settings[engage].enabled):
        state = "is disabled" if engage in settings else "is not enrolled"
        found.append(f"the engage gesture {engage!r} {state}, so only priority gestures are heard")
    if unknown := set(options.mode or ()) - settings.keys():
        found.append(
            f"the configuration's mode names {listed(unknown)}, which is not enrolled: correct it, or enrol that"
        )
    return found
