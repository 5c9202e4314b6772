"""A shot's keypoints as codes, which are small enough to keep."""

from dataclasses import dataclass

import numpy as np

from gestured.models.weights.codebooks import codebooks
from gestured.pipelines.feature_cache import derived
from gestured.pipelines.rgbd.features import Extractor, Features
from gestured.pipelines.scheduling import yield_to_frames
from gestured.sensors.frames import SHOT_SHAPE, Floats, Indices, Shot
from gestured.sensors.track import Track


@dataclass(frozen=True)
class Coded:
    """places: (N, 2) x and y. codes: (N, several)."""

    places: Floats
    codes: Indices


@dataclass(frozen=True, eq=False)
class Moment:
    """`words` and `mfsk` are of the same moving keypoints. Without forests, `mfsk` and `sfrf` have no codes."""

    words: Coded
    mfsk: Coded
    sfrf: Coded
    travel: float


class Coder:
    """For one stream of shots. It gives the same object again for as long as nothing changes."""

    def __init__(self, with_forests: bool) -> None:
        self._with_forests, self._extractor, self._books = with_forests, Extractor(with_forests), codebooks()
        self._last: tuple[Features, Moment] | None = None

    def step(self, t: float, shot: Shot) -> Moment:
        features = self._extractor.step(t, shot)
        if self._last is None or features is not self._last[0]:
            moving, salient, books = features.moving, features.salient, self._books
            words = Coded(moving.places, books.words(moving.descriptors))
            mfsk = sfrf = Coded(words.places[:0], words.codes[:0])
            if self._with_forests:
                mfsk = Coded(moving.places, books.mfsk(moving.descriptors))
                sfrf = Coded(salient.places, books.sfrf(salient.descriptors))
            self._last = features, Moment(words, mfsk, sfrf, features.travel)
        return self._last[1]


def moments(track: Track, mirrored: bool, with_forests: bool) -> list[Moment]:
    """One for each of the track's shots."""

    def code() -> list[Moment]:
        if track.film is None:
            return []
        coder, shots, coded = Coder(with_forests), track.film.shots, []
        shots = np.ascontiguousarray(shots[..., SHOT_SHAPE[1] - 1 :: -1]) if mirrored else shots
        for t, shot in zip(track.film.t.tolist(), shots, strict=True):
            yield_to_frames()
            coded.append(coder.step(t, Shot(*shot)))
        return coded

    return derived(track, (Moment, mirrored, with_forests), code)
