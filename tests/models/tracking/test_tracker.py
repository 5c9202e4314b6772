import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from gestured import Clip, Recognizer
from gestured.models.library.starter import starter_poses
from gestured.models.tracking.networks import PACKAGED_MODELS, Network
from gestured.models.tracking.tracker import Tracker
from gestured.sensors.frames import HEAD, LEFT, RIGHT, WRIST, Frame, Intrinsics
from gestured.sensors.source import open_recording
from tests.harness import write_video
from tests.processes import commands, gestured, refusal


def frames_of(path):
    return [replace(frame, depth=None) for frame in open_recording(path).frames()]


def test_a_signers_hands_are_at_their_own_wrists(data):
    track = Clip(data / "intel/book.mkv").track
    gaps = np.linalg.norm(track.hands[:, :, 0, :2] - track.body[:, [LEFT + WRIST, RIGHT + WRIST], :2], axis=-1)
    assert np.isfinite(gaps).mean() > 0.5
    assert np.nanmedian(gaps) < 0.05
    assert np.nanmean(track.hands[:, 0, 0, 0] - track.hands[:, 1, 0, 0]) > 0, "their left is the picture's right"


def test_a_close_up_has_a_hand_and_no_body(data):
    track = Clip(data / "smarthome/Num5_p1_1.mp4").track
    assert track.body is None
    assert np.isfinite(track.hands[:, :, 0, 0]).sum(axis=1).mean() == pytest.approx(1, abs=0.1)


def test_a_distant_persons_hands_are_found(data):
    tracker, seen = Tracker(), []
    for frame in frames_of(data / "intel/book.mkv"):
        room = np.full((720, 1280, 3), 128, np.uint8)
        room[300:468, 500:724] = cv2.resize(frame.color, (224, 168), interpolation=cv2.INTER_AREA)
        seen += [person.hands is not None for person in tracker.observe(replace(frame, color=room)).people]
    assert sum(seen) > 20


def test_two_people_keep_their_ids_and_the_larger_is_first(data):
    tracker, places = Tracker(), {}
    for near, far in zip(frames_of(data / "intel/book.mkv"), frames_of(data / "intel/help.mkv"), strict=False):
        smaller = np.pad(cv2.resize(far.color, (480, 360)), ((120, 0), (0, 0), (0, 0)), "edge")
        people = tracker.observe(replace(near, color=np.hstack([smaller, near.color]))).people
        for person in people:
            places.setdefault(person.id, set()).add(bool(person.body[HEAD, 0] > 0))
    assert [places[person.id] for person in people] == [{True}, {False}]
    assert len(places) == 2


def test_depth_gives_metres(data):
    frame = frames_of(data / "intel/book.mkv")[0]
    depth = np.full((480, 640), 1800, np.uint16)
    depth[::3] = 0
    (person,) = Tracker().observe(replace(frame, depth=depth, intrinsics=Intrinsics(600, 600, 320, 240))).people
    assert person.measured
    assert person.body[HEAD, 2] == pytest.approx(1.8)


def test_a_still_scene_costs_almost_no_network_runs(data, monkeypatch):
    runs, run = [], Network.run
    monkeypatch.setattr(Network, "run", lambda *arguments: runs.append(1) or run(*arguments))
    tracker, picture = Tracker(), frames_of(data / "intel/book.mkv")[30].color
    for number in range(330):
        runs = runs if number != 30 else []
        assert tracker.observe(Frame(number / 30, picture)).people
    assert 0 < len(runs) < 40


def test_a_large_fast_rotated_phone_video_gives_the_gestures_of_its_small_copy(data, tmp_path):
    original = data / "smarthome/Num2_p1_1.mp4"
    recognizer = Recognizer()
    recognizer.library.merge(starter_poses(), "refuse")
    pictures = [np.rot90(cv2.resize(f.color, (1080, 1920))).copy() for f in frames_of(original)]
    phone = write_video(tmp_path / "phone.mp4", [p for p in pictures for _ in range(4)], fps=120)
    content = bytearray(phone.read_bytes())
    at = content.index(b"tkhd") + 44
    content[at : at + 20] = np.array([0, 1 << 16, 0, -1 << 16, 0], ">i4").tobytes()
    phone.write_bytes(content)
    assert (
        commands(recognizer.spot(Clip(phone)))
        == commands(recognizer.spot(Clip(original)))
        == ["fist", "victory", "fist"]
    )


def test_models_may_come_from_a_named_folder(data, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "gestured.toml").write_text('models = "mine"')
    command = [
        "enroll",
        "x",
        "--from",
        data / "intel/book.mkv",
        "--library",
        tmp_path / "l.db",
        "--config",
        tmp_path / "gestured.toml",
    ]
    assert f"is not in {tmp_path / 'mine'}" in refusal(*command)
    for model in PACKAGED_MODELS.glob("*.tflite"):
        shutil.copy(model, tmp_path / "mine")
    assert "Enrolled" in gestured(*command).stdout


def test_a_video_is_searched(data, tmp_path):
    recognizer = Recognizer(["signs"])
    for sign in ("book", "milk", "thanks"):
        recognizer.enroll(sign, Clip(data / f"intel/{sign}.mkv"))
    mirrored = write_video(tmp_path / "left.mp4", [f.color[:, ::-1].copy() for f in frames_of(data / "intel/milk.mkv")])
    assert recognizer.rank(Clip(mirrored))[0].gesture == "milk"
