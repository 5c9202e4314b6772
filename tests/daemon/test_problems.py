"""Nothing that keeps a gesture from being heard goes unreported, and no stored gesture is lost."""

import os
import pty
import signal
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest

from gestured import Recognizer
from gestured.daemon import messages
from gestured.daemon.ring import Ring
from gestured.daemon.snapshot import SnapshotWriter
from gestured.daemon.worker import Worker
from gestured.models.library.sqlite_file import StoredLibrary
from gestured.pipelines.matching.landmark_motions import ShownMotion
from gestured.pipelines.options import Options
from gestured.sensors.process.channel import Channel
from gestured.sensors.simulation.performer import Performer
from tests.faults import holding_arguments
from tests.harness import clip, filmed, flip_a_byte, saved, shown, taught
from tests.loads import in_base64
from tests.processes import COMMAND, commands, gestured, refusal, wait_for


@pytest.fixture
def arguments(tmp_path):
    """'stop' is held again and again, and 'wave' is known too."""
    taught("wave", library=tmp_path / "library.db")
    return holding_arguments(tmp_path)


def names(library):
    return sorted(StoredLibrary(library).gestures)


def hears_stop(daemon):
    daemon.drain()
    return daemon.expect("gesture/stop/", phase="begin")


def test_a_damaged_example_is_named_and_the_rest_works(start, arguments, tmp_path):
    library = tmp_path / "library.db"
    gestured("export", backup := tmp_path / "backup.json", "--library", library)
    flip_a_byte(library, "wave")
    daemon = start(*arguments)
    control = "--control", daemon.control
    assert daemon.expect_problem("example 1 of 'wave' is damaged")["state"] == "ok"
    assert daemon.ask(op="mode", gestures=["stop", "wave"])["ok"]
    assert hears_stop(daemon)
    assert "Enrolled" in gestured("enroll", "clap", "--from", saved(shown("clap"), tmp_path / "a.npz"), *control).stdout
    texts = daemon.log, gestured("status", *control).stdout, gestured("list", *control).stderr
    assert all("example 1 of 'wave' is damaged" in text for text in texts)
    assert [gesture["name"] for gesture in daemon.ask(op="export")["library"]["gestures"]] == ["stop", "clap"]
    assert len(daemon.ask(op="search", track=in_base64(shown("clap", 1).track()))["matches"]) == 2
    gestured("import", backup, "--merge", *control)
    assert daemon.ask(op="list")["problems"] == []
    assert daemon.ask(op="status")["gestures"] == 3


