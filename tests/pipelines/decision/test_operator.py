"""Who commands, when, and what can be said about it."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from gestured import Clip, Recognizer
from gestured.models.library.exports import exported, imported
from gestured.pipelines.options import OperatorOptions, Options, Zone
from gestured.sensors.frames import Frame
from gestured.sensors.recordings.writer import write_recording
from gestured.sensors.simulation.performer import DOWN, MOTIONS, Performer
from gestured.sensors.source import open_recording
from tests.harness import clip, filmed, saved, scene, shown, taught
from tests.processes import commands, gestured


def together(recognizer, *performers, gone=lambda id_, t: False):
    """Each stands a metre behind the one before, and is listed before them. The events that are no renewals."""
    tracks = [performer.rest(max(14 - performer.now, 0.1)).track() for performer in performers]
    frames = [
        Frame(row[0].t, people=tuple(
            replace(f.people[0], id=id_, body=f.people[0].body + np.float32([id_, 0, id_ - 1]))
            for id_, f in reversed(list(enumerate(row, 1))) if not gone(id_, f.t)
        ))
        for row in zip(*(track.frames() for track in tracks), strict=False)
    ]  # fmt: skip
    return [(e.gesture, e.reason or e.person) for e in recognizer.spot(scene(frames)) if e.phase != "hold"]


def knowing(**operator):
    recognizer = Recognizer(options=Options(operator=OperatorOptions(**operator)))
    recognizer.library.merge(list(taught("wave", "swipe", "stop").library.gestures.values()), "refuse")
    return recognizer


def pair():
    return Performer(1).rest(2).perform("wave"), Performer(2).rest(5).perform("swipe").perform("stop", hold_s=1)


def test_the_nearest_commands_unless_a_zone_or_anyone_is_chosen():
    others = [("swipe", 2), ("stop", 2), ("stop", "released")]
    assert together(knowing(), *pair()) == [("wave", 1)]
    assert together(knowing(zone=Zone(z=(3, 5))), *pair()) == others
    assert together(knowing(zone=Zone(x=(-1, 0))), *pair()) == []
    assert together(knowing(anyone=True), *pair()) == [("wave", 1), *others]
    (recognizer := knowing()).library.change("stop", {"anyone": True})
    assert together(recognizer, *pair()) == [("wave", 1), *others[1:]]


def test_the_zone_also_limits_everybody_but_not_a_gesture_that_is_for_anyone():
    recognizer = knowing(anyone=True, zone=Zone(z=(1, 3)))
    assert together(recognizer, *pair()) == [("wave", 1)]
    recognizer.library.change("stop", {"anyone": True})
    assert together(recognizer, *pair()) == [("wave", 1), ("stop", 2), ("stop", "released")]


@pytest.mark.parametrize("anyone", [False, True])
def test_whoever_cannot_be_placed_in_the_zone_does_not_command(anyone):
    def heard(track, **operator):
        recognizer = Recognizer(options=Options(operator=OperatorOptions(anyone, **operator)))
        recognizer.enroll("circle", take)
        return commands(recognizer.spot(clip(track)))

    take, tracked = clip(filmed(shown("circle"), keep_people=True)), filmed(shown("circle", 6), keep_people=True)
    untracked = replace(tracked, body=None)
    assert heard(untracked) == heard(tracked, zone=Zone(z=(1, 3))) == ["circle"]
    assert heard(untracked, zone=Zone(z=(1, 3))) == []


@pytest.mark.parametrize(("first_s", "second_s"), [(3, 5), (7, 2)], ids=["handed over", "joined and left"])
def test_two_people_hold_one_gesture_with_one_begin_and_one_end(first_s, second_s):
    first, second = (
        Performer(1).rest(1).perform("stop", hold_s=first_s),
        Performer(2).rest(3).perform("stop", hold_s=second_s),
    )
    assert together(knowing(anyone=True), first, second) == [("stop", 1), ("stop", "released")]
    assert together(knowing(anyone=True), first, second, gone=lambda id_, t: id_ == 1 and t > 4.5) == [
        ("stop", 1),
        ("stop", "released"),
    ], "the second lets go in view, after the first was lost"


def test_someone_who_was_hidden_while_another_held_the_gesture_holds_it_on():
    first, second = Performer(1).rest(1).perform("stop", hold_s=6), Performer(2).rest(1).perform("stop", hold_s=20)
    events = together(knowing(anyone=True), first, second, gone=lambda id_, t: id_ == 2 and 4 < t < 5)
    assert [reason for _, reason in events[1:]] == ["shutdown"]


@pytest.mark.parametrize(("turn", "heard"), [(0, [("wave", 2)]), (70, [])])
def test_someone_else_takes_over_only_after_facing_the_camera_for_two_seconds(turn, heard):
    first = Performer(1).rest(1).perform("stop", hold_s=9)
    second = Performer(2, turn_deg=turn).rest(3).perform("swipe").rest(2).perform("wave")
    events = together(knowing(), first, second, gone=lambda id_, t: id_ == 1 and t > 3)
    assert events == [("stop", 1), ("stop", "person_lost"), *heard]


def test_an_engage_gesture_opens_a_window_that_priority_gestures_do_without():
    recognizer = knowing(engage="wave", engage_s=3)
    recognizer.library.change("stop", {"priority": True})
    performer = Performer(3).perform("swipe").perform("stop").perform("wave").perform("swipe").rest(4).perform("swipe")
    assert commands(recognizer.spot(clip(performer))) == ["stop", "wave", "swipe"]


def test_of_two_real_people_side_by_side_only_the_larger_is_heard(data, tmp_path):
    recognizer = Recognizer()
    for number in (1, 2, 3):
        recognizer.enroll(str(number), Clip(data / f"cgd/0{number}.avi"))

    def beside(near, far, name):
        small = cv2.resize(getattr(far, name), (256, 192), interpolation=cv2.INTER_NEAREST)
        return np.hstack([np.pad(small, [(48, 0), (0, 0), (0, 0)][: small.ndim], "edge"), getattr(near, name)])

    pairs = zip(*(open_recording(data / f"cgd/0{number}.avi").frames() for number in (1, 3)), strict=False)
    write_recording(tmp_path / "both.mkv", (Frame(a.t, beside(a, b, "color"), beside(a, b, "depth")) for a, b in pairs))
    assert commands(recognizer.spot(Clip(tmp_path / "both.mkv"))) == ["1"]


def test_a_mode_switches_gestures_and_a_rejected_movement_no_longer_fires(start, tmp_path):
    library = taught("swipe", "wave", library=tmp_path / "library.db").library
    sloppy = [(0.6, DOWN, ((-0.1, -0.6, 1), (-0.8, 0, 0.7))), *MOTIONS["swipe"][1:], (0.5, DOWN, DOWN)]
    track = saved(Performer(4).rest(0.8).move(sloppy).rest(0.8).perform("wave", 1.5).rest(0.3), tmp_path / "cam.npz")
    daemon = start("--source", track, "--library", library.path, "--loop")
    assert (
        daemon.ask(op="reject")["error"]["code"]
        == daemon.ask(op="mode", gestures=["x"])["error"]["code"]
        == "not_found"
    )
    gestured("mode", "swipe", "--control", daemon.control)
    daemon.expect("gesture/swipe/", seq=2)
    assert set(commands(daemon.gestures)) == {"swipe"}
    assert "'swipe'" in gestured("reject", "--control", daemon.control).stdout
    daemon.ask(op="mode", gestures=None)
    daemon.expect("gesture/wave/", seq=2)
    assert commands(daemon.gestures).count("swipe") == 2

    recognizer = Recognizer()
    recognizer.library.merge(imported(exported(Recognizer(library=library.path).library.gestures.values())), "refuse")
    assert commands(recognizer.spot(Clip(track))) == ["wave"]
    assert commands(recognizer.spot(clip(shown("swipe", 9)))) == ["swipe"]


def test_events_say_why(tmp_path):
    recognizer = Recognizer(library=tmp_path / "library.db")
    for gesture in ("circle", "swipe"):
        recognizer.enroll(gesture, clip(filmed(shown(gesture), keep_people=True)))
    arguments = (
        "recognize",
        saved(filmed(shown("circle", 6), keep_people=True), tmp_path / "a.npz"),
        "--library",
        tmp_path / "library.db",
    )
    explain = json.loads(gestured(*arguments, "--json").stdout)["explain"]
    assert set(explain) == {"skeleton", "signs", "alstf", "voting"}
    assert all(v["runner_up"] == "swipe" and v["score"] < v["runner_up_score"] for v in explain.values())
    assert (
        f"skeleton  score {explain['skeleton']['score']:.2f} of 1.00, then 'swipe'"
        in gestured(*arguments, "--explain").stdout
    )
