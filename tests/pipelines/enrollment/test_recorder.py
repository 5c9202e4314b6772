"""Live enrolment, frame by frame."""

from dataclasses import replace

import numpy as np
import pytest

from gestured import EnrollmentError
from gestured.pipelines.engine import Engine
from gestured.pipelines.enrollment.recorder import Recorder
from gestured.pipelines.options import Options
from gestured.sensors.simulation.performer import DOWN, MOTIONS, POSES, Performer
from tests.harness import shown


def record(track, start=None, timeout_s=15, kind=None):
    """The demonstration, and when it was complete."""
    recorder = Recorder(Engine(Options()), kind, timeout_s)
    for frame in (track.track() if isinstance(track, Performer) else track).frames(start):
        if demonstration := recorder.step(frame):
            return demonstration, frame.t
    raise AssertionError(f"still {recorder.state}")


@pytest.mark.parametrize("fps", [10, 30])
@pytest.mark.parametrize("speed", [0.5, 1, 2])
@pytest.mark.parametrize("gesture", [*MOTIONS, *POSES])
def test_a_take_ends_soon_after_the_gesture(gesture, speed, fps):
    performer = Performer(1).rest(2).perform(gesture, speed).rest(3)
    demonstration, t = record(performer.track(fps))
    (cue,) = performer.cues
    assert demonstration.kind == ("pose" if gesture in POSES else "motion")
    assert cue.start + 1 < t < cue.end + 1
    assert 0.6 * (cue.end - cue.start) < demonstration.example.track.t[-1] < cue.end - cue.start + 2.1


def test_a_motion_that_was_under_way_is_not_taken():
    performer = Performer().perform("circle").rest(1.2).perform("swipe").rest(2)
    assert record(performer, start=0.8)[1] > performer.cues[1].end


def test_walking_into_place_is_not_taken():
    performer = Performer().rest(0.5).perform("swipe").rest(1.2).perform("wave").rest(2)
    track = performer.track()
    walked = np.interp(track.t, [0.5, 2.2], [-1.5, 0]).astype(np.float32)[:, None, None] * np.float32([0, 0, 1])
    assert record(replace(track, body=track.body + walked))[1] > performer.cues[1].end


def test_a_gesture_that_begins_just_in_time_may_take_longer():
    assert record(shown("circle", speed=0.5).rest(1), timeout_s=2)[1] > 5


def test_refusals_come_when_they_are_certain():
    still = Performer().fidget(5).track()
    endless = Performer().rest(1).move([*MOTIONS["circle"] * 12, (0.5, DOWN, DOWN)])
    for track, code in (
        (still, "no_gesture"),
        (replace(still, body=still.body * np.nan), "nobody_seen"),
        (endless, "too_long"),
    ):
        with pytest.raises(EnrollmentError) as refusal:
            record(track, timeout_s=3)
        assert refusal.value.code == code
