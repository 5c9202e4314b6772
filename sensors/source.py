"""From a source's settings to its frames. Each vendor's library is loaded only when its device is asked for."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from gestured.sensors.addresses import is_like_address
from gestured.sensors.errors import SourceError
from gestured.sensors.frames import Frame, Intrinsics, Recording
from gestured.sensors.paths import exists
from gestured.sensors.registry import CAMERAS
from gestured.sensors.settings import Source
from gestured.sensors.track import read_track

_LOOP_PAUSE_S = 1 / 30
_SIGN_OF_LIFE_S = 0.2


def open_recording(path: Path, depth: Path | None = None) -> Recording:
    for file in filter(None, (path, depth)):
        if is_like_address(str(file)) and not file.exists():
            raise SourceError("a recording does not exist. Its name is like an address, and may hold a password")
        if not exists(file, SourceError):
            raise SourceError(f"{file} does not exist")
        if not file.is_file():
            raise SourceError(f"{file} is not a file")
    if path.suffix.lower() == ".npz":
        return read_track(path)
    if path.suffix.lower() == ".oni":
        from gestured.sensors.recordings.oni import OniRecording

        return OniRecording(path)
    from gestured.sensors.recordings.video import Video  # FFmpeg takes a while to load, and tracks do without

    video = Video(path, depth)
    if not video.is_azure_kinect:
        return video
    from gestured.sensors.cameras.azure_kinect import AzureKinectRecording

    return AzureKinectRecording(path, video.span)


def identified(source: Source) -> Source:
    """Raises `SourceError` if a camera is not there."""
    return source if source.kind == "recording" else CAMERAS[source.kind].load().identify(source)


def captured(source: Source) -> Iterator[Frame]:
    """Upright and unmirrored. A recording comes once, as fast as it can be read."""
    frames = (
        _recording(source).frames() if source.kind == "recording" else CAMERAS[source.kind].load().live_frames(source)
    )
    return _upright(frames, source)


def played(source: Source) -> Iterator[Frame | None]:
    """Frames as they happen, on the monotonic clock. A recording is checked now, and None shows that it only pauses."""
    return _in_real_time(_recording(source), source) if source.kind == "recording" else captured(source)


def _in_real_time(recording: Recording, source: Source) -> Iterator[Frame | None]:
    for _ in itertools.count() if source.loop else range(1):
        offset = None
        for frame in _upright(recording.frames(), source):
            offset = time.monotonic() - frame.t if offset is None else offset
            while (early_s := frame.t + offset - time.monotonic()) > _SIGN_OF_LIFE_S:
                time.sleep(_SIGN_OF_LIFE_S)
                yield None
            time.sleep(max(early_s, 0))
            # One that cannot be decoded in real time plays slower. Its frames must not all be stale.
            offset += max(-early_s - _SIGN_OF_LIFE_S, 0)
            yield replace(frame, t=frame.t + offset)
        time.sleep(_LOOP_PAUSE_S)


def _upright(frames: Iterator[Frame], source: Source) -> Iterator[Frame]:
    return (_oriented(frame, source) for frame in frames) if source.mirror or source.rotation else frames


def _recording(source: Source) -> Recording:
    if source.is_track and (source.mirror or source.rotation):
        raise SourceError(f"{source.source} holds landmarks, which 'mirror' and 'rotation' do not apply to")
    return open_recording(Path(source.source), Path(source.depth) if source.depth else None)


def _oriented(frame: Frame, source: Source) -> Frame:
    """A device's own skeletons are dropped: it made them from pictures that were the wrong way round."""
    camera, pictures = frame.intrinsics, {"color": frame.color, "depth": frame.depth}
    height, width = next(picture for picture in pictures.values() if picture is not None).shape[:2]
    for _ in range(source.rotation // 90):
        camera = camera and Intrinsics(camera.fy, camera.fx, height - 1 - camera.cy, camera.cx)
        height, width = width, height
    if source.mirror and camera:
        camera = replace(camera, cx=width - 1 - camera.cx)
    color, depth = (
        None if picture is None else np.rot90(picture, -source.rotation // 90)[:, :: -1 if source.mirror else 1].copy()
        for picture in pictures.values()
    )
    return Frame(frame.t, color, depth, camera)  # type: ignore[arg-type]
