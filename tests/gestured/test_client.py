"""These also run on Python 3.10, with the client alone: see .ci/client."""

import ast
import asyncio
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
        self.receiver = Receiver(self.notices.append, same_clock=not behind)

    def at(self, now, *phases, age=0, run="a"):
        messages = []
        for phase in phases:
            self.seq += phase != "beat"
            fields = {"state": "ok"} if phase == "beat" else {"gesture": "stop", "phase": phase, "reason": None}
            messages.append({"run": run, "seq": self.seq, "time": now - self.behind - age, "age_ms": 0, **fields})
        return phases_of(self.receiver.take(messages, now, now))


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
    wire.behind += 100  # its clock is set back
    for beat in range(25):
        wire.at(6 + beat / 10, "beat")
    assert wire.at(8.5, "trigger") == ["trigger"]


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
from gestured.sensors.performer import Performer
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
