"""The real daemon, heard and driven by plain pyzmq."""

import os
import shutil
import signal
import socket
import time
from pathlib import Path

import pytest

from gestured import Clip, Recognizer
from gestured.sensors.simulation.performer import Performer
from tests.faults import ROLES, is_gone
from tests.harness import saved, shown, taught
from tests.processes import commands, gestured, refusal, wait_for


@pytest.fixture
def library(tmp_path):
    taught("wave", "stop", library=tmp_path / "library.db")
    return tmp_path / "library.db"


@pytest.fixture
def holding(start, library, tmp_path):
    """A daemon whose performer holds 'stop' for five seconds, lets go, and holds it again."""
    performer = Performer().rest(0.6).perform("stop", hold_s=5).rest(0.3).perform("stop", hold_s=30)
    daemon = start("--source", saved(performer, tmp_path / "held.npz"), "--library", library)
    daemon.expect("gesture/stop/", phase="hold")
    return daemon


def test_events_follow_the_wire_format_and_match_the_offline_ones(start, library, tmp_path):
    track = saved(Performer(3).rest(0.8).perform("stop", hold_s=1.5).rest(0.5).perform("wave"), tmp_path / "cam.npz")
    daemon = start("--source", track, "--library", library)
    began = time.time()
    *held, wave = events = daemon.finish()
    assert commands(events) == commands(Recognizer(library=library).spot(Clip(track))) == ["stop", "wave"]

    assert [event["phase"] for event in held] == ["begin", *["hold"] * (len(held) - 2), "end"]
    assert [event["seq"] for event in held] == list(range(1, len(held) + 1))
    assert held[-1]["reason"] == "released"
    assert (held[-2]["time"] - held[0]["time"]) / (len(held) - 2) == pytest.approx(0.1, abs=0.015)

    expected = {"v": 1, "seq": 1, "phase": "trigger", "sensor": "cam", "person": 1, "side": "right"}
    assert expected.items() <= wave.items()
    assert wave["pipelines"] == ["skeleton", "signs"]
    assert began < wave["start"] < wave["end"] <= wave["time"] < time.time()
    assert 0.5 <= wave["confidence"] <= 1
    assert 0 < wave["age_ms"] < 500
    assert held[0]["position"] == pytest.approx([-0.3, -0.85, 2.25], abs=0.15)

    beats = [message for topic, message in daemon.heard if topic == "heartbeat/"]
    assert {message["run"] for message in (*beats, *events)} == {wave["run"]}
    assert (beats[-1]["time"] - beats[0]["time"]) / (len(beats) - 1) == pytest.approx(0.1, abs=0.01)
    assert beats[-5]["operator"] == {"sensor": "cam", "person": 1}
    assert beats[-5]["sensors"]["cam"]["age_ms"] < 300
    assert beats[-5]["pipelines"]["skeleton"]["age_ms"] < 300


def test_real_video_enrolled_from_files_is_heard_on_a_sub_socket(start, data, tmp_path):
    rows = [line.split(",") for line in (data / "cgd-spot.csv").read_text().splitlines()]
    recognizer = Recognizer(library=tmp_path / "library.db")
    for _, role, file, label, *_ in rows:
        if role == "enroll":
            recognizer.enroll(label, Clip(shutil.copy(data / file, tmp_path)))
    hits = false = 0
    for file in ("cgd/16.avi", "cgd/21.avi"):
        truth = [row[3] for row in rows if row[2] == file]
        daemon = start("--source", shutil.copy(data / file, tmp_path), "--library", tmp_path / "library.db")
        for gesture in commands(daemon.finish()):
            if gesture in truth:
                hits, truth = hits + 1, truth[truth.index(gesture) + 1 :]
            else:
                false += 1
    assert hits >= 8
    assert false <= 1


def test_two_sensors_that_see_one_performance_give_one_event(start, library, tmp_path):
    track = saved(Performer(2).rest(3).perform("wave").rest(2), tmp_path / "cam.npz")
    daemon = start("--source", track, "--source", track, "--library", library)
    assert set(daemon.ask(op="status")["sensors"]) == {"cam", "cam-2"}
    assert commands(daemon.finish()) == ["wave"]


