"""On a full disk every command names the file and the cause, and leaves a readable file or none."""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest

from gestured import Clip
from gestured.sensors.source import open_recording
from tests.harness import saved, shown, taught, write_video
from tests.processes import COMMAND, gestured, need


def on_a_full_disk(room_bytes, *arguments, **options):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, room_bytes))

    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return gestured(*arguments, status=1, preexec_fn=fill, env=environment, **options).stderr


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def test_a_track_an_export_a_picture_and_keys_are_whole_or_absent(tmp_path, out):
    library, take = (
        taught("wave", library=tmp_path / "library.db").library.path,
        saved(shown("wave"), tmp_path / "a.npz"),
    )
    (suite := tmp_path / "suite.csv").write_text("role,file,label\nenroll,a.npz,wave\nrank,a.npz,wave")
    (config := out.with_name("c.toml")).write_text('keys = "keys"')
    gestured("keys", "add", "first", "--config", config, cwd=tmp_path)
    for name, arguments in {
        "take.npz": ("record", out / "take.npz", "--source", take),
        "all.json": ("export", out / "all.json", "--library", library),
        "c.png": ("evaluate", suite, "--confusions", out / "c.png"),
        "robot.key": ("keys", "add", "robot", "--output", out / "robot.key", "--config", config),
    }.items():
        assert f"cannot write {out / name}: File too large" in on_a_full_disk(100, *arguments)
        assert list(out.iterdir()) == []
        gestured(*arguments)
        (out / name).unlink()


def test_an_earlier_export_or_unit_stays(tmp_path, out):
    library = taught("wave", library=tmp_path / "library.db").library.path
    for arguments in (("export", out / "all.json", "--library", library), ("service", "install", "--root", out)):
        gestured(*arguments)
        before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
        assert f"cannot write {out}" in on_a_full_disk(100, *arguments)
        assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("room_bytes", [100, 20_000, 700_000, 1_000_001])
def test_a_video_keeps_what_fitted_if_that_can_be_read(tmp_path, out, room_bytes):
    pictures = np.random.default_rng(0).integers(0, 255, (60, 120, 160, 3), np.uint8)
    source = write_video(tmp_path / "a.mkv", pictures)
    write_video(tmp_path / "a.depth.mkv", pictures[..., 0].astype(np.uint16), 30, "ffv1", ("gray16le", "gray16le"))
    message = on_a_full_disk(room_bytes, "record", out / "take.mkv", "--source", source)
    assert f"cannot write {out / 'take.mkv'}: File too large" in message
    if room_bytes < 100_000:
        assert ("Nothing is kept" in message, list(out.iterdir())) == (True, [])
    else:
        assert "are kept" in message
        assert 5 < len(list(Clip(out / "take.mkv").frames())) < 60


@pytest.mark.parametrize("depth_noise_mm", [0, 1000])
def test_colour_and_depth_that_fill_one_disk_are_both_kept(tmp_path, out, depth_noise_mm):
    need(os.geteuid() == 0, "root, to mount a small disk")
    random = np.random.default_rng(0)
    source = write_video(tmp_path / "a.mkv", random.integers(0, 255, (90, 120, 160, 3), np.uint8))
    depths = 1500 + random.integers(0, depth_noise_mm + 1, (90, 120, 160), np.uint16)
    write_video(tmp_path / "a.depth.mkv", depths, 30, "ffv1", ("gray16le", "gray16le"))
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=2m tmpfs disk; "$0" record disk/take.mkv --source "$1"; cp disk/* out'
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-c", script, COMMAND, source], cwd=tmp_path, capture_output=True, text=True
    )
    assert "cannot write disk/take.mkv: No space left on device. Its first" in done.stderr
    frames = list(open_recording(out / "take.mkv").frames())
    assert len(frames) > 20
    assert all(np.array_equal(frame.depth, depth) for frame, depth in zip(frames[:-4], depths, strict=False))


def test_standard_output_is_named_too(tmp_path):
    library = taught("wave", library=tmp_path / "library.db").library.path
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([COMMAND, "export", "--library", library], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "gestured: cannot write standard output: No space left on device\n")
