"""One person's landmarks and crops over time, and the `.npz` format that holds them."""

import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from gestured.sensors.errors import GesturedError, SourceError
from gestured.sensors.frames import CROP_SHAPE, HAND_POINTS, JOINTS, DepthCrop, Floats, Frame, Person, Picture, Times
from gestured.sensors.timing import TIME_SLACK_S

MAX_FILE_BYTES = 2**31  # unpacked: a day of one body and two hands at 30 fps
_MAX_HEADER_BYTES = 1 << 14  # of an array: more than NumPy accepts
_ZIP_ENTRY_SIGNATURE = b"PK\1\2"
_MAX_COORDINATE = 1e12  # beyond any unit, and its square still fits a float32
_ALIASES = {"nose": "head", "torso": "spine"}


@dataclass(frozen=True, eq=False)
class CropSequence:
    """t: (N,) seconds, each one of its track's. pictures: (N, 2, *CROP_SHAPE), grey and depth. See `DepthCrop`."""

    t: Times
    pictures: Picture


@dataclass(frozen=True, eq=False)
class Track:
    """t: (T,) rising seconds. body: (T, len(JOINTS), 3). hands: (T, 2, 21, 3). See `Person`."""

    t: Times
    body: Floats | None = None
    hands: Floats | None = None
    measured: bool = True
    crops: CropSequence | None = None

    @classmethod
    def of(cls, frames: Sequence[Frame]) -> Track:
        """Of each frame's primary person."""
        people = [frame.primary or Person(0, measured=True) for frame in frames]
        crops = {frame.t: (frame.crop.grey, frame.crop.depth) for frame in frames if frame.crop}
        return cls(
            np.array([frame.t for frame in frames], np.float64),
            _stack([person.body for person in people]),
            _stack([person.hands for person in people]),
            all(person.measured for person in people),
            CropSequence(np.array(list(crops)), np.array(list(crops.values()))) if crops else None,
        )

    @property
    def span(self) -> tuple[float, float]:
        return float(self.t[0]), float(self.t[-1])

    @property
    def arrays(self) -> list[NDArray[Any] | None]:
        return [self.t, self.body, self.hands, *((self.crops.t, self.crops.pictures) if self.crops else ())]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays if array is not None)

    @property
    def is_empty(self) -> bool:
        return self.body is None and self.hands is None and self.crops is None

    def between(self, start: float | None, end: float | None) -> Track:
        span = _between(self.t, start, end)
        body, hands = (None if points is None else points[span] for points in (self.body, self.hands))
        crops = None
        if self.crops and len(self.crops.t[cropped := _between(self.crops.t, start, end)]):
            crops = CropSequence(self.crops.t[cropped], self.crops.pictures[cropped])
        return Track(self.t[span], body, hands, self.measured, crops)

    def from_zero(self) -> Track:
        """A copy whose time starts at 0, and which keeps no longer track alive."""
        body, hands = (None if points is None else points.copy() for points in (self.body, self.hands))
        crops = self.crops and CropSequence(self.crops.t - self.t[0], self.crops.pictures.copy())
        return Track(self.t - self.t[0], body, hands, self.measured, crops)

    def frames(self, start: float | None = None, end: float | None = None) -> Iterator[Frame]:
        part = self.between(start, end)
        bodies, hands = (_seen_rows(points, len(part.t)) for points in (part.body, part.hands))
        crops = dict(zip(part.crops.t.tolist(), part.crops.pictures, strict=True)) if part.crops else {}
        for t, body, pair in zip(part.t.tolist(), bodies, hands, strict=True):
            people = () if body is None and pair is None else (Person(1, body, pair, self.measured),)
            yield Frame(t, people=people, crop=DepthCrop(*crops[t]) if t in crops else None)

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {"t": self.t, "measured": self.measured}
        if self.body is not None or self.is_empty:
            body = np.full((len(self.t), len(JOINTS), 3), np.nan, np.float32) if self.body is None else self.body
            arrays |= {"body": body, "joints": JOINTS}
        if self.hands is not None:
            arrays["hands"] = self.hands
        if self.crops:
            arrays |= {"shots": self.crops.pictures, "shot_t": self.crops.t}
        packed = io.BytesIO()
        np.savez_compressed(packed, **arrays)
        return packed.getvalue()


def read_track(
    source: Path | bytes, max_bytes: int = MAX_FILE_BYTES, check_times: Callable[[Times], None] = lambda _: None
) -> Track:
    """Read a track from a file or from a file's content, neither of which is trusted.

    `check_times` may refuse it before its joints are filled up to our full set, which can take far more memory.
    """
    with _opened(source) as archive:
        if _size(archive) > max_bytes:
            raise ValueError(f"it unpacks to more than {max_bytes >> 20} MiB")
        return _checked({key.lower(): array for key, array in _arrays(archive).items()}, check_times)


def unpacked_size(content: bytes) -> int:
    """In bytes, without unpacking it."""
    with _opened(content) as archive:
        return _size(archive)


