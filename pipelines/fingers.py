"""Hands as postures: each finger's bend, the way the hand is turned, and its path."""

from dataclasses import dataclass

import numpy as np

from gestured.pipelines.base import Side
from gestured.pipelines.palms import (
    MIDDLE_BASE,
    PALM,
    TIPS,
    WRIST,
    Linker,
    acting_hands,
    length,
    palm_normal,
    palm_size,
    rightness,
    unit,
)
from gestured.pipelines.postures import Anatomy, Part
from gestured.pipelines.sense import Reader, Reading
from gestured.sensors import frames
from gestured.sensors.frames import Floats, Person, Times
from gestured.sensors.track import Track

_FINGER = 0.15
_SPLAY = 0.1
_TURN = 0.12
_PATH = 0.09
_PATH_DEPTH = 0.6
_IDLE = 0.6
_IDLE_TURN = 0.6
_POSE_RADIUS = 0.16
_POSE_TURN = 0.7
_FINGERS = ("thumb", "index", "middle", "ring", "little")
# Three distances for each finger, which shrink as it bends at its base, its middle and its end.
_FROM = np.array([(4, 4, 4), *((tip, tip, tip - 1) for tip in TIPS[1:])]).ravel()
_TO = np.array([(17, 9, 5), *((0, tip - 3, 0) for tip in TIPS[1:])]).ravel()
# Between neighbouring fingertips, and from the thumb's to the middle finger's.
_FROM, _TO = np.append(_FROM, [4, 4, 8, 12, 16]), np.append(_TO, [8, 12, 12, 16, 20])
_SHAPE_VALUES = len(_FROM)
_HAND_VALUES = _SHAPE_VALUES + 6
_RELAXED = np.array(
    [1.05, 0.75, 0.55, 1.55, 0.8, 1.48, 1.55, 0.82, 1.5, 1.42, 0.75, 1.38, 1.3, 0.63, 1.24, 0.5, 0.65, 0.25, 0.22, 0.3]
)


def _hand_parts(prefix: str, optional: bool) -> list[Part]:
    sizes = dict.fromkeys(_FINGERS, 3) | {"pinch": 2, "splay": 3}
    lost_s = 0.4 if optional else np.inf
    return [
        *(
            Part(prefix + n, (0,) * size, _IDLE, lost_s, None, (1,) * size, optional=optional)
            for n, size in sizes.items()
        ),
        Part(prefix + "pointing", (0, 0, 0), _IDLE_TURN, lost_s, optional=optional),
        Part(prefix + "facing", (0, 0, 0), _IDLE_TURN, lost_s, flips=(1, -1, -1), optional=optional),
    ]


def _anatomy() -> Anatomy:
    return Anatomy(
        *_hand_parts("", optional=False),
        Part("path", (0, 0, 0), _IDLE, anchored=False),
        *_hand_parts("other_", optional=True),
        Part("apart", (0, 0, 0), _IDLE, 0.4, optional=True),
    )


@dataclass(frozen=True)
class HandSense:
    """Postures are the acting hand, its path, the other hand, and where that is from the first."""

    anatomy = _anatomy()
    min_movement = 0.13

    def take(self, track: Track) -> tuple[Times, Floats] | None:
        if (acting := acting_hands(track)) is None:
            return None
        other = np.full_like(acting.dominant, np.nan) if acting.other is None else acting.other
        hands = np.stack([acting.dominant, other], axis=1)
        centres = hands[:, :, PALM].mean(axis=2)
        return acting.t, _postures(_hand_postures(hands), centres[:, 0], centres[:, 1] - centres[:, 0])

    def reader(self) -> Reader:
        return _HandReader()

    def distinctness(self, postures: Floats) -> Floats:
        """A hand is at rest if it is slack and not held up, or hangs down."""
        shaped = np.linalg.norm(postures[:, :15] - _RELAXED[:15] * _FINGER, axis=1) / _FINGER * 0.25
        upward = -postures[:, _SHAPE_VALUES + 1] / _TURN
        return np.asarray(np.maximum(shaped * np.clip(upward + 1, 0, 0.4) / 0.4, upward * 0.35), np.float32)

    def pose(self, posture: Floats) -> tuple[Floats, float]:
        anatomy = self.anatomy
        weights = np.array(
            [_POSE_TURN if p.name.endswith(("pointing", "facing", "apart")) else 1 for p in anatomy.parts]
        )
        cared_for = anatomy.cared_for(posture[None])
        values = (weights * cared_for)[anatomy.part_of] * anatomy.anchored
        return values.astype(np.float32), _POSE_RADIUS * (1.5 if cared_for[-1] else 1)

    def side(self, involvement: Floats) -> Side | None:
        return "both" if involvement[-1] > 0.01 else None

    def everyday(self) -> dict[str, Floats]:
        return {}


class _HandReader:
    """Each hand in turn is taken as the acting one."""

    def __init__(self) -> None:
        self._linker = Linker()
        self._seen_t = np.full(2, -np.inf)
        self._sizes, self._rightness = np.ones(2, np.float32), np.zeros(2)
        self._centres, self._paths = np.zeros((2, 3), np.float32), np.zeros((2, 3), np.float32)

    def __call__(self, t: float, person: Person) -> list[Reading]:
        if person.hands is None:
            return []
        hands = self._linker(np.array([t]), person.hands[None])[0]
        postures, centres, sizes, right = (
            _hand_postures(hands),
            hands[:, PALM].mean(axis=1),
            palm_size(hands),
            rightness(hands),
        )
        readings = []
        for slot in np.flatnonzero(np.isfinite(sizes)).tolist():
            fresh = min(t - self._seen_t[slot], 1.0)  # sizes and sides are means over about a second
            self._sizes[slot] += fresh * (sizes[slot] - self._sizes[slot])
            self._rightness[slot] += fresh * (right[slot] - self._rightness[slot])
            step = (centres[slot] - self._centres[slot]) / self._sizes[slot]
            self._paths[slot] = self._paths[slot] + step if fresh < 1 else 0
            self._seen_t[slot], self._centres[slot] = t, centres[slot]
            apart = (centres[1 - slot] - centres[slot]) / self._sizes[slot]
            posture = _postures(postures[None, [slot, 1 - slot]], self._paths[None, slot], apart[None])
            readings.append(Reading(posture, slot, self._side(slot, hands[slot, WRIST], person.body)))
        return readings

    def _side(self, slot: int, wrist: Floats, body: Floats | None) -> Side:
        if body is not None:
            left, right = length(body[[frames.LEFT + frames.WRIST, frames.RIGHT + frames.WRIST]] - wrist)
            if np.isfinite(left + right):
                return "right" if right < left else "left"
        return "right" if self._rightness[slot] > 0 else "left"


def _hand_postures(hands: Floats) -> Floats:
    """(…, 21, 3) to (…, _HAND_VALUES)."""
    shape = length(hands[..., _FROM, :] - hands[..., _TO, :]) / palm_size(hands)[..., None]
    turn = unit(hands[..., MIDDLE_BASE, :] - hands[..., WRIST, :]), palm_normal(hands)
    return np.concatenate([shape[..., :17] * _FINGER, shape[..., 17:] * _SPLAY, *(v * _TURN for v in turn)], axis=-1)


def _postures(hands: Floats, path: Floats, apart: Floats) -> Floats:
    """hands: (T, 2, _HAND_VALUES). path and apart: (T, 3) in palm sizes."""
    scale = np.array([1, 1, _PATH_DEPTH], np.float32) * _PATH
    return np.concatenate([hands[:, 0], path * scale, hands[:, 1], apart * scale], axis=1, dtype=np.float32)
