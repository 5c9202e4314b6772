"""Hands as postures: each finger's bend, the way the hand is turned, and its path."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from gestured.models.library.settings import Kind
from gestured.pipelines.candidates import Side
from gestured.pipelines.hands.acting_hands import HandLinker, acting_hands
from gestured.pipelines.hands.parameters import HAND_MODEL as PARAMS
from gestured.pipelines.hands.parameters import MATCHING
from gestured.pipelines.matching.posture_model import PoseTolerance, Reader, Reading
from gestured.pipelines.matching.postures import Part, PostureLayout
from gestured.sensors import frames
from gestured.sensors.frames import Floats, Person, Times
from gestured.sensors.hand_geometry import PALM, RIGHTNESS, SIZE, TIPS, WRIST, palm_measures, point_distances
from gestured.sensors.kernel import kernel
from gestured.sensors.sides import are_right_hands, nearest_arm
from gestured.sensors.track import Track

_PATH = np.array(PARAMS.path_scales, np.float32)
_FINGERS = ("thumb", "index", "middle", "ring", "little")
# Three distances for each finger, which shrink as it bends at its base, its middle and its end.
_THUMB_POINTS = [(4, 17), (4, 9), (4, 5)]
_BEND_POINTS = _THUMB_POINTS + [pair for tip in TIPS[1:] for pair in ((tip, WRIST), (tip, tip - 3), (tip - 1, WRIST))]
# Between neighbouring fingertips, and from the thumb's to the middle finger's.
_SPAN_POINTS = np.array([*_BEND_POINTS, (4, 8), (4, 12), (8, 12), (12, 16), (16, 20)])
FINGER_VALUES, _SHAPE_VALUES = len(_BEND_POINTS), len(_SPAN_POINTS)
_OWN_VALUES = _SHAPE_VALUES + 9  # with the turn and the path
_SEEN_T, _SIZE, _RIGHTNESS, _CENTRE, _WAY = 0, 1, 2, 3, 6  # the columns of a reader's state
_PINCH_VALUES, _SPLAY_VALUES = 2, 3
_SHAPE_SCALES = np.repeat(
    np.array([PARAMS.finger_scale, PARAMS.splay_scale], np.float32), [FINGER_VALUES + _PINCH_VALUES, _SPLAY_VALUES]
)
_SLACK = np.array(PARAMS.slack_spans)


def _hand_parts(prefix: str, optional: bool) -> list[Part]:
    timeout_s = PARAMS.other_hand_timeout_s if optional else np.inf
    part = partial(Part, idle_weight=PARAMS.idle_weight, timeout_s=timeout_s, optional=optional)
    finger = partial(part, idle_heading=PARAMS.idle_finger_heading, tolerance=PARAMS.finger_tolerance)
    turn = partial(part, idle_heading=PARAMS.idle_turn_heading, tolerance=PARAMS.turn_tolerance)
    sizes = dict.fromkeys(_FINGERS, 3) | {"pinch": _PINCH_VALUES, "splay": _SPLAY_VALUES}
    return [
        *(finger(prefix + name, (0,) * size, flips=(1,) * size) for name, size in sizes.items()),
        turn(prefix + "pointing", (0, 0, 0)),
        turn(prefix + "facing", (0, 0, 0), flips=(1, -1, -1)),
    ]


@dataclass(frozen=True)
class HandModel:
    """Postures are the acting hand, its path, the other hand, and where that is from the first."""

    parameters = MATCHING
    shows_in_depth = False
    layout = PostureLayout(
        *_hand_parts("", optional=False),
        Part("path", (0, 0, 0), PARAMS.idle_place_weight, anchored=False, tolerance=PARAMS.path_tolerance),
        *_hand_parts("other_", optional=True),
        Part(
            "apart",
            (0, 0, 0),
            PARAMS.idle_place_weight,
            PARAMS.other_hand_timeout_s,
            optional=True,
            tolerance=PARAMS.turn_tolerance,
        ),
        brisk_speed=PARAMS.brisk_speed,
        still_share=PARAMS.still_share,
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
        from_slack = postures[:, :FINGER_VALUES] - _SLACK[:FINGER_VALUES] * PARAMS.finger_scale
        shaped = np.linalg.norm(from_slack, axis=1) / PARAMS.finger_scale * PARAMS.shape_distinctness
        upward = -postures[:, _SHAPE_VALUES + 1] / PARAMS.turn_scale
        shaped = shaped * np.clip(upward + 1, 0, PARAMS.hanging_range) / PARAMS.hanging_range
        return np.asarray(np.maximum(shaped, upward * PARAMS.upward_distinctness), np.float32)

    def pose_tolerance(self, posture: Floats) -> PoseTolerance:
        layout, spans = self.layout, posture[:_SHAPE_VALUES] / _SHAPE_SCALES
        relevant, by_name = layout.relevant_parts(posture[None]), dict(PARAMS.pose_weights)
        weights = relevant * [by_name.get(part.name.removeprefix("other_"), 1) for part in layout.parts]
        from_slack = np.linalg.norm((spans - _SLACK) * _SHAPE_SCALES) / PARAMS.pose_radius
        radius = PARAMS.two_handed_pose_radius if relevant[-1] else PARAMS.pose_radius
        fingers_open = np.interp(spans[3:FINGER_VALUES:3].min(), PARAMS.open_finger_spans, (0, 1))
        thumb_open = np.interp(spans[0], PARAMS.open_thumb_spans, (0, 1))
        return PoseTolerance(
            (weights[layout.part_of] * layout.anchored).astype(np.float32),
            float(np.clip(from_slack, PARAMS.min_radius_share, 1)) * radius,
            float(np.interp(fingers_open * thumb_open, (0, 1), PARAMS.restless_ticks)),
        )

    def is_distinctive(self, postures: Floats, kind: Kind) -> bool:
        return kind == "pose" or len(postures) >= PARAMS.min_motion_ticks

    def side(self, involvement: Floats) -> Side | None:
        return "both" if involvement[-1] > PARAMS.min_other_involvement else None

    def everyday(self) -> dict[str, Floats]:
        return {}


class _HandReader:
    """Each hand in turn is taken as the acting one."""

    def __init__(self) -> None:
        self._linker = HandLinker()
        self._state = np.zeros((2, _WAY + 3))
        self._state[:, _SEEN_T] = -np.inf

    def __call__(self, t: float, person: Person) -> list[Reading]:
        if person.hands is None:
            return []
        (hands,), postures = self.read(np.array([t]), person.hands[None])
        return [
            Reading(postures[:, slot], slot, self._side(slot, hands, person.body))
            for slot in range(2)
            if math.isfinite(hands[slot, WRIST, 0])
        ]

    def read(self, t: Times, hands: Floats) -> tuple[Floats, Floats]:
        """(T, 2, 21, 3) to the same in steady slots, and to (T, 2, values)."""
        hands = self._linker(t, hands)
        palms = palm_measures(hands)
        centres = hands[:, :, PALM].sum(axis=2) / np.float32(len(PALM))
        paths, apart = _followed(t, centres, palms[..., SIZE], palms[..., RIGHTNESS], self._state, PARAMS.smoothing_s)
        return hands, _postures(hands, palms, paths, apart)

    def _side(self, slot: int, hands: Floats, body: Floats | None) -> Side:
        if body is not None:
            arm, distance = nearest_arm(hands[slot, None, WRIST], body[frames.SIDES + frames.WRIST, None])
            if math.isfinite(distance):
                return "right" if arm else "left"
        apart = float(hands[0, WRIST, 0] - hands[1, WRIST, 0]) / self._state[slot, _SIZE]
        is_right = are_right_hands(self._state[:, _RIGHTNESS], apart if math.isfinite(apart) else None)
        return "right" if is_right[slot] else "left"


@kernel("UniTuple(f4[:, :, ::1], 2)(f8[:], f4[:, :, :], f4[:, :], f4[:, :], f8[:, ::1], f8)")
def _followed(
    t: Times, centres: Floats, sizes: Floats, right: Floats, state: Times, smoothing_s: float
) -> tuple[Floats, Floats]:
    """Each hand's path, and where the other is from it, in palm sizes. Sizes and sides are smoothed."""
    paths, apart = np.full(centres.shape, np.nan, np.float32), np.full(centres.shape, np.nan, np.float32)
    for frame, slot in np.ndindex(sizes.shape):
        if np.isfinite(sizes[frame, slot]):
            own, centre = state[slot], centres[frame, slot]
            fresh, own[_SEEN_T] = min((t[frame] - own[_SEEN_T]) / smoothing_s, 1.0), t[frame]
            own[_SIZE] += fresh * (sizes[frame, slot] - own[_SIZE])
            own[_RIGHTNESS] += fresh * (right[frame, slot] - own[_RIGHTNESS])
            for axis in range(3):
                own[_WAY + axis] += (centre[axis] - own[_CENTRE + axis]) / own[_SIZE]
                paths[frame, slot, axis], own[_CENTRE + axis] = own[_WAY + axis], centre[axis]
                apart[frame, slot, axis] = (centres[frame, 1 - slot, axis] - centre[axis]) / own[_SIZE]
    return paths, apart


def finger_spans(hands: Floats) -> Floats:
    """(…, 21, 3) to (…, _SHAPE_VALUES) palm sizes. They do not change when the hand is turned or mirrored."""
    return point_distances(hands, _SPAN_POINTS)


def _postures(hands: Floats, palms: Floats, paths: Floats, apart: Floats) -> Floats:
    """(T, 2, values), with each hand in turn as the acting one. paths and apart: (T, 2, 3) in palm sizes."""
    own = np.concatenate([finger_spans(hands) * _SHAPE_SCALES, palms[..., :SIZE] * PARAMS.turn_scale], axis=-1)
    return np.concatenate([own, paths * _PATH, own[:, ::-1], apart * _PATH], axis=-1, dtype=np.float32)
