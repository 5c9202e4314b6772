"""The files in released/ are in the formats that their names give, as released, and from the simulated performer."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from gestured import Recognizer
from gestured.models.library.exports import exported, imported
from gestured.models.library.settings import Settings
from gestured.sensors.simulation.performer import Performer
from tests.harness import clip, filmed, shown
from tests.processes import commands, gestured

RELEASED = Path(__file__).with_name("released")
CONTENT = {
    "wave": (Settings("motion", either_hand=True, sensitivity=1.25), 2, 1),
    "Sieg ✌": (Settings("motion", priority=True, anyone=True), 1, 0),
    "circle": (Settings("motion"), 1, 0),
    "stop": (Settings("pose", enabled=False), 1, 0),
}


@pytest.mark.parametrize("file", sorted(RELEASED.iterdir()), ids=lambda file: file.name)
def test_what_a_release_stored_opens_whole_and_works(file, tmp_path):
    path = tmp_path / "library.db"
    shutil.copy(file, path) if file.suffix == ".db" else gestured("import", file, "--library", path)
    recognizer = Recognizer(library=path)
    gestures = recognizer.library.gestures.values()
    assert {g.name: (g.settings, len(g.examples), len(g.counterexamples)) for g in gestures} == CONTENT
    now, then = imported(exported(gestures)), imported(json.loads((RELEASED / "export-1.json").read_text()))
    assert [e.id for g in now for e in g.material] == [e.id for g in then for e in g.material]
    assert "Imported 0" in gestured("import", RELEASED / "export-1.json", "--library", path).stdout

    performer = Performer(3).rest(1).perform("wave", other_hand=True).rest(1).perform("victory", hold_s=1).rest(1)
    assert commands(recognizer.spot(clip(performer.track(noise_m=0.002, hands=True)))) == ["wave", "Sieg ✌"]
    assert commands(recognizer.spot(clip(filmed(shown("circle", 2))))) == ["circle"]


def test_a_take_with_depth_at_36_fps_that_a_release_stored_opens_whole(tmp_path):
    path = shutil.copy(RELEASED.with_name("library-1-at-36-fps.db"), tmp_path / "library.db")
    recognizer = Recognizer(library=path)
    (example,) = imported(exported(recognizer.library.intact()))[0].examples
    assert min(np.diff(example.track.crops.t)) < 0.03
    assert commands(recognizer.spot(clip(filmed(shown("swipe", 2, speed=1.5))))) == ["swipe"]
