"""The vendors' real libraries, on recordings and over doubles of the hardware."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from gestured import Clip, Recognizer, SourceError
from gestured.sensors.cameras import azure_kinect, openni
from gestured.sensors.frames import HAND, LEFT, RIGHT
from gestured.sensors.settings import Source
from gestured.sensors.simulation.performer import Performer
from gestured.sensors.simulation.rendering import rendered
from gestured.sensors.source import captured, open_recording
from tests.harness import shown, taught
from tests.processes import commands, compiled, gestured, need, refusal
from tests.sensors.cameras.devicefiles import k4a_libraries, millimetres, write_k4a, write_nite_scene, write_oni


@pytest.fixture(autouse=True)
def libraries():
    k4a_libraries()
    try:
        openni.folder()
    except SourceError as error:
        need(False, error)


def in_millimetres(path, end=None):
    return [replace(frame, depth=millimetres(frame.depth)) for frame in open_recording(path).frames(None, end)]


def simulated(count=6):
    return list(rendered(Performer().perform("swipe").track(10)))[:count]


@pytest.mark.parametrize("name", ["kinect-v1.oni", "azure-kinect.mkv"])
def test_a_real_recording_plays_to_a_clean_exit(data, home, name):
    frames = list(open_recording(data / "devices" / name).frames())
    assert frames
    assert all(frame.intrinsics and 500 < np.median(frame.depth[frame.depth > 0]) < 6000 for frame in frames)
    gestured("run", "--source", data / "devices" / name, "--events", f"ipc://{home}/events")


def test_the_same_scene_gives_the_same_gestures_in_every_format(data, tmp_path):
    recognizer = Recognizer()
    for number in range(1, 11):
        recognizer.enroll(str(number), Clip(data / f"cgd/{number:02}.avi"))
    frames = in_millimetres(data / "cgd/16.avi", 10)
    expected = commands(recognizer.spot(Clip(data / "cgd/16.avi", end=10)))
    assert len(expected) == 3
    for file in (
        write_oni(tmp_path / "a.oni", frames),
        write_oni(tmp_path / "b.oni", frames, mirrored=True),
        write_k4a(tmp_path / "c.mkv", frames),
    ):
        assert commands(recognizer.spot(Clip(file))) == expected, file.name


@pytest.mark.parametrize("how", [{}, {"mirrored": True}, {"color": False, "tenths": True}], ids=str)
def test_an_oni_gives_every_frame_unmirrored_in_millimetres_and_records_without_loss(tmp_path, how):
    frames = simulated()
    gestured("record", tmp_path / "copy.mkv", "--source", write_oni(tmp_path / "a.oni", frames, **how))
    for file in ("a.oni", "copy.mkv"):
        for read, written in zip(open_recording(tmp_path / file).frames(), frames, strict=True):
            assert read.t == pytest.approx(written.t)
            assert (read.depth == written.depth).all()
            assert (read.color == written.color).all() if how.get("color", True) else read.color is None
            assert read.intrinsics.fx == pytest.approx(160 / np.tan(0.51), abs=0.1)
    assert "exists" in refusal("record", tmp_path / "copy.mkv", "--source", tmp_path / "a.oni")


def test_registration_agrees_with_the_sdks_own(data, tmp_path):
    need(shutil.which("xvfb-run"), "Xvfb")
    recording, result = data / "devices/azure-kinect.mkv", tmp_path / "sdk.npy"
    script = f"""import numpy, pyk4a
