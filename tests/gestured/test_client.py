"""These also run on Python 3.10, with the client alone: see .ci/client."""

import ast
import asyncio
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestured import client
from gestured.client import AsyncControl, AsyncSubscriber, ClientError, Control, Notice, Receiver, Subscriber
from tests.processes import PYTHON, gestured


def phases_of(events):
    return [f"{event.phase}: {event.reason}" if event.reason else event.phase for event in events]


class Wire:
    """A receiver, and a daemon whose clock is `behind` ours."""

    def __init__(self, behind=0):
        self.notices, self.behind, self.seq = [], behind, 0
        self.our_step = self.their_step = 0  # by how much each wall clock has been set
        self.receiver = Receiver(self.notices.append, same_clock=not behind)

    def at(self, now, *phases, age=0, run="a"):
        messages = []
        for phase in phases:
            self.seq += phase != "beat"
            fields = {"state": "ok"} if phase == "beat" else {"gesture": "stop", "phase": phase, "reason": None}
            messages.append({"run": run, "seq": self.seq, **self.stamp(now - age), "age_ms": 0, **fields})
        return phases_of(self.receiver.take(messages, now, now + self.our_step))

    def suspend(self, seconds):
        """The daemon's machine: its monotonic clock has stood still, and its wall clock has not."""
        self.behind, self.their_step = self.behind + seconds, self.their_step + seconds

    def stamp(self, t):
        return {"time": t - self.behind + self.their_step, "monotonic": t - self.behind + 5000}


def test_a_hold_is_a_lease():
    wire = Wire()
    assert wire.at(0, "hold") == [], "its begin was missed"
    assert wire.at(1, "begin") + wire.at(1.3, "hold") + wire.at(1.69) == ["begin", "hold"]
    assert wire.at(1.71) == ["end: fault"]
    assert wire.at(1.8, "hold", "end") == []


def test_a_lost_end_and_a_restart_end_the_hold_and_are_reported():
    wire = Wire()
    wire.at(0, "beat", "begin")
    wire.seq += 1
    assert wire.at(0.2, "begin") == ["end: fault", "begin"]
    assert wire.at(0.3, "beat", run="b") == ["end: fault"]
    wire.at(0.9)
    assert wire.notices == [Notice("heard"), Notice("lost", "stop", 1), Notice("restarted"), Notice("silent")]


@pytest.mark.parametrize("behind", [0, 3600, -3600])
def test_stale_events_are_dropped_whatever_the_daemons_clock_says(behind):
    wire = Wire(behind)
    assert wire.at(0, "beat", "trigger") == ["trigger"]
    assert wire.at(5, "beat", "trigger", "begin", age=2) == []
    assert wire.receiver.state == "silent"
    assert wire.notices.count(Notice("stale", "stop", 1)) == 2
    wire.suspend(100)
    for beat in range(25):
        wire.at(6 + beat / 10, "beat")
    assert wire.at(8.5, "trigger") == ["trigger"]


def polled(wire, start, seconds, every_s, phase):
    """What a program hears that polls so often, while a heartbeat and an event are sent ten times a second."""
    heard, ticks = [], round(10 * every_s)
    for first in range(0, round(10 * seconds), ticks):
        messages = []
        for tick in range(first + 1, first + ticks + 1):
            wire.seq += 1
            common = {"run": "a", "seq": wire.seq, **wire.stamp(start + tick / 10)}
            messages += [
                {**common, "state": "ok"},
                {**common, "gesture": "stop", "phase": phase, "reason": None, "age_ms": 0},
            ]
        now = start + (first + ticks) / 10 + 0.03
        heard += phases_of(wire.receiver.take(messages, now, now + wire.our_step))
    return heard


steps = st.sampled_from([0, 2, -2, 1e9, -1e9])


@given(st.sampled_from([0, 77]), steps, steps, st.sampled_from([0.1, 0.3]))
def test_setting_either_clock_loses_no_event_and_lets_no_old_one_in(behind, ours, theirs, every_s):
    wire = Wire(behind)
    assert wire.at(0, "beat", "begin") == ["begin"]
    wire.our_step, wire.their_step = ours, theirs
    assert polled(wire, 0, 3, every_s, "hold") == ["hold"] * 30
    assert wire.at(3.1, "beat", "trigger", age=1) == ["end: fault"]


def test_clocks_that_drift_or_jump_are_followed_however_often_one_polls():
    wire = Wire(77)
    for minute in range(60):
        wire.behind += 0.03  # 500 parts in a million
        assert polled(wire, 60 * minute, 0.3, 0.3, "trigger") == ["trigger"] * 3
    wire.suspend(2)
    assert len(polled(wire, 3600, 6, 0.3, "trigger")) >= 45
    assert wire.receiver.state == "ok"


def test_a_link_that_falls_behind_gives_no_late_commands():
    wire, heard = Wire(77), []
    for tick in range(600):
        late_s = min(tick / 200, 2)
        heard += [late_s for _ in wire.at(tick / 10, "beat", "trigger", age=late_s)]
    assert 0.65 < max(heard) < 0.75


