"""What the demo's simulated performer does, as a recording."""

from dataclasses import dataclass
from pathlib import Path

from gestured.pipelines.observer import Observer
from gestured.pipelines.options import TrackingOptions
from gestured.sensors.files import write_whole
from gestured.sensors.recordings.writer import write_recording
from gestured.sensors.simulation.performer import Cue, Performer
from gestured.sensors.simulation.rendering import rendered
from gestured.sensors.track import Track

_FPS = 15
_TAUGHT = ("wave", "swipe", "stop")
_PERFORMED_SPEEDS = (("swipe", 1.3), ("wave", 0.9), ("clap", 1.2), ("stop", 1.0), ("wave", 1.4))
# A recording does not wait. Even on a busy machine, one enrolment must end and the next begin within this rest.
_REST_BEFORE_TEACHING_S = 3.5


@dataclass(frozen=True)
class Scene:
    """First each of the `taught` gestures is shown once. The `performed` ones follow."""

    recording: Path
    taught: tuple[str, ...]
    performed: list[Cue]
    fps: int = _FPS


def record_scene(folder: Path, as_video: bool) -> Scene:
    """A video is for looking at. The performer's joints are known, so tracking it would only cost time."""
    performer = Performer(seed=1)
    for name in _TAUGHT:
        performer.rest(_REST_BEFORE_TEACHING_S).perform(name)
    for name, speed in _PERFORMED_SPEEDS:
        performer.vary().fidget(1.0).perform(name, speed, hold_s=1.2)
    track = performer.rest(0.8).track(fps=_FPS, noise_m=0.002)
    frames = rendered(track, width=480 if as_video else 320, seed=28631, clutter=0.0)
    recording = folder / ("simulated.mkv" if as_video else "simulated.npz")
    if as_video:
        write_recording(recording, frames)
    else:  # with crops, so that the depth pipelines take part too
        write_whole(recording, Track.of([*Observer(TrackingOptions(people=False)).observe_all(frames)]).to_bytes())
    return Scene(recording, _TAUGHT, performer.cues[len(_TAUGHT) :])
