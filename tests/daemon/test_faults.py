import logging
import os
import resource
import signal
import time
from pathlib import Path

import pytest
import zmq

from gestured import GesturedError
from gestured.daemon.journal import Journal
from gestured.models.library.settings import LIMITS
from gestured.models.library.sqlite_file import StoredLibrary
from tests.faults import FAULTS, fault_round, holding_arguments, killed_while_enrolling, malformed_requests
from tests.harness import clip, shown, taught
from tests.loads import in_base64


@pytest.fixture
def holding(start, tmp_path):
    return start(*holding_arguments(tmp_path))


def test_each_process_killed_or_frozen_in_turn(holding):
    shared_memory = set(Path("/dev/shm").iterdir())
    for role, number in FAULTS:
        ended_s, _ = fault_round(holding, role, number)
        assert ended_s < 0.7, (role, number)
    holding.drain()
    assert all(event["age_ms"] <= 520 for event in holding.gestures if event["phase"] != "end")
    assert "the worker process hung" in holding.log
    assert "the sensor process hung" in holding.log
    assert set(Path("/dev/shm").iterdir()) <= shared_memory


def test_a_worker_that_pauses_sends_nothing_stale_and_counts_what_it_dropped(holding):
    holding.expect("gesture/stop/", phase="hold")
    os.kill(worker := holding.children()["worker"], signal.SIGSTOP)
    assert holding.expect("gesture/stop/", phase="end")["reason"] == "fault"
    os.kill(worker, signal.SIGCONT)
    holding.expect("gesture/stop/", phase="begin")
    assert holding.ask(op="status")["sensors"]["held"]["dropped"] > 5


def test_acknowledged_gestures_survive_sigkill(home):
    acknowledged, stored = killed_while_enrolling(home, rounds=3)
    assert set() < acknowledged <= stored


def test_a_full_disk_loses_nothing_and_stops_nothing(holding, tmp_path):
    size = (tmp_path / "library.db").stat().st_size
    resource.prlimit(holding.children()["library"], resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    request = {"op": "enroll", "name": "new", "track": in_base64(shown("wave").track())}
    assert holding.ask(request)["error"]["code"] == "library"
    assert list(StoredLibrary(tmp_path / "library.db").gestures) == ["stop"]
    holding.drain()
    holding.expect("gesture/stop/", phase="begin")
    resource.prlimit(holding.children()["library"], resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert holding.ask(request)["ok"]


def test_bad_clients_do_not_disturb_recognition(holding):
    with zmq.Context() as context, context.socket(zmq.SUB) as deaf:
        deaf.rcvhwm = 1
        deaf.subscribe("")
        deaf.connect(holding.events)
        vanishing = holding.send({"op": "enroll", "name": "new", "kind": "motion", "timeout_s": 0.5})
        holding.expect("enrollment/", state="waiting")
        vanishing.close()
        holding.expect("heartbeat/", state="ok", timeout_s=40)
        holding.heard.clear()
        assert set(malformed_requests(holding, 2000)) <= {"bad_request", "bad_name", "not_found"}
        holding.expect("gesture/stop/", phase="end", reason="released")
    assert {message["state"] for topic, message in holding.heard if topic == "heartbeat/"} == {"ok"}


def test_a_full_library_refuses_more_and_can_be_made_smaller(monkeypatch):
    recognizer = taught("wave", "swipe")
    monkeypatch.setitem(LIMITS, "gestures", 1)
    with pytest.raises(GesturedError, match="not hold more than 1 gestures"):
        recognizer.enroll("clap", clip(shown("clap")))
    recognizer.library.rename("wave", "hello")
    recognizer.library.remove("swipe")
    assert list(recognizer.library.gestures) == ["hello"]


def test_a_flood_of_messages_is_cut_short_and_counted(capsys, monkeypatch):
    monkeypatch.setenv("JOURNAL_STREAM", "1:2")
    journal, record = Journal(), logging.LogRecord("", logging.WARNING, "", 0, "two\nlines", (), None)
    for _ in range(1000):
        journal.handle(record)
    later = time.monotonic() + 6
    monkeypatch.setattr(time, "monotonic", lambda: later)
    journal.handle(record)
    lines = capsys.readouterr().err.splitlines()
    assert (len(lines), lines[0], lines[-1]) == (122, "<4>two", "<4>lines (940 earlier messages were left out)")
