"""The checks of `gestured doctor`: each kind of camera's own, and measuring a source."""

from collections.abc import Iterator
from itertools import islice

from gestured.sensors.errors import SourceError
from gestured.sensors.findings import CHECK_TIMEOUT_S, Finding
from gestured.sensors.process.isolation import isolated
from gestured.sensors.registry import CAMERAS
from gestured.sensors.settings import Source
from gestured.sensors.source import captured

_MEASURED_S, _MAX_MEASURED_FRAMES = 2.0, 300
_SLOW_FPS, _SLOW_SHARE = 14, 0.8  # a camera is slow below the pipelines' rate, and below this share of what was asked


def cameras() -> Iterator[Finding]:
    for kind in CAMERAS.values():
        yield from kind.load().checks()


def measured(source: Source) -> Finding:
    try:
        (finding,) = isolated(source.label, CHECK_TIMEOUT_S, _measure, source)
    except SourceError as error:
        return Finding(source.label, "problem", str(error))
    return finding


def _measure(source: Source) -> Iterator[Finding]:
    times: list[float] = []
    for frame in islice(captured(source), _MAX_MEASURED_FRAMES):
        times.append(frame.t)
        if frame.t - times[0] > _MEASURED_S:
            break
    pictures = {"colour": frame.color, "depth": frame.depth}
    gives = [f"{name} {p.shape[1]}×{p.shape[0]}" for name, p in pictures.items() if p is not None]
    gives += ["skeletons"] * (frame.people is not None) + ["intrinsics"] * (frame.intrinsics is not None)
    fps = (len(times) - 1) / max(times[-1] - times[0], 1e-9)
    detail = f"{', '.join(gives)} at {fps:.1f} fps"
    if slow := source.kind != "recording" and fps < min(_SLOW_FPS, _SLOW_SHARE * source.fps):
        detail += ". That is slow: add light, since exposures grow in the dark, or ask for a smaller picture"
    yield Finding(source.label, "problem" if slow else "ok", detail)
