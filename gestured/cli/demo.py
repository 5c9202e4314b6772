"""`gestured demo`: the real daemon, a real REQ socket and a real subscriber, around a simulated performer."""

import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gestured.cli.compiling import compiler_progress
from gestured.cli.monitor import serve
from gestured.cli.output import describe_event, result, say
from gestured.client import Control, Subscriber
from gestured.pipelines.registry import import_pipelines
from gestured.sensors.errors import GesturedError

if TYPE_CHECKING:
    from gestured.cli.demo_scene import Scene

_POLL_S = 0.05


def demo(args: Namespace) -> None:
    print("No camera is used: the performer is simulated.", file=sys.stderr if args.json else sys.stdout, flush=True)
    with compiler_progress():  # here, where it can be shown: the daemon then finds it all in numba's cache
        import_pipelines()
        import_module("gestured.models.tracking.depth_crop")
        from gestured.cli.demo_scene import record_scene
    with tempfile.TemporaryDirectory(prefix="gestured-demo-") as folder:
        say("Recording the performer, and starting the daemon.")
        scene = record_scene(Path(folder), as_video=args.monitor)
        with _daemon(scene.recording, loop=args.monitor) as (process, control, subscriber):
            for name in scene.taught:
                say(f"REQ  enroll '{name}': the performer shows it once")
                say(f"REP  stored as a {control.enroll(name)['gesture']['kind']}")
            say("Now the performer varies in size, place and speed, and fidgets in between.")
            if args.monitor:
                return serve(args, control, subscriber.endpoint, 0, open_browser=True)
            heard = _listen(args, process, subscriber, scene)
    expected = [cue.gesture for cue in scene.performed if cue.gesture in scene.taught]
    if heard != expected:
        raise GesturedError(f"the performer made {expected}, but the subscriber heard {heard}")
    return say(f"All {len(expected)} taught gestures were heard, and nothing else. With a webcam: `gestured run`.")


@contextmanager
def _daemon(recording: Path, loop: bool) -> Iterator[tuple[subprocess.Popen[bytes], Control, Subscriber]]:
    """All in the recording's folder, so that the user's own daemon, library and configuration are left alone."""
    folder = recording.parent
    (folder / "gestured.toml").write_text(f'library = "library.db"\nsensors = [{{ source = "{recording.name}" }}]')
    control, events = (f"ipc://{folder}/{name}.sock" for name in ("control", "events"))
    arguments = ["run", "--config=gestured.toml", f"--control={control}", f"--events={events}", *["--loop"] * loop]
    with (
        subprocess.Popen([sys.executable, "-m", "gestured", *arguments], cwd=folder) as process,
        Subscriber(events) as subscriber,
    ):
        try:
            while subscriber.state != "ok":
                if process.poll() is not None or _has_failed(subscriber.heartbeat):
                    raise GesturedError("the daemon did not start")
                subscriber.poll(_POLL_S)
            yield process, Control(control), subscriber
        finally:
            process.terminate()


def _has_failed(heartbeat: dict[str, Any] | None) -> bool:
    """The daemon itself would go on restarting a process that crashes."""
    return bool(heartbeat and any(part["error"] for part in (heartbeat["sensors"] | heartbeat["pipelines"]).values()))


def _listen(args: Namespace, daemon: subprocess.Popen[bytes], subscriber: Subscriber, scene: Scene) -> list[str]:
    """Until the daemon exits at the recording's end. A busy machine plays it slower, so no clock can say when."""
    heard, cues = list[str](), list(scene.performed)
    while True:
        has_exited = daemon.poll() is not None
        event = subscriber.poll(_POLL_S)
        if has_exited and not event:
            return heard
        if _has_failed(subscriber.heartbeat):
            raise GesturedError("a process of the daemon failed")
        if cues and _frames_played(subscriber) >= cues[0].start * scene.fps:
            name = cues.pop(0).gesture
            say(f"     the performer makes '{name}'" + ("" if name in scene.taught else ", which was never taught"))
        if event:
            heard += [event.gesture] if event.phase in ("trigger", "begin") else []
            if args.json or event.phase != "hold":
                result(args, vars(event), f"SUB  {describe_event(vars(event))}")


def _frames_played(subscriber: Subscriber) -> int:
    return sum(sensor["frames"] for sensor in subscriber.heartbeat["sensors"].values()) if subscriber.heartbeat else 0
