"""Common hand poses for a first try. They are generated: no real hand was recorded."""

from collections.abc import Sequence

import numpy as np

from gestured.models.library.gestures import Example, Gesture
from gestured.models.library.settings import Settings
from gestured.sensors.simulation.hand import SHAPES, shaped, turned
from gestured.sensors.track import Track

# A tracker can only guess at folded fingers, so the more there are, the more a real hand differs from a generated one.
_SENSITIVITIES = {"open": 1.0, "victory": 1.05, "point": 1.2, "thumb": 1.2, "fist": 1.3}
# Where a right hand's fingers point, and where its palm faces.
_UPRIGHT = [((0, -1, -0.1), (0, 0, -1)), ((0.2, -1, -0.3), (0.6, 0, -1)), ((-0.2, -1, -0.3), (-0.3, 0, -1))]
_THUMB_UP = [((1, -0.45, -0.1), (0, 0, 1)), ((0.6, -0.45, -0.8), (1, 0, 0.5)), ((-0.8, -0.45, -0.4), (0.3, 0, -1))]
_THUMB_DOWN = [((x, -y, z), (-across, 0, -away)) for (x, y, z), (across, _, away) in _THUMB_UP]
_POSES: dict[str, tuple[str, Sequence[Sequence[tuple[float, ...]]]]] = {
    "open_palm": ("open", _UPRIGHT),
    "fist": ("fist", _UPRIGHT),
    "thumb_up": ("thumb", _THUMB_UP),
    "thumb_down": ("thumb", _THUMB_DOWN),
    "point": ("point", _UPRIGHT),
    "victory": ("victory", _UPRIGHT),
}


def starter_poses() -> list[Gesture]:
    def held(shape: str, pointing: tuple[float, ...], facing: tuple[float, ...]) -> Example:
        t = np.arange(0, 1.5, 0.1)
        hands = np.full((len(t), 2, 21, 3), np.nan, np.float32)
        hands[:, 0] = turned(shaped(SHAPES[shape]), pointing, facing)
        return Example(Track(t, hands=hands, measured=False))

    def settings(shape: str) -> Settings:
        return Settings("pose", either_hand=True, sensitivity=_SENSITIVITIES[shape])

    return [
        Gesture(name, settings(shape), tuple(held(shape, *turn) for turn in turns))
        for name, (shape, turns) in _POSES.items()
    ]