with pyk4a.PyK4APlayback({str(recording)!r}) as playback:
    while (capture := playback.get_next_capture()).color is None or capture.depth is None: pass
    numpy.save({str(result)!r}, capture.transformed_depth)"""
    subprocess.run(["xvfb-run", "-a", sys.executable, "-c", script], check=True, capture_output=True)
    ours, theirs = next(open_recording(recording).frames()).depth, np.load(result)
    rows, columns = (((np.arange(n) + 0.5) * m / n).astype(int) for n, m in zip(ours.shape, theirs.shape, strict=True))
    theirs = theirs[np.ix_(rows, columns)]
    errors_mm = np.abs(ours.astype(int) - theirs)[(ours > 0) & (theirs > 0)]
    assert len(errors_mm) > 0.98 * np.count_nonzero(theirs)
    assert np.median(errors_mm) < 8
    assert np.mean(errors_mm < 50) > 0.95


def test_a_live_azure_kinect_by_its_serial_number(start, tmp_path):
    recording = write_k4a(tmp_path / "device.mkv", simulated())
    env = {
        "LD_PRELOAD": str(compiled("sensors/cameras/k4a_double.c", tmp_path / "double.so")),
        "K4A_FILE": str(recording),
    }
    env["K4A_RECORD"] = k4a_libraries()[1]
    plain = {name: value for name, value in os.environ.items() if name != "DISPLAY"} | env
    report = gestured("doctor", status=1, env=plain).stdout
    assert "--source 'k4a:000123'" in report
    assert "error 204" in report
    daemon = start("--source", "k4a", env=env | {"DISPLAY": "unused"})
    assert daemon.ask(op="status")["pipelines"]["alstf"]["error"] is None
    recording.rename(tmp_path / "unplugged")
    while "no Azure Kinect 000123" not in str(daemon.expect("heartbeat/", state="degraded")["sensors"]):
        pass
    (tmp_path / "unplugged").rename(recording)
    daemon.expect("heartbeat/", state="ok", timeout_s=30)


@pytest.mark.parametrize("mirrored", [False, True])
def test_nite_gives_two_users_in_our_axes(tmp_path, monkeypatch, mirrored):
    first = shown("swipe").track(15)
    bodies = np.stack([first.body, first.body[:1].repeat(len(first.t), axis=0) + np.float32([0.9, 0, 0.5])], axis=1)
    file = write_nite_scene(tmp_path, monkeypatch, first, bodies, mirrored)
    people = list(open_recording(file).frames())[25].people
    assert [person.id for person in people] == [4, 9]
    for person, body in zip(people, bodies[25], strict=True):
        assert person.body[[LEFT + HAND, RIGHT + HAND]] == pytest.approx(body[[LEFT + HAND, RIGHT + HAND]], abs=1e-4)
        assert np.isnan(person.body[-1]).all(), "a guessed foot is not seen"
    for name in ("copy.mkv", "joints.npz"):
        gestured("record", tmp_path / name, "--source", file)
    monkeypatch.delenv("NITE2_REDIST")
    for name in ("copy.mkv", "joints.npz"):
        assert commands(taught("swipe", "wave").spot(Clip(tmp_path / name))) == ["swipe"]


def test_a_truncated_empty_or_wrong_recording_is_refused(data, tmp_path):
    oni, mkv = ((data / "devices" / name).read_bytes() for name in ("kinect-v1.oni", "azure-kinect.mkv"))
    for name, content, cause in (
        ("half.oni", oni[: len(oni) // 2], "cut short"),
        ("header.oni", oni[:40], "cut short"),
        ("empty.oni", b"", "empty"),
        ("video.oni", mkv, "no OpenNI recording"),
        ("noise.oni", oni[:24] + mkv[:999], "damaged"),
        ("half.mkv", mkv[: len(mkv) // 2], "cut short|damaged"),
        ("empty.mkv", b"", "damaged"),
        ("oni.mkv", oni, "damaged"),
    ):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(SourceError, match=cause):
            open_recording(tmp_path / name)


def test_a_missing_library_or_device_says_what_to_do(data, monkeypatch, tmp_path):
    report = json.loads(gestured("doctor", "--json", "--source", "openni", "--source", "k4a:1", status=1).stdout)
    assert [finding["detail"].split(":")[0] for finding in report["findings"][-2:]] == [
        "there is no OpenNI device",
        "no Azure Kinect 1 can be opened",
    ]
    monkeypatch.setenv("OPENNI2_REDIST", str(tmp_path))
    monkeypatch.setitem(sys.modules, "pyk4a", None)
    for name, cure in (("kinect-v1.oni", "apt install libopenni2"), ("azure-kinect.mkv", "pip install pyk4a")):
        with pytest.raises(SourceError, match=cure):
            open_recording(data / "devices" / name)
    assert next(open_recording(data / "cgd/01.avi").frames()).depth is not None


def test_doctor_names_the_cures_for_what_is_on_the_usb(tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    for number, ids in enumerate(("045e 097c", "045e 02ae", "046d c077")):
        (device := tmp_path / f"sys/bus/usb/devices/1-{number}").mkdir(parents=True)
        for name, value in zip(
            ("idVendor", "idProduct", "busnum", "devnum", "speed"), [*ids.split(), 1, number, 480], strict=True
        ):
            (device / name).write_text(f"{value}\n")
    (tmp_path / "dev/bus/usb/001").mkdir(parents=True)
    (tmp_path / "dev/bus/usb/001/001").touch()
    cures = [
        (finding.subject, re.search("udev|USB 3|204|libfreenect", finding.detail)[0])
        for camera in (azure_kinect, openni)
        for finding in camera.checks(tmp_path)
        if finding.state == "problem"
    ]
    assert cures == [*(("Azure Kinect", cure) for cure in ("udev", "USB 3", "204")), ("Kinect v1", "libfreenect")]


def test_turning_and_mirroring_move_the_intrinsics_with_the_pictures(tmp_path):
    file = str(write_k4a(tmp_path / "a.mkv", simulated(2)))
    plain, turned = (next(captured(Source(file, **how))) for how in ({}, {"rotation": 90, "mirror": True}))
    assert (turned.color == plain.color.transpose(1, 0, 2)).all()
    assert (turned.depth == plain.depth.T).all()
    assert (turned.intrinsics.cx, turned.intrinsics.cy) == pytest.approx((plain.intrinsics.cy, plain.intrinsics.cx))
