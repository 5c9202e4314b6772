"""OpenCV's real V4L2 back end over a double of the driver, and FFmpeg over a real HTTP server."""

import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest

from gestured import Clip, Recognizer
from gestured.sensors.settings import Source
from gestured.sensors.source import open_recording
from tests.harness import write_video
from tests.processes import commands, compiled, gestured


@pytest.fixture(scope="module")
def library(data, tmp_path_factory):
    path = tmp_path_factory.mktemp("webcam") / "library.db"
    Recognizer(library=path).enroll("wave", Clip(data / "cgd/01.avi"))
    return path


@pytest.fixture
def pictures(data):
    return [frame.color[..., ::-1].copy() for frame in open_recording(data / "cgd/01.avi").frames()]


@pytest.fixture
def camera(pictures, tmp_path):
    (film := tmp_path / "film").write_bytes(b"".join(picture.tobytes() for picture in pictures))
    return film, {
        "LD_PRELOAD": str(compiled("sensors/cameras/v4l2_double.c", tmp_path / "double.so")),
        "CAMERA_FRAMES": str(film),
    }


def test_a_webcam_is_reopened_after_an_unplug_or_a_hang_but_never_as_another(start, camera, library, tmp_path):
    film, env = camera
    daemon = start("--source", "webcam:77", "--library", library, env=env)
    event = daemon.expect("gesture/wave/")
    assert (event["sensor"], event["side"], event["position"]) == ("webcam77", "left", None)
    assert "asked for 640×480 at 30 fps, and got 320×240 at 10" in daemon.log

    film.rename(unplugged := tmp_path / "unplugged")
    daemon.expect("heartbeat/", state="degraded")
    unplugged.chmod(0o755)
    unplugged.rename(film)
    with pytest.raises(AssertionError):
        daemon.expect("heartbeat/", state="ok", timeout_s=2.5)
    assert "there is no webcam Test Cam@usb-1" in daemon.ask(op="status")["sensors"]["webcam77"]["error"]
    film.chmod(0o644)
    daemon.expect("heartbeat/", state="ok")

    content = film.read_bytes()
    film.write_bytes(b"")
    while daemon.expect("heartbeat/", state="degraded")["sensors"]["webcam77"]["error"] != "the sensor process hung":
        pass
    (tmp_path / "new").write_bytes(content)
    (tmp_path / "new").replace(film)
    daemon.expect("heartbeat/", state="ok")


def test_a_pose_that_is_already_held_when_the_daemon_starts_is_no_command(start, camera, data, tmp_path):
    """It may be one that the last run ended, which this run cannot know."""
    (film, env), library = camera, tmp_path / "library.db"
    still = cv2.resize(next(open_recording(data / "drone/hand_palm_1.mp4").frames()).color, (320, 240))
    Recognizer(library=library).enroll("palm", Clip(write_video(tmp_path / "palm.mp4", [still] * 20, 10)))
    film.write_bytes(still[..., ::-1].tobytes())
    daemon = start("--source", "webcam:77", "--library", library, env=env)
    with pytest.raises(AssertionError):
        daemon.expect("gesture/palm/", timeout_s=3)
    daemon.ask(op="set", name="palm", resume=True)
    daemon.expect("gesture/palm/", phase="begin", timeout_s=2)


def test_doctor_lists_and_measures_it_and_a_recording_replays_its_gesture(camera, library, tmp_path):
    env = os.environ | camera[1]
    findings = json.loads(gestured("doctor", "--json", status=1, env=env).stdout)["findings"]
    assert "webcam:Test Cam@usb-1" in [finding["source"] for finding in findings]
    assert "colour 320×240 at" in findings[-1]["detail"]
    assert "add light" in findings[-1]["detail"], "10 fps is slow"
    gestured("record", tmp_path / "take.mkv", "--source", "webcam:test cam", "--seconds", 4.5, env=env)
    assert commands(Recognizer(library=library).spot(Clip(tmp_path / "take.mkv"))) == ["wave"]


def test_a_mirrored_and_turned_http_stream_that_stalls_and_keeps_its_password(start, pictures, library, tmp_path):
    flowing = threading.Event()

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.headers["Authorization"] == "Basic bWU6c2VjcmV0" else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=x")
            self.end_headers()
            for picture in pictures * 20 if self.headers["Authorization"] else ():
                flowing.wait(20)
                jpeg = cv2.imencode(".jpg", cv2.rotate(picture[:, ::-1], cv2.ROTATE_90_COUNTERCLOCKWISE))[1].tobytes()
                self.wfile.write(
                    b"--x\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)
                )
                time.sleep(0.1)

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flowing.set()
        url = f"http://me:secret@127.0.0.1:{server.server_port}/video"
        (tmp_path / "c.toml").write_text(
            f'sensors = [{{source = "{url}", rotation = 90, mirror = true}}, {{source = "k4a", name = "gone"}}]'
        )
        daemon = start("--config", tmp_path / "c.toml", "--library", library, until="degraded")
        assert daemon.expect("gesture/wave/", timeout_s=40)["side"] == "left", "a missing sensor does not stop it"
        flowing.clear()
        while not daemon.expect("heartbeat/")["sensors"][Source(url).label]["error"]:
            pass
        flowing.set()
        daemon.expect("gesture/wave/", timeout_s=30)
        assert "secret" not in daemon.log + json.dumps([daemon.heard, daemon.ask(op="status")])
        server.shutdown()
