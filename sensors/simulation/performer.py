"""A simulated performer: no real person, but a stick figure that gestures as unevenly as one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gestured.sensors import frames
from gestured.sensors.frames import JOINTS, LEFT, RIGHT
from gestured.sensors.simulation.hand import SHAPES, shaped, turned
from gestured.sensors.track import Track

# The directions of the upper arm and the forearm: outward, up and forward.
Arm = tuple[tuple[float, float, float], tuple[float, float, float]]
# The seconds that it takes to get there, the left arm, and the right arm.
Move = tuple[float, Arm, Arm]

DOWN: Arm = ((0.14, -1, 0), (0.08, -1, 0.2))
_LAP: Arm = ((0.1, -1, 0.1), (0, -0.6, 0.8))
_WAVE_IN: Arm = ((0.9, -0.2, 0.3), (-0.45, 1, 0.1))
_WAVE_OUT: Arm = ((0.9, -0.2, 0.3), (0.65, 1, 0.1))
_ACROSS: Arm = ((-0.3, -0.4, 1), (-1, 0.2, 0.5))
_FORWARD: Arm = ((0.1, -0.2, 1), (0, 0.1, 1))
_SIDEWAYS: Arm = ((1, -0.1, 0.3), (1, 0.1, 0.3))
_HIGH: Arm = ((0.3, 1, 0.3), (0.1, 1, 0.2))
_LOW: Arm = ((0.2, -0.8, 0.8), (0, -0.4, 1))
_APART: Arm = ((0.5, -0.8, 0.4), (0.7, 0.3, 0.7))
_TOGETHER: Arm = ((0.1, -0.8, 0.5), (-0.65, 0.3, 0.7))
_CROSSED: Arm = ((0, -1, 0.4), (-0.9, 0.45, 0.3))


def _right(*steps: tuple[float, Arm]) -> list[Move]:
    return [(seconds, DOWN, arm) for seconds, arm in steps]


def _both(*steps: tuple[float, Arm]) -> list[Move]:
    return [(seconds, arm, arm) for seconds, arm in steps]


MOTIONS = {
    "wave": _right((0.55, _WAVE_IN), *[(0.28, _WAVE_OUT), (0.28, _WAVE_IN)] * 2, (0.28, _WAVE_OUT)),
    "swipe": _right((0.6, _ACROSS), (0.3, _FORWARD), (0.3, _SIDEWAYS)),
    "circle": _right((0.4, _LOW), (0.35, _SIDEWAYS), (0.35, _HIGH), (0.35, _ACROSS), (0.35, _LOW)),
    "clap": _both((0.5, _APART), *[(0.22, _TOGETHER), (0.26, _APART)] * 2, (0.22, _TOGETHER)),
}
_SHOWING: Arm = ((0.35, -0.9, 0.3), (0, 1, 0.3))
# The shapes that the raised right hand takes in turn, and for how long it keeps each. With none it is held.
FINGERS: dict[str, list[tuple[str, float | None]]] = {
    **{name: [(name, None)] for name in ("open", "fist", "point", "victory")},
    "grab": [("open", 0.25), ("fist", 0.15), ("open", 0.1), ("fist", 0.15), ("open", 0.2)],
}
POSES = {"stop": _right((0.6, _HIGH)), "cross": _both((0.7, _CROSSED))}
_EVERYDAY: dict[str, Arm] = {
    "touching the face": ((0, -0.9, 0.5), (-0.45, 0.9, 0.1)),
    "scratching the head": ((0.7, 0.2, 0.6), (-0.7, 0.65, -0.3)),
    "looking at a watch or phone": ((0.15, -1, 0.3), (-0.6, 0.25, 0.75)),
    "reaching for something": ((0.1, -0.7, 0.7), (0, -0.35, 1)),
    "swinging an arm": ((0.12, -1, 0.3), (0, -0.7, 0.7)),
}


def random_motion(random: np.random.Generator, number: int) -> list[Move]:
    """Back to rest. As the number rises, it is of the right arm, of the left, and of both."""

    def arm() -> Arm:
        upper, fore = random.normal([(0.4, -0.3, 0.5), (0, 0.4, 0.5)], 0.6).tolist()
        return tuple(upper), tuple(fore)

    moves = [(0.5, arm() if number % 3 else DOWN, arm() if number % 3 != 1 else DOWN) for _ in range(3)]
    return [*moves, (0.5, DOWN, DOWN)]


@dataclass(frozen=True)
class Cue:
    """When a gesture was performed."""

    gesture: str
    start: float
    end: float


class Performer:
    """Is told what to do, step by step, and then gives it all as a track. The same seed gives the same track."""

    def __init__(self, seed: int = 0, height_m: float = 1.75, turn_deg: float = 0.0, seated: bool = False) -> None:
        self._random = np.random.default_rng(seed)
        self._seated = seated
        self._times = [0.0]
        # Each key: both arms' bone directions, where the person stands, their turn and height, and a hand's shape.
        self._stance = np.array([0, 2.4, math.radians(turn_deg), height_m])
        self._shape = SHAPES["slack"]
        self._keys = [self._key(DOWN, DOWN)]
        self.cues: list[Cue] = []

    @property
    def now(self) -> float:
        return self._times[-1]

    def rest(self, seconds: float) -> Performer:
        self._add(seconds, self._keys[-1])
        return self

    def move(self, moves: Sequence[Move], speed: float = 1.0, sloppiness: float = 0.06) -> Performer:
        for seconds, left, right in moves:
            key = self._key(left, right)
            key[:12] += self._random.normal(0, sloppiness, 12)
            self._add(seconds / speed * self._random.uniform(0.92, 1.08), key)
        return self

    def perform(self, gesture: str, speed: float = 1.0, hold_s: float = 2.2, other_hand: bool = False) -> Performer:
        """One of MOTIONS, POSES or FINGERS, from rest to rest."""
        start, moves = self.now, _right((0.6, _SHOWING)) if gesture in FINGERS else (MOTIONS | POSES)[gesture]
        self.move([(seconds, right, left) for seconds, left, right in moves] if other_hand else moves, speed)
        if gesture in POSES:
            self.rest(hold_s)
        for shape, seconds in FINGERS.get(gesture, ()):
            self.shape(shape, 0.25 / speed).rest(hold_s if seconds is None else seconds / speed)
        self._shape = SHAPES["slack"]
        self.move([(0.55, DOWN, DOWN)], speed, sloppiness=0.03)
        self.cues.append(Cue(gesture, start, self.now))
        return self

    def improvise(self, seed: int, speed: float = 1.0) -> Performer:
        """A random motion. Whoever is given the same seed makes the same one."""
        start = self.now
        self.move(random_motion(np.random.default_rng(seed), seed), speed).cues.append(Cue(str(seed), start, self.now))
        return self

    def shape(self, name: str, seconds: float) -> Performer:
        """Give the right hand one of the puppet's SHAPES."""
        self._shape = SHAPES[name]
        self._add(seconds, np.append(self._keys[-1][:16], self._shape + self._random.normal(0, 0.03, 7)))
        return self

    def fidget(self, seconds: float) -> Performer:
        """Small, aimless movements of both arms."""
        count = max(round(seconds / 0.5), 2)
        self.move([(seconds / count, DOWN, DOWN)] * (count - 1), sloppiness=0.16)
        return self.move([(seconds / count, DOWN, DOWN)], sloppiness=0.03)

    def vary(self, seconds: float = 0.6) -> Performer:
        """Become someone of another size, who stands somewhere else and faces another way."""
        self._stance = self._random.uniform((-0.7, 1.8, -0.4, 1.5), (0.7, 3.2, 0.4, 1.95))
        return self.move([(seconds, DOWN, DOWN)], sloppiness=0.03)

    def track(self, fps: float = 30.0, noise_m: float = 0.004, hands: bool = False) -> Track:
        t = np.arange(0, self.now, 1 / fps)
        at = np.interp(t, self._times, np.arange(len(self._times)))
        before = at.astype(int)
        share = (at - before)[:, None]
        keys = np.array([*self._keys, self._keys[-1]])
        eased = 0.3 * share + 0.7 * share**2 * (3 - 2 * share)
        states = keys[before] + eased * (keys[before + 1] - keys[before])
        body = self._joints(states[:, :16])
        noisy = (body + self._random.normal(0, noise_m, body.shape)).astype(np.float32)
        if not hands:
            return Track(t, noisy)
        pair = np.full((len(t), 2, frames.HAND_POINTS, 3), np.nan, np.float32)
        wrists = body[:, RIGHT + frames.WRIST]
        pair[:, 0] = turned(shaped(states[:, 16:]), wrists - body[:, RIGHT + frames.ELBOW], (0.3, 0.1, -1))
        pair[:, 0] += wrists[:, None] + self._random.normal(0, noise_m / 5, pair[:, 0].shape)
        return Track(t, noisy, pair)

    def _key(self, left: Arm, right: Arm) -> NDArray[np.float64]:
        arms = np.array([_LAP if self._seated and arm == DOWN else arm for arm in (left, right)], np.float64)
        return np.append(arms / np.linalg.norm(arms, axis=-1, keepdims=True), [*self._stance, *self._shape])

    def _add(self, seconds: float, key: NDArray[np.float64]) -> None:
        self._times.append(self.now + seconds)
        self._keys.append(key)

    def _joints(self, states: NDArray[np.float64]) -> NDArray[np.float64]:
        """Built as (leftward, up, forward) on a body 1.75 m tall, then placed before the camera."""
        bones = states[:, :12].reshape(-1, 2, 2, 3)
        bones = bones / np.linalg.norm(bones, axis=-1, keepdims=True)
        body = np.zeros((len(states), len(JOINTS), 3))
        body[:, [frames.SPINE, frames.NECK, frames.HEAD], 1] = 0.25, 0.52, 0.7
        thigh = np.array((0, 0, 0.43) if self._seated else (0, -0.43, 0))
        for index, side in enumerate((LEFT, RIGHT)):
            limb = body[:, side : side + 8]
            limb[:, frames.SHOULDER] = 0.18, 0.48, 0
            limb[:, frames.ELBOW] = limb[:, frames.SHOULDER] + 0.29 * bones[:, index, 0]
            limb[:, frames.WRIST] = limb[:, frames.ELBOW] + 0.26 * bones[:, index, 1]
            limb[:, frames.HAND] = limb[:, frames.WRIST] + 0.08 * bones[:, index, 1]
            limb[:, frames.HIP :] = np.cumsum([(0.1, -0.03, 0), thigh, (0, -0.42, 0), (0, -0.05, 0.13)], axis=0)
            limb[..., 0] *= 1 if side == LEFT else -1
        x, z, turn, height = states[:, 12:, None].transpose(1, 0, 2)
        leftward, up, forward = body.transpose(2, 0, 1) * height / 1.75
        cos, sin = np.cos(turn), np.sin(turn)
        return np.stack([x + cos * leftward + sin * forward, 0.2 - up, z + sin * leftward - cos * forward], axis=-1)


@cache
def everyday_movements() -> dict[str, Track]:
    """Of each arm, by what a user would call them."""
    movements = {}
    for name, arm in _EVERYDAY.items():
        for side, arms in (("left", (arm, DOWN)), ("right", (DOWN, arm))):
            performer = Performer().rest(0.5).move([(0.65, *arms)], sloppiness=0).rest(0.7)
            movements[f"{name}, {side}"] = performer.move([(0.65, DOWN, DOWN)], sloppiness=0).rest(0.5).track(15, 0.001)
    return movements