def test_a_looped_recording_plays_again(start, library, tmp_path):
    daemon = start("--source", saved(shown("wave", speed=1.8), tmp_path / "cam.npz"), "--library", library, "--loop")
    assert daemon.expect("gesture/wave/", seq=2)["phase"] == "trigger"


def test_sigterm_ends_holds_and_leaves_nothing(holding):
    children = holding.children()
    holding.process.terminate()
    assert holding.finish()[-1]["reason"] == "shutdown"
    assert not any(Path(f"/proc/{id_}").exists() for id_ in children.values())
    assert [path.name for path in holding.folder.iterdir()] == ["log"]


def test_sigkill_takes_even_frozen_children_along(holding):
    children = holding.children()
    assert set(children) == ROLES
    os.kill(children["worker"], signal.SIGSTOP)
    holding.process.kill()
    wait_for(lambda: all(map(is_gone, children.values())))


def test_a_dead_worker_ends_the_hold_which_returns_only_when_made_anew(holding):
    os.kill(holding.children()["worker"], signal.SIGKILL)
    ended = holding.expect("gesture/stop/", phase="end")
    assert ended["reason"] == "fault"
    holding.expect("heartbeat/", state="degraded")
    assert holding.expect("gesture/stop/", phase="begin")["start"] - ended["start"] > 5


def test_disabling_a_held_gesture_ends_it(holding):
    assert holding.ask(op="set", name="stop", enabled=False)["gesture"]["enabled"] is False
    assert holding.expect("gesture/stop/", phase="end", timeout_s=1)["reason"] == "released"


def test_a_missing_webcam_is_a_degraded_state_with_one_message(start):
    daemon = start("--source", "webcam:97", until="degraded")
    assert "/dev/video97" in daemon.ask(op="status")["sensors"]["webcam97"]["error"]
    assert daemon.ask(op="enroll", name="x", timeout_s=0.5)["error"]["code"] == "nobody_seen"
    assert daemon.log.count("webcam97") == 1


def test_a_bad_recording_fails_with_one_line_and_no_library(home, tmp_path):
    (tmp_path / "noise.mp4").write_bytes(bytes(range(256)) * 40)
    (tmp_path / "noise.npz").write_bytes(b"PK\3\4 and no more")
    for name, cause in (("absent.avi", "does not exist"), ("noise.mp4", "damaged"), ("noise.npz", "damaged")):
        assert cause in refusal("run", "--source", tmp_path / name, "--events", f"ipc://{home}/events")
    assert not list(home.rglob("*.db"))


def test_a_busy_port_fails_with_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        endpoint = f"tcp://127.0.0.1:{taken.getsockname()[1]}"
        assert f"{endpoint}: Address already in use" in refusal("run", "--events", endpoint)


def test_a_second_daemon_cannot_take_the_control_socket(holding, home):
    assert "already in use" in refusal("run", "--control", holding.control, "--events", f"ipc://{home}/events")
    assert holding.ask(op="status")["ok"]
    assert (holding.folder / "control").stat().st_mode & 0o077 == 0


def test_a_file_at_the_socket_path_is_not_replaced(home):
    (home / "notes").write_text("mine")
    assert "no socket" in refusal("run", "--events", f"ipc://{home}/notes")
    assert (home / "notes").read_text() == "mine"


@pytest.mark.parametrize(
    ("endpoint", "cause"),
    [
        ("tcp://127.0.0.1:99999", "port"),
        ("5870", "looks like"),
    ],
)
def test_malformed_endpoints_are_refused(endpoint, cause):
    assert cause in refusal("run", "--events", endpoint)


def test_a_change_to_the_library_file_is_picked_up(holding, library):
    gestured("remove", "stop", "--library", library)
    holding.expect("gesture/stop/", phase="end", reason="released", timeout_s=2)
    assert [gesture["name"] for gesture in holding.ask(op="list")["gestures"]] == ["wave"]
