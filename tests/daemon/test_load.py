"""Whatever clients ask, heartbeats and renewals go on."""

import json
import os
import signal
import time

import pytest
import zmq

from gestured.client import ClientError, Control
from gestured.sensors.recordings.writer import write_recording
from gestured.sensors.simulation.performer import Performer
from gestured.sensors.simulation.rendering import rendered
from tests.harness import shown
from tests.loads import (
    add_copies,
    dictionary,
    edit,
    error_code,
    flood,
    heavy_requests,
    in_base64,
    memory_cap,
    steady_arguments,
    worst_delay_s,
)
from tests.processes import wait_for


@pytest.fixture
def steady(start, tmp_path):
    daemon = start(*steady_arguments(tmp_path))
    daemon.expect("gesture/stop/", phase="hold")
    return daemon


def test_no_request_delays_a_renewal(steady):
    for name, (request, code) in heavy_requests(gestures=300).items():
        since = time.monotonic()
        assert error_code(steady, request) == code, name
        assert worst_delay_s(steady, since) < 0.1, name


def test_no_edit_of_a_very_large_library_delays_a_renewal(start, tmp_path):
    arguments = steady_arguments(tmp_path)
    add_copies(tmp_path / "library.db", 8000)
    daemon = start(*arguments)
    daemon.expect("gesture/stop/", phase="hold")
    since = time.monotonic()
    edit(daemon, rounds=3)
    assert worst_delay_s(daemon, since) < 0.1


def test_under_a_memory_cap_a_flood_of_large_requests_is_refused_and_events_go_on(steady):
    since, children = time.monotonic(), steady.children()
    with memory_cap(steady, megabytes=1500):
        outcomes = flood(steady, clients=64, megabytes=250)
        assert worst_delay_s(steady, since) < 0.3, "the lease of a hold"
    assert {outcome for outcome, _ in outcomes} - {"busy"} == {"bad_export", "disconnected"}, "what fits is served"
    assert sum(seconds < 3 for outcome, seconds in outcomes if outcome == "disconnected") >= 60
    assert steady.children() == children
    assert steady.ask(op="enroll", name="wave", track=in_base64(shown("wave").track()))["ok"]


def test_the_client_learns_at_once_that_a_request_is_too_large(steady):
    assert error_code(steady, b" " * (257 << 20)) == "bad_request"
    started = time.monotonic()
    with pytest.raises(ClientError, match="no room for a large request"):
        Control(steady.control, timeout_s=60).request("import", library="x" * (513 << 20))
    assert time.monotonic() - started < 30
    assert steady.ask(op="status")["state"] == "ok"


def test_a_message_of_endless_parts_and_a_client_that_never_reads_cost_nobody_else(steady):
    assert steady.ask(op="import", library=dictionary(30))["ok"]
    since, part = time.monotonic(), zmq.Frame(bytes(100 << 20))
    with zmq.Context() as context, context.socket(zmq.DEALER) as parts, context.socket(zmq.DEALER) as deaf:
        parts.linger = deaf.linger = 0
        deaf.rcvhwm = 1
        for sock in (parts, deaf):
            sock.connect(steady.control)
        parts.send_multipart([part] * 100, copy=False)
        for request in [{"op": "export"}] * 50 + [{"op": "status"}] * 8000:
            deaf.send(json.dumps(request).encode())
        wait_for(lambda: _answers(steady), 30)
    assert worst_delay_s(steady, since) < 0.3


def test_many_viewers_at_once_delay_no_renewal(start, tmp_path):
    _, _, *library = steady_arguments(tmp_path, seconds=1)
    write_recording(tmp_path / "cam.mkv", rendered(Performer().rest(0.3).perform("stop", 2, hold_s=8).track(15)))
    daemon = start("--source", tmp_path / "cam.mkv", *library)
    daemon.expect("gesture/stop/", phase="hold")
    since = time.monotonic()
    for _ in range(3):
        viewers = [daemon.send({"op": "view", "depth": at % 2 == 0}) for at in range(64)]
        assert all(viewer.recv_json()["jpeg"] for viewer in viewers)
    assert worst_delay_s(daemon, since) < 0.2


def _answers(daemon):
    with daemon.send({"op": "list"}) as sock:
        return sock.poll(5000) and sock.recv_json()["ok"]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_hold_outlasts_every_process_that_only_serves_requests(steady, number):
    search = {"op": "search", "track": in_base64(shown("stop").track())}
    assert steady.ask(search)["matches"][0]["gesture"] == "stop"
    since, children = time.monotonic(), steady.children()
    # The other two may be silent for long, as their jobs are long.
    victims = ["control", "launcher", *(["library", "analysis"] if number == signal.SIGKILL else [])]
    for role in victims:
        os.kill(children[role], number)
    wait_for(lambda: all(steady.children().get(role, children[role]) != children[role] for role in victims), 20)
    assert steady.ask(search)["matches"][0]["gesture"] == "stop"
    assert worst_delay_s(steady, since) < 0.3
    assert all(f"the {role} process {'died' if number == signal.SIGKILL else 'hung'}" in steady.log for role in victims)
    wait_for(lambda: steady.ask(op="status")["problems"] == [])
