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
from gestured.pipelines.matching.embedding import Embedder
from gestured.pipelines.matching.posture_model import MIN_DISTINCTNESS, Reader, Reading, Readings
from gestured.pipelines.matching.postures import Part, PostureLayout
from gestured.pipelines.protocol import Terms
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
MOTION_SCALES = np.concatenate([_SHAPE_SCALES, np.full(6, PARAMS.turn_scale), _PATH], dtype=np.float32)
_ONLY_FIRST = np.array([1, np.nan], np.float32)[:, None, None]
_SLACK = np.array(PARAMS.slack_spans)


def _hand_parts(prefix: str, optional: bool) -> list[Part]:
    part = partial(Part, timeout_s=PARAMS.other_hand_timeout_s if optional else np.inf, optional=optional)
    sizes = dict.fromkeys(_FINGERS, 3) | {"pinch": _PINCH_VALUES, "splay": _SPLAY_VALUES}
    return [
        *(part(prefix + name, (0,) * size, flips=(1,) * size) for name, size in sizes.items()),
        part(prefix + "pointing", (0, 0, 0)),
        part(prefix + "facing", (0, 0, 0), flips=(1, -1, -1)),
    ]


_OWN_PARTS = *_hand_parts("", False), Part("path", (0, 0, 0), anchored=False, still_weights=PARAMS.path_still_weights)
_OTHER_PARTS = *_hand_parts("other_", True), Part("apart", (0, 0, 0), PARAMS.other_hand_timeout_s, optional=True)


@dataclass(frozen=True)
class HandModel:
    """Postures are the acting hand, its path, the other hand, and where that is from the first.

    Landmarks are (2, 21, 3): the acting hand and the other.
    """

    name, parameters = "hands", MATCHING
    layout, embedder = PostureLayout(*_OWN_PARTS, *_OTHER_PARTS), Embedder("hand", PostureLayout(*_OWN_PARTS))

    def take(self, track: Track) -> Readings | None:
        if track.hands is None or (acting := acting_hands(track)) is None:
            return None
        hands, postures = _HandReader().read(track.t, track.hands, track.body)
        if not len(seen := np.flatnonzero(np.isfinite(postures[:, acting.slot, 0]))):
            return None
        latest = seen[(np.searchsorted(track.t[seen], acting.t, "right") - 1).clip(0)]
        hands, postures = hands[latest][:, [acting.slot, 1 - acting.slot]], postures[latest, acting.slot]
        if acting.other is None:
            hands[:, 1] = postures[:, _OWN_VALUES:] = np.nan
        return Readings(acting.t, postures, hands)

    def reader(self) -> Reader:
        return _HandReader()

    def track(self, t: Times, landmarks: Floats, with_optional: bool) -> Track:
        return Track(t, hands=landmarks if with_optional else landmarks * _ONLY_FIRST)

    def distinctness(self, postures: Floats) -> Floats:
        from_slack = postures[:, :FINGER_VALUES] - _SLACK[:FINGER_VALUES] * PARAMS.finger_scale
        shaped = np.linalg.norm(from_slack, axis=1) / PARAMS.finger_scale * PARAMS.shape_distinctness
        upward = -postures[:, _SHAPE_VALUES + 1] / PARAMS.turn_scale
        shaped = shaped * np.clip(upward + 1, 0, PARAMS.hanging_range) / PARAMS.hanging_range
        return np.asarray(np.maximum(shaped, upward * PARAMS.upward_distinctness), np.float32)

    def min_hold_s(self, posture: Floats) -> float:
        is_fist = (posture[:FINGER_VALUES:3] < PARAMS.folded_spans * _SHAPE_SCALES[:FINGER_VALUES:3]).all()
        return PARAMS.min_fist_hold_s if is_fist else PARAMS.min_hold_s

    def pose_weights(self, posture: Floats, rest: Floats | None) -> Floats:
        by_name = dict(PARAMS.pose_weights)
        weights = [by_name.get(part.name.removeprefix("other_"), 1) for part in self.layout.parts]
        return np.array(weights, np.float32)[self.layout.part_of]

    def amounts(self, ranges: Floats) -> Terms:
        return {"path": ranges[-1]}

    def pose_terms(self, posture: Floats, weights: Floats) -> Terms:
        """An idle hand is half open, and bends all its fingers alike."""
        spans = posture[3:FINGER_VALUES:3] / PARAMS.finger_scale
        return {
            "uneven_fingers": np.std(spans - _SLACK[3:FINGER_VALUES:3]),
            "open_fingers": np.mean(spans),
            "two_hands": float(weights[-1] > 0),
        }

    def is_distinctive(self, postures: Floats, kind: Kind) -> bool:
        is_slack = self.distinctness(postures).max() < MIN_DISTINCTNESS
        return kind == "pose" or len(postures) >= (
            PARAMS.min_slack_motion_ticks if is_slack else PARAMS.min_motion_ticks
        )

    def side(self, involvement: Floats) -> Side | None:
        return None

    def everyday(self) -> dict[str, Track]:
        return {}


class _HandReader:
    """Each hand in turn is taken as the acting one. Beside a body, hands move only as they do relative to it."""

    def __init__(self) -> None:
        self._linker = HandLinker()
        self._state = np.zeros((2, _WAY + 3))
        self._state[:, _SEEN_T] = -np.inf
        self._shoulders, self._carried = np.full((1, 3), np.nan, np.float32), np.zeros((1, 3), np.float32)
        self._last_seen = np.full((2, frames.HAND_POINTS, 3), np.nan, np.float32)

    def __call__(self, t: float, person: Person) -> list[Reading]:
        if person.hands is None:
            return []
        (hands,), postures = self.read(
            np.array([t]), person.hands[None], None if person.body is None else person.body[None]
        )
        seen, last_seen = [math.isfinite(x) for x in hands[:, WRIST, 0].tolist()], self._last_seen.copy()
        last_seen[t - self._state[:, _SEEN_T] > PARAMS.other_hand_timeout_s], last_seen[seen] = np.nan, hands[seen]
        self._last_seen, in_picture = last_seen, hands + self._carried
        return [
            Reading(postures[:, slot], last_seen[:: 1 - 2 * slot], 1 + slot, self._side(slot, in_picture, person.body))
            for slot in range(2)
            if seen[slot]
        ]

    def read(self, t: Times, hands: Floats, bodies: Floats | None) -> tuple[Floats, Floats]:
        """(T, 2, 21, 3) to the same in steady slots, and to (T, 2, values)."""
        hands = self._linker(t, hands) - self._carried_by(bodies)[:, None, None]
        palms = palm_measures(hands)
        centres = hands[:, :, PALM].sum(axis=2) / np.float32(len(PALM))
        paths, apart = _followed(t, centres, palms[..., SIZE], palms[..., RIGHTNESS], self._state, PARAMS.smoothing_s)
        return hands, _postures(hands, palms, paths, apart)

    def _carried_by(self, bodies: Floats | None) -> Floats:
        """(T, 3): how far the shoulders have moved so far, whether the person did that or the camera."""
        if bodies is None:
            return self._carried
        shoulders = np.concatenate([self._shoulders, bodies[:, frames.SIDES + frames.SHOULDER].sum(axis=1) / 2])
        steps = shoulders[1:] - shoulders[:-1]
        carried: Floats = self._carried + np.where(np.isnan(steps), 0, steps).cumsum(axis=0)
        self._shoulders, self._carried = shoulders[-1:], carried[-1:]
        return carried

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
