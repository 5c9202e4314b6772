import struct

import numpy as np
import pytest

from gestured import SourceError
from gestured.sensors.source import open_recording
from tests.harness import write_video


def pictures(count):
    """Noise, with a red corner at the top left."""
    frames = np.random.default_rng(0).integers(0, 80, (count, 48, 64, 3), np.uint8)
    frames[:, :16, :16] = 255, 0, 0
    return frames


@pytest.mark.parametrize(("fps", "expected"), [(10, 20), (30, 60), (50, 64), (120, 64)])
def test_time_is_the_files_and_fast_video_is_thinned(tmp_path, fps, expected):
    video = open_recording(write_video(tmp_path / "a.mp4", pictures(2 * fps), fps))
    times = [frame.t for frame in video.frames()]
    assert video.span == pytest.approx((0, 2 - 1 / fps))
    assert len(times) == pytest.approx(expected, abs=1)
    assert all(0.5 <= frame.t <= 1.001 for frame in video.frames(0.5, 1))


def test_a_phone_video_is_turned_upright(tmp_path):
    content = write_video(tmp_path / "a.mp4", pictures(3)).read_bytes()
    at = content.index(b"tkhd") + 44
    clockwise = struct.pack(">9i", 0, 1 << 16, 0, -(1 << 16), 0, 0, 0, 0, 1 << 30)
    (tmp_path / "a.mp4").write_bytes(content[:at] + clockwise + content[at + 36 :])
    color = next(open_recording(tmp_path / "a.mp4").frames()).color
    assert color.shape == (64, 48, 3)
    assert color[4, -4] == pytest.approx([255, 0, 0], abs=20)


def test_a_sibling_gives_depth_in_millimetres_by_frame_number(tmp_path):
    depths = [np.full((48, 64), 1000 + number, np.uint16) for number in range(5)]
    write_video(tmp_path / "a[1].depth.mkv", depths, 7, "ffv1", ("gray16le", "gray16le"))
    frames = list(open_recording(write_video(tmp_path / "a[1].avi", pictures(5), 10)).frames(start=0.2))
    assert [(round(frame.t, 2), frame.depth[0, 0]) for frame in frames] == [(0.2, 1002), (0.3, 1003), (0.4, 1004)]


@pytest.mark.parametrize("suffix", ["avi", "mkv", "mp4"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5])
def test_a_file_that_was_cut_short_is_refused_when_opened(tmp_path, suffix, share):
    path = write_video(tmp_path / f"a.{suffix}", pictures(120))
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(SourceError, match=path.name):
        open_recording(path)


@pytest.mark.parametrize("suffix", ["avi", "mkv", "mp4"])
def test_tags_that_are_not_utf_8_do_no_harm(tmp_path, suffix):
    path = write_video(tmp_path / f"a.{suffix}", pictures(3), tags={"title": "CAFE", "CAFE": "x"})
    assert b"CAFE" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"CAFE", "café".encode("latin-1")))
    assert len(list(open_recording(path).frames())) == 3
