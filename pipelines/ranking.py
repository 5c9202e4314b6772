"""Ranking every gesture for a clip that holds one."""

from collections.abc import Sequence
from typing import Any

from gestured.models.gestures import Gesture
from gestured.pipelines.dtw import warp_cost
from gestured.pipelines.motions import features
from gestured.pipelines.postures import resampled, stretched
from gestured.sensors.frames import Floats
from gestured.sensors.track import Track

_FRAMES = 24


class Ranker:
    def __init__(self, sense: Any) -> None:
        self._sense = sense
        self._gestures: Sequence[Gesture] = ()

    def learn(self, gestures: Sequence[Gesture]) -> None:
        self._gestures = gestures

    def distances(self, track: Track) -> dict[str, float]:
        query = self._frames(track)
        if query is None:
            return {}
        return {
            gesture.name: min(warp_cost(query, frames, _FRAMES, 2.0, 0.0, False) / (2 * _FRAMES) for frames in known)
            for gesture in self._gestures
            if (known := [f for example in gesture.examples if (f := self._frames(example.track)) is not None])
        }

    def _frames(self, track: Track) -> Floats | None:
        postures = self._sense.postures(track.body, track.hands)
        if postures is None:
            return None
        ticks = resampled(self._sense.anatomy, track.t, postures)[1]
        return features(self._sense.anatomy, stretched(ticks, _FRAMES)) if len(ticks) else None
