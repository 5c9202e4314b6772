import shutil
import subprocess
from pathlib import Path

from gestured import Clip, Recognizer
from gestured.sensors.source import open_recording
from tests.harness import need


def test_a_webcam_gives_gestures_and_is_reopened_after_an_unplug(start, data, tmp_path):
    need(shutil.which("cc"), "a C compiler")
    double, film = tmp_path / "double.so", tmp_path / "film"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", double, Path(__file__).with_name("v4l2_double.c")], check=True)
    film.write_bytes(
        b"".join(frame.color[..., ::-1].tobytes() for frame in open_recording(data / "cgd/01.avi").frames())
    )
    Recognizer(library=tmp_path / "library.db").enroll("wave", Clip(data / "cgd/01.avi"))

    env = {"LD_PRELOAD": str(double), "CAMERA_FRAMES": str(film)}
    daemon = start("--source", "webcam:77", "--library", tmp_path / "library.db", env=env)
    event = daemon.expect("gesture/wave/")
    assert (event["sensor"], event["side"], event["position"]) == ("webcam77", "left", None)

    film.rename(tmp_path / "unplugged")
    daemon.expect("heartbeat/", state="degraded")
    (tmp_path / "unplugged").rename(film)
    daemon.expect("heartbeat/", state="ok")
