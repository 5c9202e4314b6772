"""The tests' trials at full length, and a soak: `python -m benchmarks.faults [WORD…]` picks by name."""

import io
import os
import signal
import sys
import time
from collections import Counter
from contextlib import contextmanager, redirect_stdout
from itertools import product

import numpy as np

from benchmarks.setting import private_home, usage
from gestured.sensors.recordings.writer import write_recording
from gestured.sensors.simulation.rendering import rendered
from tests.faults import FAULTS, fault_round, holding_arguments, killed_while_enrolling, malformed_requests
from tests.harness import filmed, flip_a_byte, shown
from tests.loads import (
    add_copies,
    edit,
    error_code,
    flood,
    heavy_requests,
    in_base64,
    memory_cap,
    steady_arguments,
    worst_delay_s,
)
from tests.processes import Daemon, wait_for
from tests.random_use import RandomUse


def faults(home, rounds=10):
    with Daemon(home, *holding_arguments(home)) as daemon:
        times = np.array([[fault_round(daemon, *fault) for fault in FAULTS] for _ in range(rounds)])
    for (role, number), (ended_s, back_s) in zip(FAULTS, times.max(axis=0), strict=True):
        print(
            f"{rounds} × {number.name} to the {role}: holds ended within {ended_s:.2f} s, began within {back_s:.1f} s"
        )


def camera(home, rounds=10):
    """With pictures, so that a new worker needs the networks too."""
    write_recording(home / "camera.mkv", rendered(shown("wave").track(15)))
    with Daemon(home, "--source", home / "camera.mkv", "--loop") as daemon:
        for number in (signal.SIGKILL, signal.SIGSTOP):
            seconds = []
            for _ in range(rounds):
                time.sleep(1.5)
                daemon.drain()
                os.kill(daemon.children()["worker"], number)
                struck = time.monotonic()
                daemon.expect("heartbeat/", state="degraded")
                seconds.append(daemon.expect("heartbeat/", state="ok")["monotonic"] - struck)
            print(f"{rounds} × {number.name} to a video's worker: ok again within {max(seconds):.1f} s")


def loads(home):
    """Nothing here may end a hold."""
    library, heavy = home / "library.db", heavy_requests(gestures=2000)
    with Daemon(home, *steady_arguments(home, seconds=900)) as daemon:

        @contextmanager
        def trial(name):
            started = time.monotonic()
            yield
            seconds = time.monotonic() - started
            print(
                f"{name}: {seconds:.1f} s, renewals late by {worst_delay_s(daemon, started):.3f} s at most", flush=True
            )

        daemon.expect("gesture/stop/", phase="hold")
        with memory_cap(daemon, megabytes=1500), trial("64 requests of 250 MiB, in 1,500 MB"):
            outcomes = flood(daemon, clients=64, megabytes=250)
            for outcome, count in Counter(outcome for outcome, _ in outcomes).items():
                print(f"{count} {outcome} within {max(s for each, s in outcomes if each == outcome):.2f} s")
        for name, (request, code) in heavy.items():
            with trial(name):
                assert error_code(daemon, request) == code
        for name, harm in {"deleted": os.unlink, "damaged": lambda path: flip_a_byte(path, "stop")}.items():
            with trial(f"the library {name}, and repaired"):
                harm(library)
                daemon.expect_problem("has lost")
                assert error_code(daemon, b'{"op": "repair"}') is None
        for role, number in product(("control", "library", "launcher"), (signal.SIGKILL, signal.SIGSTOP)):
            with trial(f"{number.name} to the {role} process, until it is replaced and a request is answered"):
                os.kill(victim := daemon.children()[role], number)
                wait_for(lambda: daemon.children().get(role, victim) != victim, 30)  # noqa: B023
                assert error_code(daemon, b'{"op": "list"}') is None
            time.sleep(3)


def edits(home, gestures=8000):
    arguments = steady_arguments(home)
    add_copies(home / "library.db", gestures)
    with Daemon(home, *arguments) as daemon:
        daemon.expect("gesture/stop/", phase="hold")
        started = time.monotonic()
        edit(daemon, rounds=10)
        print(f"20 edits beside {gestures:,} gestures: renewals late by {worst_delay_s(daemon, started):.3f} s at most")


def random_use(home, seeds=10, steps=200):
    holds = 0
    for seed in range(100, 100 + seeds):
        (folder := home / str(seed)).mkdir()
        with redirect_stdout(io.StringIO()):
            holds += RandomUse.run(folder, seed, steps).holds
    print(f"{seeds * steps} random actions: all {holds} holds ended, and every export had what was acknowledged")


def kills(home):
    acknowledged, stored = killed_while_enrolling(home, 100)
    print(f"100 kills while enrolling: {len(acknowledged - stored)} of {len(acknowledged)} acknowledged gestures lost")


def requests(home):
    with Daemon(home, *holding_arguments(home)) as daemon:
        started, count = time.monotonic(), len(malformed_requests(daemon, 10_000))
        seconds, dropped = time.monotonic() - started, daemon.ask(op="status")["sensors"]["held"]["dropped"]
        daemon.drain()
        states = {message["state"] for topic, message in daemon.heard[-int(10 * seconds) :] if topic == "heartbeat/"}
    print(f"{count} malformed requests answered in {seconds:.1f} s: {dropped} frames dropped, states {states}")


def soak(home, minutes=20):
    take = in_base64(filmed(shown("swipe"), keep_people=True))
    with Daemon(home, *holding_arguments(home)) as daemon:
        for minute in range(1, minutes + 1):
            for _ in range(15):
                assert daemon.ask(op="enroll", name="new", track=take)["ok"]
                time.sleep(3.5)
                assert daemon.ask(op="remove", name="new")["ok"]
            if minute in (2, minutes // 2, minutes):
                _, megabytes, descriptors = usage(daemon)
                print(f"soak, minute {minute}: {megabytes:.0f} MB, {descriptors} descriptors", flush=True)


if __name__ == "__main__":
    for trial in (faults, camera, loads, edits, random_use, kills, requests, soak):
        if trial.__name__ in sys.argv or not sys.argv[1:]:
            with private_home() as folder:
                trial(folder)
