"""Trials of the real daemon under faults. The tests run a few rounds of each, and the benchmarks many."""

import json
import os
import random
import signal
import threading
import time
from pathlib import Path

import zmq

from gestured.client import Subscriber
from gestured.models.library.sqlite_file import StoredLibrary
from gestured.sensors.simulation.performer import Performer
from tests.harness import saved, shown, taught
from tests.loads import in_base64
from tests.processes import Daemon, wait_for

ROLES = {"sensor", "worker", "launcher", "control", "library"}
# Those that end a hold. SIGHUP is a reload.
FAULTS = [
    *((role, number) for role in ("worker", "sensor", "supervisor") for number in (signal.SIGKILL, signal.SIGSTOP)),
    ("supervisor", signal.SIGHUP),
]


def holding_arguments(folder):
    """For a daemon whose performer holds 'stop' again and again."""
    taught("stop", library=folder / "library.db")
    track = saved(Performer().rest(0.1).perform("stop", speed=2, hold_s=1.3), folder / "held.npz")
    return "--source", track, "--library", folder / "library.db", "--loop"


def is_gone(id_):
    try:
        return Path(f"/proc/{id_}/stat").read_text().split()[2] == "Z"
    except OSError:
        return True


def fault_round(daemon, role, number):
    """Seconds until a client's hold has ended, and until it hears the next `begin`. We stand in for systemd."""
    with Subscriber(daemon.events) as client:

        def until(phase):
            while (event := client.poll(30)).phase != phase:
                pass
            return event

        until("begin")
        until("hold")
        children = daemon.children()
        victim = children.get(role, daemon.process.pid)
        os.kill(victim, number)
        struck = time.monotonic()
        assert until("end").reason == ("shutdown" if number == signal.SIGHUP else "fault")
        ended_s = time.monotonic() - struck
        if role == "supervisor" and number == signal.SIGSTOP:
            time.sleep(1)
            os.kill(victim, signal.SIGCONT)
        elif role == "supervisor" and number == signal.SIGKILL:
            daemon.restart()
            wait_for(lambda: all(map(is_gone, children.values())))
        assert until("begin").start > time.time() - (time.monotonic() - struck), "only a pose that is made anew"
        assert role == "supervisor" or is_gone(victim)
        assert set(daemon.children()) >= ROLES
        return ended_s, time.monotonic() - struck


def killed_while_enrolling(home, rounds):
    """The gestures that were acknowledged, and those that the library then has."""
    arguments = "--source", saved(Performer().rest(60), home / "idle.npz"), "--library", home / "killed.db"
    take, acknowledged = in_base64(shown("swipe").track()), set()
    with Daemon(home, *arguments) as daemon:
        for round_ in range(rounds):
            threading.Timer(random.Random(round_).uniform(0.1, 0.4), daemon.process.kill).start()
            while daemon.process.poll() is None:
                name = f"{round_}.{len(acknowledged)}"
                with daemon.send({"op": "enroll", "name": name, "track": take}) as sock:
                    if sock.poll(600) and sock.recv_json()["ok"]:
                        acknowledged.add(name)
            assert acknowledged <= set(StoredLibrary(home / "killed.db").gestures)
            daemon.restart()
            daemon.drain()
            daemon.expect("heartbeat/", state="ok", timeout_s=90)
    return acknowledged, set(StoredLibrary(home / "killed.db").gestures)


def malformed_requests(daemon, count):
    """The error codes of the replies to requests that were damaged at random."""
    dice, codes = random.Random(0), []
    whole = json.dumps({"op": "set", "name": "nothing", "enabled": False}).encode()
    with zmq.Context() as context, context.socket(zmq.REQ) as sock:
        sock.rcvtimeo = 10_000
        sock.connect(daemon.control)
        for _ in range(count):
            at = dice.randrange(len(whole))
            sock.send(whole[:at] + dice.randbytes(dice.randrange(4)) + whole[at + dice.randrange(1, 9) :])
            codes.append(sock.recv_json()["error"]["code"])
    return codes