def _arrays(archive: NpzFile) -> dict[str, NDArray[Any]]:
    """No checksum covers a zip file's table of contents, and damage to it can hide an array or misstate its size."""
    assert archive.zip
    entries = archive.zip.infolist()
    members = [archive[entry.filename] for entry in entries]
    for entry, member in zip(entries, members, strict=True):
        was_emptied = entry.filename.endswith(".npy") and isinstance(member, bytes) and not member
        hides_the_next = _ZIP_ENTRY_SIGNATURE in entry.extra + entry.comment
        if was_emptied or hides_the_next or entry.file_size > np.asarray(member).nbytes + _MAX_HEADER_BYTES:
            raise ValueError("its table of contents is damaged")
    return dict(zip(archive.files, map(np.asarray, members), strict=True))


def _size(archive: NpzFile) -> int:
    assert archive.zip
    return sum(entry.file_size for entry in archive.zip.infolist())


@contextmanager
def _opened(source: Path | bytes) -> Iterator[NpzFile]:
    file: Any = source if isinstance(source, Path) else io.BytesIO(source)
    name = source if isinstance(source, Path) else "the track"
    try:
        with NpzFile(file) as archive:
            yield archive
    except GesturedError:
        raise
    except (OSError, ValueError) as error:
        raise SourceError(f"{name} is no usable landmark track: {error}") from None
    except Exception as error:  # zipfile, its decompressors and NumPy's header parser each raise errors of their own
        raise SourceError(f"{name} is damaged or is no .npz file ({error})") from None


def _checked(arrays: Mapping[str, NDArray[Any]], check_times: Callable[[Times], None]) -> Track:
    if "t" not in arrays or not {"body", "hands", "shots"} & arrays.keys():
        raise ValueError("it needs the array 't', and 'body' or 'hands'")
    t = _numbers(arrays, "t", (arrays["t"].size,)).astype(np.float64)
    if not len(t):
        raise ValueError("it has no frames")
    if not np.isfinite(t).all() or (np.diff(t) < 0).any():
        raise ValueError("'t' must be finite seconds that never go back")
    check_times(t)
    fresh = np.append(True, np.diff(t) > 0)
    body = hands = None
    if "body" in arrays:
        if "joints" not in arrays:
            raise ValueError("'body' needs 'joints', the names of its joints")
        names = [_joint_name(name) for name in arrays["joints"].astype(str).ravel()]
        given = _finite(_numbers(arrays, "body", (len(t), len(names), 3))[fresh])
        if not set(names) & set(JOINTS):
            raise ValueError(f"'joints' has none of these names: {', '.join(JOINTS)}")
        body = np.full((len(given), len(JOINTS), 3), np.nan, np.float32)
        for index, joint in enumerate(JOINTS):
            if joint in names:
                body[:, index] = given[:, names.index(joint)]
    if "hands" in arrays:
        hands = _finite(_numbers(arrays, "hands", (len(t), 2, HAND_POINTS, 3))[fresh])
    return Track(t[fresh], body, hands, bool(arrays.get("measured", True)), _crop_sequence(arrays, t))


def _crop_sequence(arrays: Mapping[str, NDArray[Any]], t: Times) -> CropSequence | None:
    if "shots" not in arrays:
        return None
    shot_t = arrays.get("shot_t", t[:0])
    if shot_t.dtype.kind != "f" or shot_t.ndim != 1 or not np.isin(shot_t, t).all() or (np.diff(shot_t) <= 0).any():
        raise ValueError("'shot_t' must be some of the times in 't', in rising order")
    crops = np.ascontiguousarray(_numbers(arrays, "shots", (len(shot_t), 2, *CROP_SHAPE)), np.uint8)
    return CropSequence(shot_t.astype(np.float64), crops) if len(crops) else None


def _between(t: Times, start: float | None, end: float | None) -> slice:
    return slice(
        None if start is None else np.searchsorted(t, start - TIME_SLACK_S),
        None if end is None else np.searchsorted(t, end + TIME_SLACK_S),
    )


def _numbers(arrays: Mapping[str, NDArray[Any]], key: str, shape: tuple[int, ...]) -> NDArray[Any]:
    array = arrays[key]
    if array.dtype.kind not in "fiu" or array.shape != shape:
        raise ValueError(f"'{key}' must be numbers of shape {shape}, not {array.dtype} of shape {array.shape}")
    return array


def _finite(points: NDArray[Any]) -> Floats:
    """A point with any unknown coordinate is not seen at all. Some trackers write the largest float for that."""
    with np.errstate(over="ignore"):
        single = points.astype(np.float32)
    single[~(np.abs(single) < _MAX_COORDINATE).all(axis=-1)] = np.nan
    return single


@lru_cache(256)
def _joint_name(name: str) -> str:
    """Our spelling of 'Left Shoulder', 'SHOULDER_LEFT' or 'ShoulderLeft'."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)]
    joined = "_".join(sorted(words, key=lambda word: word in ("left", "right")))
    return _ALIASES.get(joined, joined)


def _stack(rows: Sequence[Floats | None]) -> Floats | None:
    known = next((row for row in rows if row is not None), None)
    if known is None:
        return None
    unseen = np.full_like(known, np.nan)
    return np.stack([unseen if row is None else row for row in rows])


def _seen_rows(points: Floats | None, count: int) -> Iterator[Floats | None]:
    if points is None:
        return iter([None] * count)
    seen = np.isfinite(points).any(axis=tuple(range(1, points.ndim)))
    return (row if visible else None for row, visible in zip(points, seen, strict=True))
