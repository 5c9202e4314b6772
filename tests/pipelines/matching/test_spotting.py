"""What the matcher promises of any gesture, through the public API."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestured import Clip, Recognizer
from gestured.pipelines.hands.options import HandsOptions
from gestured.pipelines.options import Options
from gestured.pipelines.signs.options import SignsOptions
from gestured.pipelines.skeleton.options import SkeletonOptions
from gestured.sensors.frames import JOINTS
from gestured.sensors.simulation.performer import DOWN, Performer
from gestured.sensors.track import Track
from tests.harness import clip, shown
from tests.processes import commands

GESTURES = ["wave", "swipe", "stop", "victory", "grab"]
GUARD = ((0.1, -0.8, 0.6), (-0.2, 0.9, 0.4))
STRAIGHT, WIDE = ((0, 0.1, 1), (-0.1, 0.1, 1)), ((1, 0.1, 0.3), (0.3, 0.1, 1))
ON_GUARD = {
    "jab": [(0.25, STRAIGHT, GUARD), (0.3, GUARD, GUARD)],
    "cross": [(0.25, GUARD, STRAIGHT), (0.3, GUARD, GUARD)],
    "hook": [(0.3, GUARD, WIDE), (0.2, GUARD, ((0.2, 0.1, 1), (-1, 0.1, 0.4))), (0.3, GUARD, GUARD)],
}


def with_hands(performer):
    return performer.track(noise_m=0.002, hands=True)


def taught_with_hands(options=None):
    recognizer = Recognizer(options=options)
    for gesture in GESTURES:
        recognizer.enroll(gesture, clip(with_hands(shown(gesture))))
    return recognizer


@pytest.fixture(scope="module")
def recognizer():
    return taught_with_hands()


def on_guard(seed, *names):
    performer = Performer(seed).move([(0.01, GUARD, GUARD)], sloppiness=0.02).rest(1.5)
    for name in names:
        performer.move(ON_GUARD[name], sloppiness=0.03)
    return clip(performer.rest(1.5).track().between(0.1, None))


@pytest.fixture(scope="module")
def boxing():
    recognizer = Recognizer()
    for name in ON_GUARD:
        recognizer.enroll(name, on_guard(0, name))
    return recognizer


def test_the_posture_that_a_take_starts_and_ends_in_is_its_rest(boxing):
    assert {gesture.settings.kind for gesture in boxing.library.gestures.values()} == {"motion"}
    assert boxing.spot(on_guard(1)) == []
    assert boxing.spot(clip(Performer(2).rest(1).move([(0.8, GUARD, GUARD)]).rest(3))) == []


@given(st.lists(st.sampled_from(list(ON_GUARD)), min_size=2, max_size=5), st.integers(1, 1000))
def test_quick_gestures_without_a_rest_each_fire_in_order(boxing, names, seed):
    assert commands(boxing.spot(on_guard(seed, *names))) == names


def test_fingers_that_are_shown_from_a_fist_are_the_gesture_and_the_fist_is_not(data):
    recognizer, take = Recognizer(), Clip(data / "smarthome/Num1_p1_1.mp4")
    recognizer.enroll("one", take)
    assert commands(recognizer.spot(take)) == ["one"]
    assert recognizer.spot(frozen(take.track, 0)) == []


def test_a_hand_that_circles_on_the_chest_is_a_motion(data):
    recognizer, take = Recognizer(), Clip(data / "intel/please.mkv")
    assert recognizer.enroll("please", take).gesture.settings.kind == "motion"
    assert commands(recognizer.spot(take)) == ["please"]
    assert recognizer.spot(frozen(take.track, np.searchsorted(take.track.t, 1.2))) == []


def frozen(track, frame):
    """That frame, for three seconds."""
    body, hands = (None if each is None else each[[frame] * 90] for each in (track.body, track.hands))
    return clip(Track(np.arange(90) / 30, body, hands))


@given(st.sampled_from(GESTURES), st.integers(1, 1000), st.floats(-0.15, 0.15), st.floats(0, 0.02))
def test_a_camera_that_pans_and_shakes_changes_nothing(recognizer, gesture, seed, pan_m_s, shake_m):
    track = with_hands(shown(gesture, seed))
    shifts = np.random.default_rng(seed).normal(0, shake_m, (len(track.t), 3)) + np.outer(track.t, (pan_m_s, 0, 0))
    shifts = shifts.astype(np.float32)[:, None]
    moved = replace(track, body=track.body + shifts, hands=track.hands + shifts[:, None])
    assert commands(recognizer.spot(clip(moved))) == [gesture]


def test_the_arm_counts_beside_the_fingers():
    def pointing(seed, arm):
        performer = Performer(seed).rest(1).move([(0.6, DOWN, arm)]).shape("point", 0.2).rest(2.2)
        return clip(with_hands(performer.shape("slack", 0.2).move([(0.6, DOWN, DOWN)]).rest(1)))

    arms = {"overhead": ((0.2, 1, 0.1), (0, 1, 0.1)), "aside": ((1, 0.1, 0.1), (0, 1, 0.1))}
    recognizer = Recognizer()
    for name, arm in arms.items():
        recognizer.enroll(name, pointing(0, arm))
    assert [commands(recognizer.spot(pointing(1, arm))) for arm in arms.values()] == [[name] for name in arms]


def test_the_settings_for_ranking_never_change_an_event(recognizer):
    papers = Options(
        skeleton=SkeletonOptions("raw", "cityblock", window=10, neighbors=1),
        signs=SignsOptions("trajectory"),
        hands=HandsOptions(False, False, False, False, False),
    )
    performer = Performer(3)
    for gesture in GESTURES:
        performer.rest(1).perform(gesture)
    performance = clip(with_hands(performer.rest(1)))
    events, others = (each.spot(performance) for each in (recognizer, taught_with_hands(papers)))
    assert commands(events) == GESTURES
    assert [replace(event, run="") for event in events] == [replace(event, run="") for event in others]


def test_a_score_does_not_depend_on_the_other_gestures(recognizer):
    alone, performance = Recognizer(), clip(with_hands(shown("swipe", 4)))
    alone.enroll("swipe", clip(with_hands(shown("swipe"))))
    assert alone.spot(performance)[0].confidence == pytest.approx(recognizer.spot(performance)[0].confidence, abs=0.01)


@pytest.mark.parametrize("hidden", ["hip_left", "hip_right", "knee_left", "elbow_left", "pelvis"])
def test_one_hidden_joint_of_an_idle_limb_changes_nothing(recognizer, hidden):
    track = with_hands(shown("swipe", 5))
    track.body[:, JOINTS.index(hidden)] = np.nan
    assert commands(recognizer.spot(clip(track))) == ["swipe"]


def test_a_motion_with_a_pause_is_stored_whole_although_depth_sees_two_movements(data):
    take = Clip(data / "cgd/05.avi")
    assert Recognizer().enroll("lift", take).gesture.examples[0].track.t[-1] > take.duration - 0.3
