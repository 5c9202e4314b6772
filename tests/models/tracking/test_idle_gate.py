from dataclasses import replace

import numpy as np
import pytest

from gestured import Clip, Recognizer
from gestured.pipelines.observer import Observer
from gestured.pipelines.options import TrackingOptions
from gestured.sensors.frames import Frame
from gestured.sensors.source import open_recording
from tests.harness import write_video
from tests.processes import commands


@pytest.fixture(scope="module")
def pictures(data):
    """A signer who keeps still before a noisy camera for eight seconds, and then signs."""
    signing = [frame.color for frame in open_recording(data / "intel/milk.mkv").frames()]
    noise = np.random.default_rng(0).normal(0, 3, (4, *signing[0].shape))
    return list((signing[0] + noise).clip(0, 255).astype(np.uint8)) * 60 + signing + signing[-1:] * 15


@pytest.mark.parametrize("step", [1, 2])
def test_a_still_scene_is_looked_at_ten_times_a_second_and_a_moving_one_at_once(pictures, step):
    frames = [Frame(number / 30, picture) for number, picture in enumerate(pictures)][::step]
    seen = [frame.t for frame in Observer(TrackingOptions()).observe_all(frames) if frame.primary]
    assert sum(3 <= t < 8 for t in seen) == pytest.approx(50, abs=1)
    assert [t for t in seen if 8.1 < t < 10] == [frame.t for frame in frames if 8.1 < frame.t < 10]


def test_whoever_walks_into_an_empty_room_is_seen_within_a_tenth_of_a_second(pictures):
    observer, empty = Observer(TrackingOptions()), Frame(0, np.full_like(pictures[0], 120))
    assert len(list(observer.observe_all(replace(empty, t=number / 30) for number in range(121)))) < 85
    assert any(f.primary for f in observer.observe_all(Frame(n / 30, pictures[0]) for n in range(121, 124)))


def test_the_first_gesture_after_a_doze_is_heard_and_no_frame_counts_as_lost(data, pictures, start, tmp_path):
    Recognizer(library=tmp_path / "library.db").enroll("milk", Clip(data / "intel/milk.mkv"))
    daemon = start("--source", write_video(tmp_path / "cam.mkv", pictures), "--library", tmp_path / "library.db")
    daemon.expect("heartbeat/", seq=daemon.heard[-1][1]["seq"] + 60)
    assert daemon.ask(op="status")["sensors"]["cam"]["fps"] > 25
    assert commands(daemon.finish()) == ["milk"]
