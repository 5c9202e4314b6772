"""`gestured demo`: the real daemon, a real REQ socket and a real subscriber, around a simulated performer."""

import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gestured.cli.monitor import serve
from gestured.cli.output import describe_event, result, say
from gestured.client import Control, Subscriber
from gestured.sensors.errors import GesturedError
from gestured.sensors.performer import Cue, Performer
from gestured.sensors.rendering import rendered
from gestured.sensors.writer import write_recording

_TAUGHT = ("wave", "swipe", "stop")
_PERFORMED = (("swipe", 1.3), ("wave", 0.9), ("clap", 1.2), ("stop", 1.0), ("wave", 1.4))


def demo(args: Namespace) -> None:
    print("No camera is used: the performer is simulated.", file=sys.stderr if args.json else sys.stdout, flush=True)
    performer = _script()
    with tempfile.TemporaryDirectory(prefix="gestured-demo-") as folder:
        recording = Path(folder) / "simulated.mkv"
        track = performer.track(fps=15, noise_m=0.002)
        write_recording(recording, rendered(track, width=480 if args.monitor else 320, seed=28631, clutter=0.0))
        say("Starting the daemon. Its first start compiles the matchers, which takes a while.")
        with _daemon(recording, loop=args.monitor) as (control, subscriber):
            started = time.monotonic()
            for name in _TAUGHT:
                say(f"REQ  enroll '{name}': the performer shows it once")
                say(f"REP  stored as a {control.enroll(name)['gesture']['kind']}")
            say("Now the performer varies in size, place and speed, and fidgets in between.")
            if args.monitor:
                return serve(args, control, subscriber.endpoint, 0, open_browser=True)
            heard = _listen(args, subscriber, performer.cues[len(_TAUGHT) :], started)
    expected = [name for name, _ in _PERFORMED if name in _TAUGHT]
    if heard != expected:
        raise GesturedError(f"the performer made {expected}, but the subscriber heard {heard}")
    return say(f"All {len(expected)} taught gestures were heard, and nothing else. With a webcam: `gestured run`.")


def _script() -> Performer:
    performer = Performer(seed=1)
    for name in _TAUGHT:
        performer.rest(1.8).perform(name)
    for name, speed in _PERFORMED:
        performer.vary().fidget(1.0).perform(name, speed, hold_s=1.2)
    return performer.rest(0.8)


@contextmanager
def _daemon(recording: Path, loop: bool) -> Iterator[tuple[Control, Subscriber]]:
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
                subscriber.poll(0.05)
            yield Control(control), subscriber
        finally:
            process.terminate()


def _has_failed(heartbeat: dict[str, Any] | None) -> bool:
    """The daemon itself would go on restarting a process that crashes."""
    return bool(heartbeat and any(part["error"] for part in (heartbeat["sensors"] | heartbeat["pipelines"]).values()))


def _listen(args: Namespace, subscriber: Subscriber, cues: list[Cue], started: float) -> list[str]:
    heard, end_s = [], cues[-1].end + 1
    while (event := subscriber.poll(0.05)) or time.monotonic() - started < end_s:
        if cues and time.monotonic() - started >= cues[0].start:
            name = cues.pop(0).gesture
            say(f"     the performer makes '{name}'" + ("" if name in _TAUGHT else ", which was never taught"))
        if event:
            heard += [event.gesture] if event.phase in ("trigger", "begin") else []
            if args.json or event.phase != "hold":
                result(args, vars(event), f"SUB  {describe_event(vars(event))}")
    return heard