@pytest.mark.parametrize("step", [2, -2])
def test_a_step_of_the_clock_of_a_daemon_that_sends_only_unix_time_is_followed(step):
    wire = Wire()
    wire.stamp = lambda t: {"time": t + wire.their_step}
    assert len(polled(wire, 0, 3, 0.3, "trigger")) == 30
    wire.our_step = wire.their_step = step
    polled(wire, 3, 1.8, 0.3, "trigger")
    assert len(polled(wire, 4.8, 3, 0.3, "trigger")) == 30


def test_a_backlog_is_stale_to_its_end():
    wire = Wire(77)
    wire.at(0, "beat")
    for part in range(100):  # two minutes of messages, which take two seconds to come
        assert wire.at(120 + part / 50, "beat", "trigger", age=120 + part / 50 - 1.2 * part) == []


def test_a_program_may_stop_polling_for_any_time(home):
    """In a process of its own, which libzmq would abort. The publisher sends minutes of heartbeats at once."""
    script = """import json, sys, time, zmq
from gestured.client import Subscriber
publisher = zmq.Context().socket(zmq.PUB)
publisher.linger = 0
port = publisher.bind_to_random_port("tcp://127.0.0.1")
def send(topic, **fields):
    stamp = {"run": "a", "seq": 1, "time": time.time(), "monotonic": time.monotonic(), "state": "ok", "age_ms": 0}
    publisher.send_multipart([topic, json.dumps({**stamp, **fields}).encode()])
def until_heard():
    while send(b"heartbeat/") or subscriber.poll(0.05) or subscriber.state != "ok":
        pass
with Subscriber(f"tcp://127.0.0.1:{port}") as subscriber:
    until_heard()
    for _ in range(3000):
        send(b"gesture/old/", gesture="old", phase="trigger")
        time.sleep(0.0001)
    time.sleep(9)
    print(subscriber.poll(0.5))
    until_heard()
    send(b"gesture/new/", gesture="new", phase="trigger")
    print(subscriber.poll(5).gesture)"""
    environment = {**os.environ, "PYTHONPATH": str(Path(client.__file__).parents[1])}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment, timeout=60)
    assert (done.stdout.split(), done.returncode) == (["None", "new"], 0), done.stderr


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["begin", "hold", "end", "beat"]), st.floats(0, 1), st.floats(0, 1), st.sampled_from("aab")
        )
    )
)
def test_every_begin_has_one_end_whatever_comes(script):
    wire, now, heard = Wire(), 0, []
    for phase, pause, age, run in script:
        heard += wire.at(now := now + pause, phase, age=age, run=run)
    assert re.fullmatch("(bh*e)*", "".join(phase[0] for phase in heard + wire.at(now + 0.41)))


@pytest.fixture
def performing(start, tmp_path):
    """Starts a daemon that knows one gesture, and sees it performed. The daemon's own Python makes the recordings."""
    script = """import pathlib, sys
from gestured.sensors.simulation.performer import Performer
take = Performer().rest(1).perform(sys.argv[1]).rest(1.2)
camera = Performer().rest(1.5).perform(sys.argv[1], hold_s=30).rest(9)
pathlib.Path("take.npz").write_bytes(take.track().to_bytes())
pathlib.Path("cam.npz").write_bytes(camera.track().to_bytes())"""

    def started(gesture):
        subprocess.run([PYTHON, "-c", script, gesture], cwd=tmp_path, check=True)
        gestured("enroll", gesture, "--from", tmp_path / "take.npz", "--library", tmp_path / "library.db")
        return start("--source", tmp_path / "cam.npz", "--library", tmp_path / "library.db")

    return started


def test_the_asyncio_client(performing, home):
    daemon = performing("wave")

    async def use():
        async with AsyncSubscriber(daemon.events) as subscriber:
            await subscriber.wait_ready()
            assert (await AsyncControl(daemon.control).request("status"))["gestures"] == 1
            with pytest.raises(ClientError, match="no answer"):
                await AsyncControl(f"ipc://{home}/nobody", 0.05).request("list")
            return await subscriber.poll(10), await subscriber.poll(0.1)

    event, nothing = asyncio.run(use())
    assert (event.gesture, nothing) == ("wave", None)


def test_a_subscriber_ends_its_hold_when_the_daemon_dies(performing):
    daemon = performing("stop")
    with Subscriber(daemon.events, ["stop"]) as subscriber, Subscriber(daemon.events, ["st"]) as other:
        subscriber.wait_ready()
        assert subscriber.poll(10).phase == "begin"
        assert other.poll(0.1) is None
        daemon.process.kill()
        killed = time.monotonic()
        assert next(event for event in subscriber if event.phase == "end").reason == "fault"
        assert time.monotonic() - killed < 0.7
        assert subscriber.held == set()
        assert subscriber.poll(0.6) is None
        assert subscriber.state == "silent"


def test_requests_time_out_again_and_again(home):
    control = Control(f"ipc://{home}/nobody", timeout_s=0.05)
    for _ in range(2):
        with pytest.raises(ClientError, match="no answer"):
            control.status()


def test_the_file_needs_only_pyzmq():
    nodes = list(ast.walk(ast.parse(Path(client.__file__).read_text())))
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module.split(".")[0] for node in nodes if isinstance(node, ast.ImportFrom)}
    assert imported - sys.stdlib_module_names == {"zmq"}
