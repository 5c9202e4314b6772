import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestured import GesturedError
from gestured.daemon.control.requests import parse
from gestured.sensors.simulation.performer import Performer
from tests.harness import saved, taught
from tests.processes import commands


@pytest.fixture
def idle(start, tmp_path):
    taught("wave", library=tmp_path / "library.db")
    return start("--source", saved(Performer().rest(60), tmp_path / "cam.npz"), "--library", tmp_path / "library.db")


def test_a_bare_req_socket_teaches_a_motion_and_a_pose_that_are_then_heard(start, tmp_path):
    performer = Performer(5).rest(1).fidget(1).rest(0.8).perform("swipe").rest(2).perform("stop", hold_s=3.5)
    performer.vary().perform("swipe", 1.3).fidget(1).perform("stop", hold_s=1)
    daemon = start("--source", saved(performer, tmp_path / "cam.npz"))

    waiting = daemon.send({"op": "enroll", "name": "Go left"})
    daemon.expect("heartbeat/", state="enrolling")
    assert daemon.ask(op="list") == {"ok": True, "gestures": [], "problems": []}, "others are served meanwhile"
    assert daemon.ask(op="enroll", name="other")["error"]["code"] == "busy"
    reply = waiting.recv_json()
    assert {"name": "Go left", "kind": "motion", "examples": 1, "enabled": True}.items() <= reply["gesture"].items()
    assert reply["warnings"] == []

    job = daemon.ask(op="enroll", name="stop", wait=False)["job"]
    assert daemon.expect("enrollment/", job=job, state="done")["gesture"]["kind"] == "pose"
    assert commands(daemon.finish()) == ["Go left", "stop"], "a demonstration is no command"
    progress = [message["state"] for topic, message in daemon.heard if topic == "enrollment/"]
    assert progress == ["waiting", "recording", "done"] * 2


def test_enrolment_ends_holds_and_silences_all_but_priority_gestures(start, tmp_path):
    library = taught("cross", "wave", "stop", library=tmp_path / "library.db").library
    library.change("stop", {"priority": True})
    performer = Performer().rest(0.5).perform("cross", hold_s=1.2).rest(0.2).perform("wave", 1.5)
    daemon = start(
        "--source", saved(performer.perform("stop", hold_s=1).rest(1), tmp_path / "cam.npz"), "--library", library.path
    )
    daemon.expect("gesture/cross/", phase="begin")
    daemon.ask(op="enroll", name="new", wait=False)
    assert daemon.expect("gesture/cross/", phase="end")["reason"] == "enrolling"
    assert commands(daemon.finish()) == ["cross", "stop"]


def test_cancel_timeout_and_shutdown_each_answer_the_waiting_client(idle):
    assert idle.ask(op="cancel") == {"ok": True, "cancelled": False}
    waiting = idle.send({"op": "enroll", "name": "new"})
    idle.expect("enrollment/", state="waiting")
    assert idle.ask(op="cancel") == {"ok": True, "cancelled": True}
    assert waiting.recv_json()["error"]["code"] == "cancelled"

    assert (
        "neither a movement nor a distinct pose" in idle.ask(op="enroll", name="new", timeout_s=1)["error"]["message"]
    )
    assert len(idle.ask(op="list")["gestures"]) == 1

    idle.expect("enrollment/", state="failed")
    waiting = idle.send({"op": "enroll", "name": "new"})
    idle.expect("enrollment/", state="waiting")
    idle.process.terminate()
    assert waiting.recv_json()["error"]["code"] == "cancelled"


def test_the_library_is_managed_over_the_socket(idle):
    assert idle.ask(op="rename", name="wave", to="Hello")["gesture"]["name"] == "Hello"
    assert idle.ask(op="set", name="Hello", sensitivity=1.5)["gesture"]["sensitivity"] == 1.5
    document = idle.ask(op="export")["library"]
    assert idle.ask(op="remove", name="Hello") == {"ok": True}
    assert idle.ask(op="status")["gestures"] == 0
    assert idle.ask(op="import", library=document)["imported"] == ["Hello"]
    assert idle.ask(op="list")["gestures"][0]["sensitivity"] == 1.5


def test_bad_requests_get_an_error_and_change_nothing(idle, tmp_path):
    before = (tmp_path / "library.db").read_bytes()
    cases = {
        "bad_request": [
            *([frame] for frame in (b"", b"\xff\xfe", b"{", b"[]", b"null", b"[" * 100_000, b'{"op": "\xff"}')),
            [b'{"op": "import", "library": {"a": ' + b"[" * 100_000],
            [b'{"op": "list"}', b"more"],
            {},
            {"op": "dance"},
            {"op": "list", "verbose": True},
            {"op": "remove"},
            {"op": "remove", "name": 7},
            {"op": "enroll", "name": "a", "timeout_s": -1},
            {"op": "enroll", "name": "a", "kind": "dance"},
            {"op": "enroll", "name": "a", "from": "take.npz"},
            {"op": "set", "name": "wave"},
            {"op": "set", "name": "wave", "enabled": "no"},
            {"op": "set", "name": "wave", "sensitivity": 99},
        ],
        "bad_name": [
            *({"op": "enroll", "name": name} for name in ("", "a/b", "a\nb", "\x00", "\x9b", "x" * 65)),
            {"op": "rename", "name": "wave", "to": "a/b"},
        ],
        "not_found": [
            {"op": "remove", "name": "Wave"},
            {"op": "set", "name": "'; DROP TABLE gestures", "enabled": True},
        ],
        "exists": [{"op": "enroll", "name": "wave", "kind": "pose"}],
        "bad_export": [{"op": "import", "library": {"format": "other"}}],
        "bad_source": [{"op": "enroll", "name": "a", "track": "bm8gdHJhY2s="}],
    }
    for code, requests in cases.items():
        for request in requests:
            reply = idle.ask(request)
            assert (reply["ok"], reply["error"]["code"]) == (False, code), request
            assert reply["error"]["message"]
    assert (tmp_path / "library.db").read_bytes() == before
    assert idle.ask(op="status")["state"] == "ok"


values = st.recursive(st.none() | st.booleans() | st.floats() | st.text(), st.lists, max_leaves=4)
keys = st.sampled_from(["name", "to", "kind", "wait", "timeout_s", "enabled", "library", "track"])


@given(st.sampled_from(["enroll", "set", "rename", "import", "list"]), st.dictionaries(keys, values, max_size=3))
def test_any_request_is_either_understood_as_its_op_or_refused(op, fields):
    try:
        outcome = type(parse(json.dumps({"op": op, **fields}).encode())[0]).__name__.lower()
    except GesturedError as error:
        outcome = error.code
    assert outcome in (op, "bad_request")
