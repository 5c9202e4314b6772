"""A clip as the states that its fingers and its palm stay in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gestured.models.weights.autoencoders import GROUP_VALUES, GROUPS, encoded, standardised
from gestured.pipelines.hands.acting_hands import in_ticks
from gestured.pipelines.hands.attention import Attention
from gestured.pipelines.hands.parameters import STATES as PARAMS
from gestured.pipelines.hands.shapes import hands_in_order, headings
from gestured.pipelines.matching.postures import RATE_HZ, stretched
from gestured.sensors.frames import Floats
from gestured.sensors.hand_geometry import PALM, mean_point, unit
from gestured.sensors.kernel import kernel
from gestured.sensors.track import Track

_HAND_VALUES = GROUPS * GROUP_VALUES


def hand_frames(track: Track, mirrored: bool) -> Floats | None:
    """At RATE_HZ: the decomposed hand, the other hand or NaN, and where the first is."""
    if not (seen := hands_in_order(track, mirrored)):
        return None
    t, hands = seen
    hand, *others = (in_ticks(t, hand) for hand in hands)
    other = standardised(others[0]) if others else np.full((len(hand), _HAND_VALUES), np.nan, np.float32)
    return np.concatenate([standardised(hand), other, mean_point(hand, PALM)[:, :2]], axis=1)


@dataclass(frozen=True)
class States:
    """With everything off it is the paper's: one frame, the sum of the states, at unit length for the cosine."""

    order: bool
    path: bool
    both_hands: bool

    def __call__(self, examples: Sequence[Floats]) -> _Describer:
        return _Describer(self, Attention([frames[:, :_HAND_VALUES] for frames in examples]))


@dataclass(frozen=True)
class _Describer:
    settings: States
    attention: Attention

    def __call__(self, frames: Floats) -> Floats:
        hand, other, places = frames[:, :_HAND_VALUES], frames[:, _HAND_VALUES:-2], frames[:, -2:]
        features = [self._states(hand)]
        if self.settings.both_hands:
            has_other = np.isfinite(other[0, 0])
            features.append(self._states(other) * PARAMS.other_weight if has_other else 0 * features[0])
        if self.settings.path:
            path = headings(stretched(places.copy(), PARAMS.frames), PARAMS.path_weight)
            features.append(path if self.settings.order else path.mean(axis=0, keepdims=True))
        joined = np.concatenate(features, axis=1)
        return joined / np.float32(GROUPS**0.5) if self.settings.order else unit(joined)

    def _states(self, hand: Floats) -> Floats:
        states, sums = extracted(encoded(self.attention(hand)), PARAMS.threshold, round(PARAMS.min_state_s * RATE_HZ))
        return stretched(states, PARAMS.frames) if self.settings.order else sums[None]


@kernel("Tuple((f4[:, ::1], f4[::1]))(f4[:, ::1], f8, i8)")
def extracted(codes: Floats, threshold: float, min_frames: int) -> tuple[Floats, Floats]:
    """Each code's running mean in its present state, frame by frame, and the sum of its states that lasted.

    A state ends when the code strays from its mean by more than `threshold`. No later frame is looked at. A code that
    never keeps still has its overall mean as its one state.
    """
    states, sums = np.empty_like(codes), np.zeros(codes.shape[1], np.float32)
    for v in range(codes.shape[1]):
        mean, frames, lasted = 0.0, 0, 0
        for frame in range(len(codes) + 1):
            if frame == len(codes) or abs(codes[frame, v] - mean) > threshold:
                if frames >= min_frames:
                    sums[v], lasted = sums[v] + mean, lasted + 1
                frames = 0
            if frame < len(codes):
                frames += 1
                mean += (codes[frame, v] - mean) / frames
                states[frame, v] = mean
        if not lasted:
            sums[v] = codes[:, v].mean()
    return states, sums
