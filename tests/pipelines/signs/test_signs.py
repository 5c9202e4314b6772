import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestured import Clip, Recognizer
from gestured.evaluation.suite import read_suite
from gestured.pipelines.matching import index
from gestured.pipelines.matching.index import Distances
from gestured.pipelines.matching.ranking import nearest
from gestured.pipelines.options import Options
from gestured.pipelines.signs.options import SignsOptions
from gestured.sensors.sides import mirrored_body
from gestured.sensors.simulation.performer import MOTIONS, Performer
from tests.harness import clip, saved, shown, taught
from tests.processes import commands, gestured, refusal


@given(st.integers(0, 1000), st.integers(1, 70), st.floats(0, 1))
def test_pruning_changes_no_answer_whatever_the_bounds(seed, top, tightness):
    random = np.random.default_rng(seed)
    distances = random.integers(1, 30, (2, 60)).astype(np.float32)  # with ties
    distances[random.random((2, 60)) < 0.1] = np.nan
    searches = [Distances(row * random.uniform(tightness, 1, 60), row.__getitem__) for row in distances]
    assert nearest(searches, [1, 0.5], top) == nearest(searches, [1, 0.5], None)[:top]


@pytest.fixture(scope="module")
def dictionary(data):
    """Forty real signs of hands alone, and an unseen signer's queries."""
    rows = read_suite(data / "wlasl-signs.csv")
    labels = sorted({row.label for row in rows})[:40]
    recognizer = Recognizer(["signs"])
    for row in rows:
        if row.role == "enroll" and row.label in labels:
            recognizer.enroll(row.label, Clip(row.file))
    return recognizer, [(row.label, Clip(row.file).track) for row in rows if row.role == "rank" and row.label in labels]


def test_units_slots_place_and_a_left_handed_signer_change_no_answer(dictionary):
    recognizer, queries = dictionary
    random = np.random.default_rng(0)
    for _, track in queries:
        hands = track.hands * np.float32([-640, 640, 640]) + 50
        swapped = random.random(len(hands)) < 0.5
        hands[swapped] = hands[swapped, ::-1]
        plain, changed = (recognizer.rank(clip(each), 1)[0] for each in (track, replace(track, hands=hands)))
        assert (changed.gesture, changed.score) == (plain.gesture, pytest.approx(plain.score, abs=0.01))


def test_jitter_and_lost_hands_rarely_change_the_answer(dictionary):
    recognizer, queries = dictionary
    random, kept = np.random.default_rng(0), 0
    for _, track in queries:
        hands = track.hands + random.normal(0, 0.002, track.hands.shape).astype(np.float32)
        hands[random.random(hands.shape[:2]) < 0.2] = np.nan
        best = recognizer.rank(clip(track), 1)[0].gesture
        kept += best in [match.gesture for match in recognizer.rank(clip(replace(track, hands=hands)), 3)]
    assert kept >= 0.9 * len(queries)


def test_a_pruned_search_of_real_signs_is_the_start_of_the_full_one(dictionary, monkeypatch):
    monkeypatch.setattr(index, "PARAMS", replace(index.PARAMS, max_ridge_examples=0))  # as in a dictionary of thousands
    recognizer = Recognizer(["signs"])
    recognizer.library.merge(list(dictionary[0].library.gestures.values()), "refuse")
    for _, track in dictionary[1]:
        assert recognizer.rank(clip(track), 3) == recognizer.rank(clip(track))[:3]


@pytest.mark.parametrize("features", ["full", "trajectory"])
def test_a_body_alone_is_enough(features):
    recognizer = Recognizer(["signs"], options=Options(signs=SignsOptions(features)))
    for gesture in MOTIONS:
        recognizer.enroll(gesture, clip(shown(gesture)))
    for gesture in MOTIONS:
        track = Performer(5, height_m=1.5).rest(0.5).perform(gesture, 1.2).rest(0.5).track()
        assert recognizer.rank(clip(track))[0].gesture == gesture
        assert commands(recognizer.spot(clip(track))) == [gesture]
        assert (
            features != "full"
            or recognizer.rank(clip(replace(track, body=mirrored_body(track.body))))[0].gesture == gesture
        )


def test_gestures_of_bodies_and_of_hands_share_a_library(dictionary):
    recognizer, (label, track) = taught("wave"), dictionary[1][0]
    assert recognizer.rank(clip(track)) == []
    recognizer.enroll(label, clip(track))
    assert [(match.gesture, match.score > 0) for match in recognizer.rank(clip(track))] == [
        (label, True),
        ("wave", False),
    ]


def test_a_dictionary_is_enrolled_from_a_folder_or_a_suite_and_searched(tmp_path):
    folder, library = tmp_path / "signs", ("--library", tmp_path / "a.db")
    (folder / "wave").mkdir(parents=True)
    for name, track in {
        "wave/1": shown("wave"),
        "wave/2": shown("wave", 1),
        "clap": shown("clap"),
        "dull": Performer().rest(2),
    }.items():
        saved(track, folder / f"{name}.npz")
    (folder / "._clap.npz").write_text("a Mac was here")
    saved(shown("clap"), folder / "clap.landmarks.npz")  # what `record` puts beside a video
    for settings in ([], ["--priority"]):
        done = gestured("enroll", "--from", folder, *library, *settings)
    assert "dull.npz: neither" in done.stderr
    (folder / "more.csv").write_text("role,file,label\nenroll,../swipe.npz,swipe\nrank,clap.npz,clap\n")
    saved(shown("swipe"), tmp_path / "swipe.npz")
    gestured("enroll", "--from", folder / "more.csv", *library)
    listed = json.loads(gestured("list", "--json", *library).stdout)["gestures"]
    assert [(g["name"], g["examples"], g["priority"]) for g in listed] == [
        ("clap", 1, True),
        ("wave", 2, True),
        ("swipe", 1, False),
    ]

    query = shown("wave", 9).track()
    matches = json.loads(gestured("search", saved(query, tmp_path / "q.npz"), "--top", 2, "--json", *library).stdout)[
        "matches"
    ]
    assert (len(matches), matches[0]["gesture"]) == (2, "wave")
    assert "nothing that can be compared" in refusal(
        "search", saved(replace(query, body=query.body * np.nan), tmp_path / "q.npz"), *library
    )


def test_a_daemon_ranks_a_recording_as_its_library_file_does(start, tmp_path):
    library = taught(*MOTIONS, library=tmp_path / "library.db").library.path
    daemon = start("--source", saved(Performer().rest(30), tmp_path / "cam.npz"), "--library", library)
    search = "search", saved(shown("clap", 4), tmp_path / "query.npz"), "--top", 3
    assert gestured(*search, "--control", daemon.control).stdout == gestured(*search, "--library", library).stdout
    daemon.drain()
    assert "enrolling" not in {message.get("state") for _, message in daemon.heard}
    assert daemon.ask(op="search", track="AAAA")["error"]["code"] == "bad_source"
