"""The decision layer in the real daemon: several sensors and people, edits, and reloads."""

import json
import time
from dataclasses import replace

import numpy as np
import pytest

from gestured import Recognizer
from gestured.sensors.simulation.performer import DOWN, MOTIONS, Performer
from tests.harness import clip, filmed, saved, shown, taught
from tests.loads import in_base64
from tests.processes import commands, gestured
from tests.sensors.cameras.devicefiles import write_nite_scene


def further(track, metres=1.0):
    return replace(track, body=track.body + np.float32([0, 0, metres]))


@pytest.fixture
def library(tmp_path):
    return taught("swipe", "wave", "stop", library=tmp_path / "library.db").library.path


def test_a_bystander_at_a_second_camera_commands_only_after_taking_over(start, library, tmp_path):
    operator = Performer(1).rest(3).perform("wave").rest(12).track().between(0, 14)
    operator.body[operator.t > 7] = np.nan
    bystander = (
        Performer(2).rest(3).perform("swipe").rest(1.8).perform("swipe").rest(3).perform("stop").rest(0.5).track()
    )
    bystander.body[bystander.t < 1.5] = np.nan
    front, back = saved(operator, tmp_path / "front.npz"), saved(further(bystander, -1), tmp_path / "back.npz")
    daemon = start("--source", back, "--source", front, "--library", library)
    daemon.expect("gesture/wave/")
    marked = [daemon.ask(op="view", sensor=name)["people"][0]["operator"] for name in ("front", "back")]
    events = [event for event in daemon.finish() if event["phase"] in ("trigger", "begin")]
    assert [(event["gesture"], event["sensor"]) for event in events] == [("wave", "front"), ("stop", "back")]
    assert marked == [True, False]
    beats = [message for topic, message in daemon.heard if topic == "heartbeat/"]
    for event in events:
        beat = min(beats, key=lambda beat: abs(beat["time"] - event["time"]))
        assert beat["operator"] == {"sensor": event["sensor"], "person": event["person"]}


def test_whoever_takes_over_at_another_camera_is_heard_though_someone_there_is_nearer(
    start, library, tmp_path, monkeypatch
):
    front = saved(further(Performer(1).rest(4).track(), -1), tmp_path / "front.npz")
    side_on = Performer(2, turn_deg=70).rest(12).track(15).between(0, 11)
    facing = further(Performer(3).rest(8).perform("swipe").rest(3).track(15).between(0, 11))
    back = write_nite_scene(tmp_path, monkeypatch, side_on, np.stack([side_on.body, facing.body], axis=1))
    daemon = start("--source", front, "--source", back, "--library", library)
    assert daemon.expect("heartbeat/", state="ok")["operator"] == {"sensor": "front", "person": 1}
    assert daemon.expect("gesture/swipe/", timeout_s=20)["person"] == 9


def test_a_bystander_at_a_second_camera_does_not_teach(start, tmp_path):
    operator = saved(Performer(1).rest(5).perform("stop").rest(1), tmp_path / "front.npz")
    bystander = saved(further(Performer(2).rest(2).perform("swipe").rest(6).track()), tmp_path / "back.npz")
    daemon = start("--source", bystander, "--source", operator)
    assert daemon.ask(op="enroll", name="stop")["gesture"]["kind"] == "pose"


@pytest.mark.parametrize("pipelines", ["skeleton", "voting"])
def test_a_motion_under_way_survives_every_edit_of_the_library(start, tmp_path, pipelines):
    def take(performer):
        return performer.track() if pipelines == "skeleton" else filmed(performer)

    recognizer = Recognizer([pipelines], tmp_path / "library.db")
    for name in ("circle", "clap"):
        recognizer.enroll(name, clip(take(shown(name))))
    source = saved(
        take(Performer(3).rest(1).perform("circle", 0.8).rest(0.5).perform("circle", 0.8).rest(1.5)),
        tmp_path / "cam.npz",
    )
    other = in_base64(take(shown("wave")))
    daemon = start("--source", source, "--library", tmp_path / "library.db", "--pipelines", pipelines)
    edits = [
        {"op": "set", "name": "clap", "sensitivity": 0.9},
        {"op": "rename", "name": "clap", "to": "applause"},
        {"op": "set", "name": "circle", "priority": True},
        {"op": "rename", "name": "applause", "to": "clap"},
        {"op": "set", "name": "circle", "priority": False},
    ]
    deadline = time.monotonic() + 6
    assert daemon.ask(op="enroll", name="wave", track=other)["ok"]
    while time.monotonic() < deadline:
        assert daemon.ask(edits[0])["ok"]
        edits.append(edits.pop(0))
        time.sleep(0.1)
    assert commands(daemon.finish()) == ["circle", "circle"]


