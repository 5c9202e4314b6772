"""A crop's keypoints as codes, which are small enough to keep."""

from dataclasses import dataclass

import numpy as np

from gestured.models.weights.codebooks import codebooks
from gestured.pipelines.feature_cache import cached
from gestured.pipelines.rgbd.features import CropKeypoints, KeypointExtractor
from gestured.pipelines.scheduling import yield_to_frames
from gestured.sensors.frames import CROP_SHAPE, DepthCrop, Floats, Indices
from gestured.sensors.track import Track


@dataclass(frozen=True)
class CodedKeypoints:
    """places: (N, 2) x and y. codes: (N, several)."""

    places: Floats
    codes: Indices


@dataclass(frozen=True, eq=False)
class QuantizedKeypoints:
    """`words` and `mfsk` are of the same moving keypoints. Without forests, `mfsk` and `sfrf` have no codes."""

    words: CodedKeypoints
    mfsk: CodedKeypoints
    sfrf: CodedKeypoints
    travel: float


class Quantizer:
    """For one stream of crops. It returns the same object for as long as nothing changes."""

    def __init__(self, with_forests: bool) -> None:
        self._with_forests, self._extractor, self._books = with_forests, KeypointExtractor(with_forests), codebooks()
        self._last: tuple[CropKeypoints, QuantizedKeypoints] | None = None

    def step(self, t: float, crop: DepthCrop) -> QuantizedKeypoints:
        features = self._extractor.step(t, crop)
        if self._last is None or features is not self._last[0]:
            moving, salient, books = features.moving, features.salient, self._books
            words = CodedKeypoints(moving.places, books.words(moving.descriptors))
            mfsk = sfrf = CodedKeypoints(words.places[:0], words.codes[:0])
            if self._with_forests:
                mfsk = CodedKeypoints(moving.places, books.mfsk(moving.descriptors))
                sfrf = CodedKeypoints(salient.places, books.sfrf(salient.descriptors))
            self._last = features, QuantizedKeypoints(words, mfsk, sfrf, features.travel)
        return self._last[1]


def quantized_keypoints(track: Track, mirrored: bool, with_forests: bool) -> list[QuantizedKeypoints]:
    """One for each of the track's crops."""

    def code() -> list[QuantizedKeypoints]:
        if track.crops is None:
            return []
        coder, crops, coded = Quantizer(with_forests), track.crops.pictures, []
        crops = np.ascontiguousarray(crops[..., CROP_SHAPE[1] - 1 :: -1]) if mirrored else crops
        for t, crop in zip(track.crops.t.tolist(), crops, strict=True):
            yield_to_frames()
            coded.append(coder.step(t, DepthCrop(*crop)))
        return coded

    return cached(track, (QuantizedKeypoints, mirrored, with_forests), code)