def _delete_rows(path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript("DELETE FROM examples; DELETE FROM gestures")


def test_gestures_outlive_their_file_and_can_be_saved(start, arguments, tmp_path):
    library, daemon = tmp_path / "library.db", start(*arguments)
    for harm in (os.unlink, lambda path: os.truncate(path, 0), _delete_rows, lambda path: flip_a_byte(path, "stop")):
        harm(library)
        daemon.drain()
        assert daemon.expect_problem("has lost 'stop'.*gestured repair")["state"] == "ok"
        assert len(daemon.ask(op="export")["library"]["gestures"]) == 2
        assert "'stop'" in gestured("repair", "--control", daemon.control).stdout
        assert daemon.ask(op="status")["problems"] == StoredLibrary(library).problems() == []
        assert names(library) == ["stop", "wave"]

    library.write_text("my shopping list, which is long enough to be looked at")
    daemon.expect_problem("not a database")
    assert daemon.ask(op="repair")["error"]["code"] == "library", "it may be somebody's file"
    daemon.reload()
    for role in ("library", "worker"):
        os.kill(daemon.children()[role], signal.SIGKILL)
    daemon.expect("heartbeat/", state="degraded")
    assert hears_stop(daemon)
    library.unlink()
    taught("clap", library=library)
    wait_for(lambda: daemon.ask(op="status")["gestures"] == 3)
    assert daemon.ask(op="remove", name="wave")["ok"]
    assert names(library) == ["clap", "stop"], "any change writes them back"
    assert "has lost 'stop', 'wave'" in daemon.log


def test_the_engage_gesture_is_kept_and_its_absence_reported(start, arguments, tmp_path):
    (config := tmp_path / "c.toml").write_text('[operator]\nengage = "hello"')
    daemon = start(*arguments, "--config", config)
    assert daemon.expect_problem("the engage gesture 'hello' is not enrolled")["state"] == "ok"
    assert "the engage gesture 'hello' is not enrolled" in daemon.log
    assert daemon.ask(op="rename", name="wave", to="hello")["ok"]
    assert daemon.ask(op="status")["problems"] == []
    for request in ({"op": "remove", "name": "hello"}, {"op": "rename", "name": "hello", "to": "hi"}):
        assert "is the engage gesture" in daemon.ask(request)["error"]["message"]
    assert "is the engage gesture" in refusal(
        "remove", "hello", "--library", tmp_path / "library.db", "--config", config
    )
    assert daemon.ask(op="set", name="hello", enabled=False)["ok"]
    daemon.expect_problem("the engage gesture 'hello' is disabled")
    assert daemon.ask(op="remove", name="hello")["ok"]
    daemon.expect_problem("the engage gesture 'hello' is not enrolled")


def test_a_kind_that_the_examples_cannot_give_is_refused_and_other_deafness_is_reported(start, arguments, tmp_path):
    library, daemon = tmp_path / "library.db", start(*arguments)
    for target in (("--control", daemon.control), ("--library", library)):
        assert "no example of 'wave' shows a pose" in refusal("set", "wave", "--kind", "pose", *target)
    assert daemon.ask(op="set", name="stop", kind="motion")["ok"], "the arm goes up and down again"
    assert daemon.ask(op="set", name="stop", kind="pose")["ok"]

    document = daemon.ask(op="export")["library"]
    document["gestures"][0]["settings"]["kind"] = "pose"
    assert daemon.ask(op="import", library=document, conflict="replace")["ok"]
    assert daemon.expect_problem("'wave' cannot be spotted by the pipelines that run")["state"] == "ok"
    assert "'wave' cannot be spotted" in gestured("recognize", arguments[1], "--library", library).stderr
    assert daemon.ask(op="enroll", name="circle", track=in_base64(filmed(shown("circle"))))["ok"]
    daemon.expect_problem("'circle' can be spotted only in depth, which no sensor gives")
    assert len(daemon.ask(op="list")["problems"]) == 2


def test_a_gesture_that_is_renamed_stays_in_the_mode(start, arguments):
    daemon = start(*arguments)
    assert daemon.ask(op="mode", gestures=["stop"])["ok"]
    assert daemon.ask(op="rename", name="stop", to="halt")["ok"]
    daemon.expect("gesture/halt/", phase="begin")
    assert daemon.ask(op="status")["mode"] == ["halt"]


def test_a_gesture_that_the_pipelines_fail_on_costs_no_other(monkeypatch):
    gestures = taught("wave", "stop").library.intact()
    monkeypatch.setattr(ShownMotion, "of", lambda *_: 1 / 0)
    monkeypatch.setattr("gc.freeze", lambda: None)
    monkeypatch.setattr("sys.setswitchinterval", lambda _: None)
    ours, theirs = map(Channel, Channel.pair())
    worker = Worker(theirs, messages.WorkerSetup("cam", Options(), Ring.create(), False))
    worker._handle(7, messages.Learn(SnapshotWriter().write(gestures)))
    assert ours.receive().result.unspottable == "'wave'"
    found = [
        c.label.gesture for frame in shown("stop", 1).track().frames() for c in worker._stream.step(frame).candidates
    ]
    assert set(found) == {"stop"}


def test_an_enrolment_ends_with_its_client_unless_it_is_not_waited_for(start, tmp_path):
    daemon = start("--source", saved(Performer().rest(60), tmp_path / "idle.npz"))
    terminal, inside = pty.openpty()
    command = ["setsid", "--ctty", "--wait", COMMAND, "enroll", "wave", "--timeout", "600", "--control", daemon.control]
    with subprocess.Popen(command, stdin=inside, stdout=inside, stderr=inside):
        os.close(inside)
        daemon.expect("enrollment/", state="waiting")
        os.close(terminal)
        assert "client has gone" in daemon.expect("enrollment/", state="cancelled", timeout_s=2)["error"]["message"]
    for op in ("capture", "search"):
        with daemon.send({"op": op, "timeout_s": 600}):
            daemon.expect("enrollment/", state="waiting")
        daemon.expect("enrollment/", state="cancelled", timeout_s=2)
    daemon.expect("heartbeat/", state="ok")

    job = daemon.ask(op="enroll", name="wave", wait=False, timeout_s=1.5)["job"]
    assert daemon.expect("enrollment/", job=job, state="failed")["error"]["code"] == "no_gesture"
    job = daemon.ask(op="enroll", name="wave", wait=False, track=in_base64(shown("wave").track()))["job"]
    daemon.expect("enrollment/", job=job, state="done")


@pytest.mark.parametrize("fps", [36, "uneven"])
def test_a_take_with_depth_at_any_rate_can_be_read_back(start, tmp_path, fps):
    track = Performer().rest(0.4).perform("swipe", speed=1.5).rest(0.4).track(36 if fps == 36 else 108, 0.001)
    if fps == "uneven":
        kept = [at for at in range(len(track.t)) if at % 17 in (0, 3, 6)]
        track = replace(track, t=track.t[kept], body=track.body[kept])
    take = filmed(track)
    assert min(take.crops.t[1:] - take.crops.t[:-1]) < 0.03
    daemon = start("--source", saved(Performer().rest(60), tmp_path / "idle.npz"), "--library", tmp_path / "library.db")
    assert daemon.ask(op="enroll", name="swipe", track=in_base64(take))["ok"]
    document = daemon.ask(op="export")["library"]
    assert daemon.ask(op="import", library=document, conflict="replace")["imported"] == ["swipe"]
    assert commands(Recognizer(library=tmp_path / "library.db").spot(clip(filmed(shown("swipe", 2, speed=1.5))))) == [
        "swipe"
    ]
