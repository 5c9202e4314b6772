"""The whole daemon with every pipeline, and its commands: `python -m benchmarks.daemon`.

The scene is twenty real signers, one after the other, at 640×480 and 30 fps. They were filmed without depth, so that is
made from their outline.
"""

import subprocess
import time
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np

from benchmarks.peers import run_mediapipe
from benchmarks.setting import DATA, cpu_s, private_home, resident_mb, timed, usage
from gestured import Clip, Recognizer
from gestured.models.library.gestures import Example
from gestured.models.library.sqlite_file import StoredLibrary
from gestured.sensors.frames import Frame
from gestured.sensors.source import open_recording
from tests.harness import write_video
from tests.processes import COMMAND, Daemon, commands, gestured

SECONDS, RESTING_S = 30, 42


def written(path, frames, depth=True):
    write_video(path, [frame.color for frame in frames])
    if depth:
        write_video(
            path.with_suffix(".depth.nut"), [frame.depth for frame in frames], 30, "rawvideo", ("gray16le",) * 2
        )
    return path


def signs():
    for file in sorted(DATA.glob("intel/*.mkv")):
        frames = list(open_recording(file).frames())
        yield file.stem, list(map(with_depth, frames, run_mediapipe("outline", frames), strict=True))


def with_depth(frame, outline):
    relief = cv2.GaussianBlur(frame.color[..., 0], (0, 0), 3)
    return replace(frame, depth=np.where(outline, 1500 - relief.astype(np.uint16), 2600).astype(np.uint16))


def resting(frame):
    """Before a camera with noise."""
    noises = np.random.default_rng(0).normal(0, 3, (6, *frame.color.shape))
    colors = (frame.color + noises).clip(0, 255).astype(np.uint8)
    depths = (frame.depth + 2 * noises[..., 0]).astype(np.uint16)
    return [Frame(0, *pictures) for pictures in zip(colors, depths, strict=True)] * (5 * RESTING_S)


def watched(title, home, source, library, seconds=SECONDS, then=None):
    started = time.monotonic()
    with Daemon(home, "--source", source, "--library", library, "--loop") as daemon:
        ready_s = time.monotonic() - started
        time.sleep(8)
        daemon.drain()
        (before, *_), (first,) = usage(daemon), daemon.ask(op="status")["sensors"].values()
        playing_s = cpu_s(daemon.children()["sensor"])
        latencies, heard_ms, started = [], [], time.monotonic()
        for tens in range(1, seconds // 10 + 1):  # for so long `status` looks back
            while time.monotonic() < started + 10 * tens:
                if daemon.listen() and daemon.heard[-1][0].startswith("gesture/"):
                    heard_ms.append(1000 * (time.time() - daemon.heard[-1][1]["time"]))
            (last,) = daemon.ask(op="status")["sensors"].values()
            latencies.append(list(last["latency_ms"].values()))
        after, megabytes, _ = usage(daemon)
        dropped = (last["dropped"] - first["dropped"]) / (last["frames"] - first["frames"])
        median, p99 = np.mean(latencies, axis=0)
        cores = (after - before) / (time.monotonic() - started)
        print(f"{title}: {dropped:.1%} dropped, {cores:.3f} cores, {megabytes:.0f} MB, ready in {ready_s:.1f} s")
        playing_s = cpu_s(daemon.children()["sensor"]) - playing_s
        print(f"  playing the file is {playing_s / (after - before):.0%} of those cores")
        print(f"  every frame, at the decision: median {median:.0f} ms, p99 {p99:.0f} ms")
        if heard_ms:
            median, most = np.median(heard_ms), max(heard_ms)
            print(f"  {len(heard_ms)} events, at a subscriber: median {median:.0f} ms, at most {most:.0f} ms")
        if then:
            print(f"  {then(daemon)}", flush=True)


def quick_commands(daemon):
    seconds = {name: timed(gestured, name, "--control", daemon.control) for name in ("status", "list", "--help")}
    return ", ".join(f"{name} {each:.2f} s" for name, each in seconds.items())


def first_command(daemon):
    deadline = time.monotonic() + 15
    while time.monotonic() < deadline and not commands(daemon.gestures):
        daemon.listen()
    return f"then 'milk' is signed, and {commands(daemon.gestures)} is heard"


def recognized(video, library):
    started, peak_mb = time.monotonic(), 0
    with subprocess.Popen([COMMAND, "recognize", video, "--library", library], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak_mb = max(peak_mb, resident_mb(process.pid))
            time.sleep(0.1)
    assert process.returncode == 0
    seconds, length_s = time.monotonic() - started, Clip(video).duration
    print(f"recognize {length_s:.0f} s: {length_s / seconds:.2f} times real time, at most {peak_mb:.0f} MB")


def main(home):
    recognizer, takes = Recognizer(library=(library := home / "20.db")), dict(signs())
    for name, frames in takes.items():
        recognizer.enroll(name, Clip(written(home / f"{name}.mkv", frames)))
    scene = [frame for frames in takes.values() for frame in frames]
    # Shifted in time, or they would be one example to the daemon.
    copies = [
        replace(g, name=f"{g.name}{n}", examples=(Example(g.examples[0].track.between(n / 30, None)),))
        for n in range(10)
        for g in recognizer.library.gestures.values()
    ]
    StoredLibrary(home / "200.db").merge(copies, "refuse")
    rgbd, webcam = written(home / "rgbd.mkv", scene), written(home / "webcam.mkv", scene, depth=False)

    watched("colour and depth, 20 gestures", home, rgbd, library, 2 * SECONDS, quick_commands)
    watched("200 gestures", home, rgbd, home / "200.db")
    watched("colour alone", home, webcam, library)
    frames = list(islice(open_recording(webcam).frames(), 900))
    print(f"MediaPipe Holistic on that: {run_mediapipe('holistic', frames)[0] / len(frames) * 30:.2f} cores at 30 fps")

    sign = takes["milk"][:1] * 10 + takes["milk"] + takes["milk"][-1:] * 30
    empty = Frame(0, np.full_like(sign[0].color, 120), np.full_like(sign[0].depth, 2600))
    for title, frame in (("an empty room", empty), ("a still person", sign[0])):
        watched(title, home, written(home / "idle.mkv", resting(frame) + sign), library, then=first_command)

    for minutes in (1, 10):
        recognized(written(home / "long.mkv", (scene * 20)[: 1800 * minutes], depth=False), library)


if __name__ == "__main__":
    with private_home() as folder:
        main(folder)
