"""`gestured record`."""

import signal
import threading
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gestured.cli.output import result, say
from gestured.daemon.config import load_config
from gestured.pipelines.observer import Observer
from gestured.pipelines.options import TrackingOptions
from gestured.sensors.errors import GesturedError
from gestured.sensors.files import write_whole
from gestured.sensors.frames import Frame
from gestured.sensors.process.isolation import isolated
from gestured.sensors.recordings.writer import companions, write_recording
from gestured.sensors.settings import Source
from gestured.sensors.source import captured
from gestured.sensors.track import Track


def record(args: Namespace) -> None:
    path, kind = args.file, args.file.suffix.lower()
    if kind not in (".mkv", ".npz") or not path.parent.is_dir():
        args.usage_error("FILE must end in .mkv for pictures or .npz for landmarks, in a folder that exists")
    for file in (path, *companions(path)) if kind == ".mkv" else (path,):
        if file.exists():
            raise GesturedError(f"{file} exists, and would be overwritten")
    config = load_config(args.config)
    source = Source(args.source).located(Path()) if args.source else config.sensors[0]
    times: list[float] = []
    failures: list[GesturedError] = []
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())

    def frames() -> Iterator[Frame]:
        try:
            for frame in isolated(source.label, 30, captured, source):
                if stop.is_set() or (times and frame.t - times[0] > args.seconds):
                    return
                if not times and source.kind != "recording":
                    say(f"Recording {source.label}. Ctrl-C ends it.")
                times.append(frame.t)
                yield frame
        except GesturedError as error:
            if not times:
                raise
            failures.append(error)

    if kind == ".mkv":
        write_recording(path, frames())
    else:
        observer = Observer(TrackingOptions(crops=False), has_pictures=not source.is_track)
        if seen := [replace(frame, crop=None) for frame in observer.observe_all(frames())]:
            write_whole(path, Track.of(seen).from_zero().to_bytes())
    if failures or not times:
        raise GesturedError(
            f"{failures[0]}. The {len(times)} frames so far are in {path}" if times else "no frame came"
        )
    seconds = times[-1] - times[0]
    result(args, {"file": str(path), "frames": len(times), "seconds": seconds}, f"Saved {seconds:.1f} s to {path}.")
