"""Requests and clients that are hard on a daemon, and what a robot hears meanwhile. For tests and benchmarks."""

import base64
import io
import json
import os
import resource
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import zmq

from gestured.models.library.exports import exported
from gestured.models.library.gestures import Example, Gesture
from gestured.models.library.settings import Settings
from gestured.models.library.sqlite_file import StoredLibrary
from gestured.sensors.simulation.performer import Performer
from tests.harness import saved, shown, taught
from tests.processes import wait_for

RENEWAL_S = 0.1


def steady_arguments(folder, seconds=120):
    """For a daemon whose performer holds 'stop' without a break."""
    taught("stop", library=folder / "library.db")
    track = saved(Performer().rest(0.3).perform("stop", speed=2, hold_s=seconds), folder / "steady.npz")
    return "--source", track, "--library", folder / "library.db"


def in_base64(track):
    return base64.b64encode(track.to_bytes()).decode()


def dictionary(count):
    """An export of so many different motions."""
    takes = (Performer(seed).rest(0.5).improvise(seed).rest(0.5).track(15, 0.002, hands=True) for seed in range(count))
    return exported(Gesture(f"sign {at}", Settings("motion"), (Example(take),)) for at, take in enumerate(takes))


def add_copies(library, count):
    """So many gestures with one example between them: quick to load, and as much work to match as different ones."""
    examples = (Example(Performer().rest(0.5).improvise(0).rest(0.5).track(15, 0.002)),)
    StoredLibrary(library).merge([Gesture(f"copy {at}", Settings("motion"), examples) for at in range(count)], "refuse")


def edit(daemon, rounds):
    """After each of these requests, a worker rebuilds its matchers for the whole library."""
    enroll = {"op": "enroll", "name": "wave", "track": in_base64(shown("wave").track())}
    for request in [enroll, {"op": "remove", "name": "wave"}] * rounds:
        assert error_code(daemon, json.dumps(request).encode()) is None


def heavy_requests(gestures):
    """By name: each request's bytes, and the error code that it must get, or None."""
    np.savez_compressed(
        dense := io.BytesIO(), t=np.linspace(0, 10, 10**6), body=np.ones((10**6, 1, 3)), joints=["head"]
    )
    empty = b'{"op": "import", "library": {"format": "gestured", "version": 1, "gestures": [%b{}]}}' % (b"{}," * 10**7)
    long_take = Performer().rest(50).perform("swipe").rest(50).track(240, 0.001, hands=True)
    take = in_base64(shown("wave").track(hands=True))
    requests = {
        "a track of a million frames": (
            {"op": "enroll", "name": "dense", "track": base64.b64encode(dense.getvalue()).decode()},
            "bad_source",
        ),
        "a mode of a million names": ({"op": "mode", "gestures": ["stop"] * 10**6}, "bad_request"),
        "a take of 100 s at 240 fps": ({"op": "enroll", "name": "long", "track": in_base64(long_take)}, None),
        f"an import of {gestures:,} gestures": ({"op": "import", "library": dictionary(gestures)}, None),
        "the first search": ({"op": "search", "track": take, "top": gestures}, None),
        "an export": ({"op": "export"}, None),
        "a list": ({"op": "list"}, None),
        "an enrolment": ({"op": "enroll", "name": "wave", "track": take}, None),
        "a change of kind": ({"op": "set", "name": "wave", "kind": "pose"}, "bad_request"),
    }
    encoded = {name: (json.dumps(request).encode(), code) for name, (request, code) in requests.items()}
    return {"an import of ten million empty gestures": (empty, "bad_export"), **encoded}


def error_code(daemon, request):
    """Listens meanwhile, or the subscriber's queue might overflow."""
    with daemon.send([request]) as sock:
        while not sock.poll(50):
            daemon.drain()
            assert daemon.process.poll() is None, daemon.log
        reply = sock.recv()
    return None if reply.startswith(b'{"ok":true') else json.loads(reply)["error"]["code"]


def worst_delay_s(daemon, since):
    """Of a heartbeat, or a renewal of 'stop'. By the times of sending, so that a busy listener does not matter."""
    daemon.drain()
    daemon.expect("heartbeat/")
    daemon.expect("gesture/stop/", phase="hold", timeout_s=2)
    gaps = []
    for wanted in ("heartbeat/", "gesture/stop/"):
        sent = np.array([m["monotonic"] + m.get("age_ms", 0) / 1000 for topic, m in daemon.heard if topic == wanted])
        gaps += np.diff(sent)[sent[1:] > since].tolist()
    assert not [event for event in daemon.gestures if event["phase"] == "end" and event["monotonic"] > since]
    return max(gaps) - RENEWAL_S


def flood(daemon, clients, megabytes):
    """All send a large import at once. Returns what became of each, and after how many seconds."""
    message = zmq.Frame(b'{"op": "import", "library": "%b"}' % (b"x" * (megabytes << 20)))
    outcomes, started = {}, time.monotonic()
    with zmq.Context() as context, ExitStack() as sockets:
        context.linger, ends = 0, {}
        for _ in range(clients):
            sock = sockets.enter_context(context.socket(zmq.REQ))
            ends[sock] = sockets.enter_context(sock.get_monitor_socket(zmq.EVENT_DISCONNECTED))
            sockets.callback(sock.disable_monitor)
            sock.connect(daemon.control)
            sock.send(message, copy=False)

        def all_know():
            daemon.drain()
            for sock in ends.keys() - outcomes.keys():
                if sock.poll(0):
                    outcomes[sock] = sock.recv_json()["error"]["code"], time.monotonic() - started
                elif ends[sock].poll(0):
                    outcomes[sock] = "disconnected", time.monotonic() - started
            return len(outcomes) == clients

        wait_for(all_know, 60)
        return list(outcomes.values())


@contextmanager
def memory_cap(daemon, megabytes):
    """On all its processes together, where we may make a control group. Elsewhere on each one's address space."""
    processes = daemon.process.pid, *daemon.children().values()
    if not (group := _memory_group()):
        for id_ in processes:
            own = int(Path(f"/proc/{id_}/statm").read_text().split()[0]) * os.sysconf("SC_PAGESIZE")
            resource.prlimit(id_, resource.RLIMIT_AS, (own + (megabytes << 20),) * 2)
        yield
        return
    try:
        next(group.glob("memory.limit_in_bytes"), group / "memory.max").write_text(str(megabytes << 20))
        for id_ in processes:
            (group / "cgroup.procs").write_text(str(id_))
        yield
    finally:
        for id_ in (group / "cgroup.procs").read_text().split():
            with suppress(ProcessLookupError):
                (group.parent / "cgroup.procs").write_text(id_)
        group.rmdir()


def _memory_group():
    own = dict(line.split(":")[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    mount, path = ("/sys/fs/cgroup/memory", own["memory"]) if "memory" in own else ("/sys/fs/cgroup", own[""])
    group = Path(mount + path) / f"gestured-test-{os.getpid()}"
    with suppress(OSError):
        group.mkdir()
        if any((group / name).exists() for name in ("memory.limit_in_bytes", "memory.max")):
            return group
        group.rmdir()
    return None