def test_reject_stores_the_movement_of_whoever_caused_the_event(start, library, tmp_path, monkeypatch):
    Recognizer(library=library).library.change("swipe", {"anyone": True})
    sloppy = [(0.6, DOWN, ((-0.1, -0.6, 1), (-0.8, 0, 0.7))), *MOTIONS["swipe"][1:], (0.5, DOWN, DOWN)]
    operator = Performer(1).rest(1.5).perform("clap").rest(8).track(15).between(0, 8)
    bystander = further(Performer(4).rest(1.5).move(sloppy).rest(8).track(15).between(0, 8))
    scene = write_nite_scene(tmp_path, monkeypatch, operator, np.stack([operator.body, bystander.body], axis=1))
    daemon = start("--source", scene, "--library", library)
    assert daemon.expect("gesture/swipe/")["person"] == 9
    assert daemon.ask(op="reject")["gesture"]["counterexamples"] == 1
    recognizer = Recognizer(library=library)
    (counterexample,) = recognizer.library.gestures["swipe"].counterexamples
    assert np.nanmedian(counterexample.track.body[..., 2]) == pytest.approx(3.4, abs=0.1)
    assert counterexample.track.crops is None, "those show the operator"
    assert commands(recognizer.spot(clip(bystander))) == []


def test_the_configured_mode_holds_from_the_start_and_after_a_reload(start, library, tmp_path):
    saved(Performer(4).rest(0.3).perform("wave", 1.6).perform("swipe", 1.3).rest(0.3), tmp_path / "cam.npz")
    (config := tmp_path / "c.toml").write_text(
        'library = "library.db"\nmode = ["swipe", "swpie"]\nsensors = [{ source = "cam.npz", loop = true }]'
    )
    daemon = start("--config", config)
    daemon.expect_problem("mode names 'swpie', which is not enrolled")
    daemon.expect("gesture/swipe/")
    assert commands(daemon.gestures) == ["swipe"]
    daemon.ask(op="mode", gestures=None)
    daemon.expect("gesture/wave/")
    daemon.reload()
    daemon.heard.clear()
    daemon.expect("gesture/swipe/")
    assert commands(daemon.gestures) == ["swipe"]
    assert sorted(daemon.ask(op="status")["mode"]) == ["swipe", "swpie"]
    offline = gestured("recognize", tmp_path / "cam.npz", "--config", config, "--library", library, "--json")
    assert commands(map(json.loads, offline.stdout.splitlines())) == ["swipe"]


def test_a_held_pose_stays_ended_whatever_ended_it_unless_it_may_resume(start, library, tmp_path):
    held = saved(Performer(3).perform("stop", hold_s=90).track().between(1, 80).from_zero(), tmp_path / "cam.npz")
    daemon = start("--source", held, "--library", library)

    def off_and_on():
        daemon.ask(op="mode", gestures=[])
        daemon.ask(op="mode", gestures=None)

    def rename_and_back():
        daemon.ask(op="rename", name="stop", to="halt")
        time.sleep(0.6)
        daemon.ask(op="rename", name="halt", to="stop")

    daemon.expect("gesture/stop/", phase="hold")
    for disturb in (off_and_on, rename_and_back, daemon.reload):
        daemon.drain()
        daemon.heard.clear()
        disturb()
        time.sleep(1)
        daemon.drain()
        assert [event["phase"] for event in daemon.gestures if event["phase"] != "hold"] == ["end"], disturb.__name__
        gestured("set", "stop", "--resume", "--control", daemon.control)
        daemon.expect("gesture/stop/", phase="begin", timeout_s=2)
        daemon.ask(op="set", name="stop", resume=False)
