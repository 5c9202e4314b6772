"""Hands as postures: each finger's bend, the way the hand is turned, and its path."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from gestured.models.library.settings import Kind
from gestured.pipelines.hands.acting_hands import HandLinker, acting_hands
from gestured.pipelines.matching.posture_model import Manner, Pose, Reader, Reading
from gestured.pipelines.matching.postures import Part, PostureLayout
from gestured.pipelines.matching.spotting import Rules
from gestured.pipelines.protocol import Side
from gestured.sensors import frames
from gestured.sensors.frames import Floats, Person, Times
from gestured.sensors.hand_geometry import PALM, RIGHTNESS, SIZE, TIPS, WRIST, length, palm_measures, palm_size
from gestured.sensors.kernel import kernel
from gestured.sensors.track import Track

# From palm sizes and unit vectors to a posture's unit. All numbers here were tuned on real hands: docs/pipelines.md.
_FINGER, _SPLAY, _TURN = 0.15, 0.1, 0.12
_PATH = np.array([0.144, 0.144, 0.086], np.float32)
_OTHER_HAND_TIMEOUT_S = 0.4
_POSE_RADIUS, _TWO_HANDED_RADIUS = 0.13, 0.195
_POSE_WEIGHTS = {"pointing": 0.6, "facing": 0.62, "apart": 0.6}
_MANNER = Manner(
    min_movement=0.1,
    still_spread=0.025,
    min_hold_s=0.7,
    trim_shares=(0.08, 0.29),
    kept_pause_ticks=3,
    settling=((3, 0.0032), (15, 0.008)),
    doubt_ticks=4,
    rules=Rules(proposal_limit=2.0, evidence=1.0, rival_scores=(0.74, 0.69)),
)
_RESTLESS_TICKS, _RESTLESS_OPEN_TICKS = 2.5, 8.5  # a fidgeting hand pauses most often when it is open
_FINGERS = ("thumb", "index", "middle", "ring", "little")
# Three distances for each finger, which shrink as it bends at its base, its middle and its end.
_FROM = np.array([(4, 4, 4), *((tip, tip, tip - 1) for tip in TIPS[1:])]).ravel()
_TO = np.array([(17, 9, 5), *((0, tip - 3, 0) for tip in TIPS[1:])]).ravel()
# Between neighbouring fingertips, and from the thumb's to the middle finger's.
_FROM, _TO = np.append(_FROM, [4, 4, 8, 12, 16]), np.append(_TO, [8, 12, 12, 16, 20])
FINGER_VALUES, _SHAPE_VALUES = 15, len(_FROM)
_OWN_VALUES = _SHAPE_VALUES + 9  # with the turn and the path
_SEEN_T, _SIZE, _RIGHTNESS, _CENTRE, _WAY = 0, 1, 2, 3, 6  # the columns of a reader's state
_SHAPE_SCALES = np.array([_FINGER] * 17 + [_SPLAY] * 3, np.float32)
_RELAXED = np.array(
    [1.05, 0.75, 0.55, 1.55, 0.8, 1.48, 1.55, 0.82, 1.5, 1.42, 0.75, 1.38, 1.3, 0.63, 1.24, 0.5, 0.65, 0.25, 0.22, 0.3]
)


def _hand_parts(prefix: str, optional: bool) -> list[Part]:
    part = partial(Part, idle_weight=0.64, timeout_s=_OTHER_HAND_TIMEOUT_S if optional else np.inf, optional=optional)
    sizes = dict.fromkeys(_FINGERS, 3) | {"pinch": 2, "splay": 3}
    return [
        *(
            part(prefix + n, (0,) * size, flips=(1,) * size, idle_heading=0.12, tolerance=0.126)
            for n, size in sizes.items()
        ),
        part(prefix + "pointing", (0, 0, 0), idle_heading=0.5, tolerance=0.154),
        part(prefix + "facing", (0, 0, 0), idle_heading=0.5, tolerance=0.154, flips=(1, -1, -1)),
    ]


@dataclass(frozen=True)
class HandModel:
    """Postures are the acting hand, its path, the other hand, and where that is from the first."""

    manner = _MANNER
    layout = PostureLayout(
        *_hand_parts("", optional=False),
        Part("path", (0, 0, 0), 0.6, anchored=False, tolerance=0.2),
        *_hand_parts("other_", optional=True),
        Part("apart", (0, 0, 0), 0.6, _OTHER_HAND_TIMEOUT_S, optional=True, tolerance=0.154),
        brisk_speed=0.26,
        still_share=0.89,
    )

    def take(self, track: Track) -> tuple[Times, Floats] | None:
        if (acting := acting_hands(track)) is None:
            return None
        other = np.full_like(acting.dominant, np.nan) if acting.other is None else acting.other
        hands = np.stack([acting.dominant, other], axis=1)
        centres = hands[:, :, PALM].mean(axis=2)
        return acting.t, _postures(hands, palm_measures(hands), centres, centres[:, ::-1] - centres)[:, 0]

    def as_streamed(self, track: Track) -> tuple[Times, Floats] | None:
        if track.hands is None or (acting := acting_hands(track)) is None:
            return None
        postures = _HandReader().read(track.t, track.hands)[1][:, acting.slot]
        if acting.other is None:
            postures[:, _OWN_VALUES:] = np.nan
        seen = np.flatnonzero(np.isfinite(postures[:, 0]))
        return acting.t, postures[seen[(np.searchsorted(track.t[seen], acting.t, "right") - 1).clip(0)]]

    def reader(self) -> Reader:
        return _HandReader()

    def distinctness(self, postures: Floats) -> Floats:
        """A hand is at rest if it is slack and not held up, or hangs down."""
        shaped = (
            np.linalg.norm(postures[:, :FINGER_VALUES] - _RELAXED[:FINGER_VALUES] * _FINGER, axis=1) / _FINGER * 0.25
        )
        upward = -postures[:, _SHAPE_VALUES + 1] / _TURN
        return np.asarray(np.maximum(shaped * np.clip(upward + 1, 0, 0.4) / 0.4, upward * 0.35), np.float32)

    def pose(self, posture: Floats) -> Pose:
        layout, spans = self.layout, posture[:_SHAPE_VALUES] / _SHAPE_SCALES
        cared_for = layout.cared_for(posture[None])
        weights = cared_for * [_POSE_WEIGHTS.get(part.name.removeprefix("other_"), 1) for part in layout.parts]
        # A slack hand must stay outside, however near to it the pose is.
        from_slack = np.clip(np.linalg.norm((spans - _RELAXED) * _SHAPE_SCALES) / _POSE_RADIUS, 0.5, 1)
        openness = np.interp(spans[3:FINGER_VALUES:3].min(), (1.0, 1.4), (0, 1)) * np.interp(
            spans[0], (0.75, 1), (0, 1)
        )
        return Pose(
            (weights[layout.part_of] * layout.anchored).astype(np.float32),
            float(from_slack) * (_TWO_HANDED_RADIUS if cared_for[-1] else _POSE_RADIUS),
            float(np.interp(openness, (0, 1), (_RESTLESS_TICKS, _RESTLESS_OPEN_TICKS))),
        )

    def is_distinctive(self, postures: Floats, kind: Kind) -> bool:
        """Not if the hand was only glimpsed on its way."""
        return kind == "pose" or len(postures) > 6

    def side(self, involvement: Floats) -> Side | None:
        return "both" if involvement[-1] > 0.01 else None

    def everyday(self) -> dict[str, Floats]:
        return {}


class _HandReader:
    """Each hand in turn is taken as the acting one."""

    def __init__(self) -> None:
        self._linker = HandLinker()
        self._state = np.zeros((2, 9))
        self._state[:, _SEEN_T] = -np.inf

    def __call__(self, t: float, person: Person) -> list[Reading]:
        if person.hands is None:
            return []
        (hands,), postures = self.read(np.array([t]), person.hands[None])
        return [
            Reading(postures[:, slot], slot, self._side(slot, hands[slot, WRIST], person.body))
            for slot in range(2)
            if math.isfinite(hands[slot, WRIST, 0])
        ]

    def read(self, t: Times, hands: Floats) -> tuple[Floats, Floats]:
        """(T, 2, 21, 3) to the same in steady slots, and to (T, 2, values)."""
        hands = self._linker(t, hands)
        palms = palm_measures(hands)
        centres = hands[:, :, PALM].sum(axis=2) / np.float32(len(PALM))
        paths, apart = _followed(t, centres, palms[..., SIZE], palms[..., RIGHTNESS], self._state)
        return hands, _postures(hands, palms, paths, apart)

    def _side(self, slot: int, wrist: Floats, body: Floats | None) -> Side:
        if body is not None:
            left, right = length(body[frames.SIDES + frames.WRIST] - wrist).tolist()
            if math.isfinite(left + right):
                return "right" if right < left else "left"
        return "right" if self._state[slot, _RIGHTNESS] > 0 else "left"


@kernel("UniTuple(f4[:, :, ::1], 2)(f8[:], f4[:, :, :], f4[:, :], f4[:, :], f8[:, ::1])")
def _followed(t: Times, centres: Floats, sizes: Floats, right: Floats, state: Times) -> tuple[Floats, Floats]:
    """Each hand's path, and where the other is from it, in palm sizes. Sizes and sides are means over a second."""
    paths, apart = np.full(centres.shape, np.nan, np.float32), np.full(centres.shape, np.nan, np.float32)
    for frame, slot in np.ndindex(sizes.shape):
        if np.isfinite(sizes[frame, slot]):
            own, centre = state[slot], centres[frame, slot]
            fresh, own[_SEEN_T] = min(t[frame] - own[_SEEN_T], 1.0), t[frame]
            own[_SIZE] += fresh * (sizes[frame, slot] - own[_SIZE])
            own[_RIGHTNESS] += fresh * (right[frame, slot] - own[_RIGHTNESS])
            for axis in range(3):
                own[_WAY + axis] += (centre[axis] - own[_CENTRE + axis]) / own[_SIZE]
                paths[frame, slot, axis], own[_CENTRE + axis] = own[_WAY + axis], centre[axis]
                apart[frame, slot, axis] = (centres[frame, 1 - slot, axis] - centre[axis]) / own[_SIZE]
    return paths, apart


def finger_spans(hands: Floats) -> Floats:
    """(…, 21, 3) to (…, _SHAPE_VALUES) palm sizes. They do not change when the hand is turned or mirrored."""
    return np.asarray(length(hands[..., _FROM, :] - hands[..., _TO, :]) / palm_size(hands)[..., None])


def _postures(hands: Floats, palms: Floats, paths: Floats, apart: Floats) -> Floats:
    """(T, 2, values), with each hand in turn as the acting one. paths and apart: (T, 2, 3) in palm sizes."""
    own = np.concatenate([finger_spans(hands) * _SHAPE_SCALES, palms[..., :SIZE] * _TURN], axis=-1)
    return np.concatenate([own, paths * _PATH, own[:, ::-1], apart * _PATH], axis=-1, dtype=np.float32)
