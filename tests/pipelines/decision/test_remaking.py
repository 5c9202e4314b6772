"""A pose that ended has to be made anew, unless it has the setting `resume`. Through the public API."""

from dataclasses import replace

import numpy as np
import pytest

from gestured import Clip, Recognizer
from gestured.models.library.exports import exported, imported
from gestured.sensors.frames import ELBOW, HAND, RIGHT, Frame
from gestured.sensors.simulation.performer import Performer
from tests.harness import clip, scene, shown, taught
from tests.processes import commands

HIDDEN_AT_S = 3.5


def hide_all(person):
    return None


def hide_arm(person):
    body = person.body.copy()
    body[RIGHT + ELBOW : RIGHT + HAND + 1] = np.nan
    return replace(person, body=body)


def hide_hand(person):
    return replace(person, hands=None)


def track_of(performer, body=True):
    track = performer.track(noise_m=0.002, hands=True)
    return track if body else replace(track, body=None)


def occluded(track, hide, seconds, new_id):
    def seen(frame):
        person = frame.people[0]
        if frame.t > HIDDEN_AT_S:
            person = hide(person) if frame.t < HIDDEN_AT_S + seconds else replace(person, id=1 + new_id)
        return Frame(frame.t, people=(person,) if person else ())

    return scene(list(map(seen, track.frames())))


@pytest.mark.parametrize(
    ("gesture", "body", "hide", "new_id"),
    [
        ("stop", True, hide_all, False),
        ("stop", True, hide_all, True),
        ("stop", True, hide_arm, False),
        ("victory", True, hide_hand, False),
        ("victory", False, hide_all, False),
        ("victory", False, hide_all, True),
    ],
)
@pytest.mark.parametrize("resume", [False, True])
def test_after_any_occlusion_only_a_pose_that_is_made_anew_begins_unless_it_may_resume(
    gesture, body, hide, new_id, resume
):
    take = track_of(shown(gesture), body)
    recognizer = Recognizer()
    recognizer.enroll(gesture, clip(take if gesture == "victory" else replace(take, hands=None)), resume=resume)
    performer = Performer(3).rest(1).perform(gesture, hold_s=12).rest(0.5).perform(gesture).rest(0.5)
    track, again_t = track_of(performer, body), performer.cues[1].start
    too_short_to_end_it_s = {hide_all: 0.25, hide_hand: 0.33, hide_arm: 0.7}[hide]
    for seconds in (seconds for seconds in (0.3, 0.35, 0.45, 0.8, 1.5, 2.5, 6) if seconds > too_short_to_end_it_s):
        events = recognizer.spot(occluded(track, hide, seconds, new_id))
        begins, ends = ([e.time for e in events if e.phase == phase] for phase in ("begin", "end"))
        assert begins[0] < HIDDEN_AT_S < ends[0] < HIDDEN_AT_S + 1, seconds
        assert begins[-1] > again_t, seconds
        assert len(begins) == 2 + resume, seconds
        takeover_s = 2 if new_id and body else 0
        assert not resume or begins[1] < HIDDEN_AT_S + seconds + takeover_s + 0.8


def test_a_real_hand_does_not_resume_either(data):
    recognizer = Recognizer()
    recognizer.enroll("palm", Clip(data / "drone/hand_palm_1.mp4"))
    frames = list(Clip(data / "drone/hand_palm_1.mp4").frames())
    later = frames[-1].t + 1.5
    twice = scene([*frames, Frame(later - 1, people=()), *(replace(frame, t=frame.t + later) for frame in frames)])
    assert commands(recognizer.spot(twice)) == ["palm"]
    recognizer.library.change("palm", {"resume": True})
    assert commands(recognizer.spot(twice)) == ["palm", "palm"]


@pytest.mark.parametrize("seen", ["sinking", "rising"])
def test_a_hand_that_is_lowered_out_of_view_and_raised_again_makes_its_pose_anew(seen):
    """It keeps its shape throughout, and the tracker catches it on only one of its two ways."""
    recognizer = Recognizer()
    recognizer.enroll("victory", clip(track_of(shown("victory"), body=False)))
    track = track_of(shown("victory", 3, hold_s=8), body=False).between(2.5, 9)
    track.hands[..., 1] += np.interp(track.t, [4, 4.4, 6, 6.4], [0, 0.3, 0.3, 0])[:, None, None].astype(np.float32)
    first, last = {"sinking": (4.3, 6.5), "rising": (4, 6.05)}[seen]
    track.hands[(track.t > first) & (track.t < last)] = np.nan
    assert commands(recognizer.spot(clip(track))) == ["victory", "victory"]


def test_resume_is_stored_and_exported_only_where_it_is_on(tmp_path):
    library = taught("stop", "cross", library=tmp_path / "library.db").library
    library.change("stop", {"resume": True})
    stored = Recognizer(library=library.path).library.gestures.values()
    assert ["resume" in gesture["settings"] for gesture in exported(stored)["gestures"]] == [True, False]
    assert [gesture.settings.resume for gesture in imported(exported(stored))] == [True, False]
