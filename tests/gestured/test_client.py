import ast
import sys
import time
from pathlib import Path

import pytest

from gestured import client
from gestured.client import ClientError, Control, Event, Holds, Subscriber
from gestured.sensors.performer import Performer
from tests.harness import saved, taught


def phases(events):
    return [(event.phase, event.reason) for event in events]


def event(phase):
    return Event(gesture="stop", phase=phase, reason=None)


def test_a_hold_is_a_lease():
    holds = Holds()
    assert holds.admit(event("hold"), 0) == [], "its begin was missed"
    assert phases(holds.admit(event("begin"), 1) + holds.admit(event("hold"), 1.3)) == [("begin", None), ("hold", None)]
    assert holds.expire(1.69) == []
    assert phases(holds.expire(1.71)) == [("end", "fault")]
    assert holds.admit(event("hold"), 1.8) + holds.admit(event("end"), 1.9) == []


def test_a_begin_after_a_lost_end_ends_the_earlier_hold():
    holds = Holds()
    holds.admit(event("begin"), 0)
    assert phases(holds.admit(event("begin"), 0.2)) == [("end", "fault"), ("begin", None)]
    assert holds.names == {"stop"}


def test_a_subscriber_ends_its_hold_when_the_daemon_dies(start, tmp_path):
    taught("stop", library=tmp_path / "library.db")
    track = saved(Performer().rest(1).perform("stop", hold_s=30), tmp_path / "cam.npz")
    daemon = start("--source", track, "--library", tmp_path / "library.db")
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
