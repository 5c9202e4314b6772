"""A damaged library costs what is damaged and nothing else, and says so."""

import random
import re
import sqlite3
from contextlib import closing

import pytest

from gestured import GesturedError, Recognizer
from gestured.models.library.exports import exported, imported
from gestured.models.library.gestures import Example, LibraryError
from gestured.models.library.sqlite_file import StoredLibrary
from tests.harness import clip, flip_a_byte, saved, shown, taught
from tests.processes import commands, gestured

_UNPACKED_SIZE_TOP_BYTE = 27  # in an entry of a zip file's directory


def contents(library):
    """Without the sensitivity: the format has no checksum that would tell one digit of it from another."""
    return {
        g.name: (g.settings.changed({"sensitivity": 1}), [e.track.body.tobytes() for e in g.material])
        for g in library.intact()
    }


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    library = StoredLibrary(tmp_path_factory.mktemp("whole") / "library.db")
    for seed, name in enumerate(("wave", "wave", "stop", "clap")):
        library.add(name, "motion", Example(shown("wave", seed).track(fps=8)), {})
    return library


def check_flip(whole, at, bit):
    before = whole.path.read_bytes()
    (path := whole.path.with_name("damaged.db")).write_bytes(
        before[:at] + bytes([before[at] ^ 1 << bit]) + before[at + 1 :]
    )
    try:
        library = StoredLibrary(path)
    except LibraryError:
        tracks = (example.content for gesture in whole.intact() for example in gesture.material)
        assert not any(before[max(at - 8, 0) : at + 8] in track for track in tracks), "only SQLite's own structure"
        return
    assert library.problems() or contents(library) == contents(whole)
    assert len(imported(exported(library.intact()))) == len(library.intact())


def test_a_flipped_bit_anywhere_is_harmless_or_is_reported(whole):
    content, dice = whole.path.read_bytes(), random.Random(0)
    used = [at for at, byte in enumerate(content) if byte]
    near_names = [found.start() + at for found in re.finditer(rb"wave|motion|\.npy", content) for at in range(-8, 8)]
    for at in dice.sample(used, 150) + dice.sample(near_names, 150):
        check_flip(whole, at, dice.randrange(8))
    check_flip(whole, content.index(b"PK\1\2") + _UNPACKED_SIZE_TOP_BYTE, 5)


@pytest.mark.parametrize(
    ("damage", "problem", "heard"),
    [
        ("UPDATE examples SET track = x'00' WHERE gesture = 'wave'", "so 'wave' cannot be heard", ["stop"]),
        ("UPDATE examples SET track = 7 WHERE gesture = 'wave'", "so 'wave' cannot be heard", ["stop"]),
        ("DELETE FROM examples WHERE gesture = 'wave'", "'wave' has lost its examples", ["stop"]),
        ("UPDATE gestures SET settings = '{' WHERE name = 'wave'", "settings of 'wave' are damaged", ["stop"]),
        ("DELETE FROM gestures WHERE name = 'wave'", "settings of 'wave' are damaged", ["stop"]),
        ("INSERT INTO examples VALUES ('wave', 5, 'x', x'00', 0)", "example 2 of 'wave' is", ["wave", "stop"]),
        ("INSERT INTO examples VALUES ('wave', 0, 'x', x'00', 1)", "counterexample 1 of 'wave'", ["wave", "stop"]),
    ],
)
def test_the_rest_is_heard_and_the_damaged_gesture_can_be_removed(tmp_path, caplog, damage, problem, heard):
    path = taught("wave", "stop", library=tmp_path / "library.db").library.path
    with closing(sqlite3.connect(path)) as db:
        db.executescript(damage)
    recognizer = Recognizer(library=path)
    assert commands(recognizer.spot(clip(shown("wave", 1).perform("stop", hold_s=1).rest(1)))) == heard
    assert problem in caplog.text
    assert recognizer.enroll("clap", clip(shown("clap"))).warnings == []
    recognizer.library.remove("wave")
    assert Recognizer(library=path).problems() == []


def test_commands_name_a_damaged_example_work_around_it_and_drop_it_when_asked(tmp_path):
    recognizer = taught("wave", "stop", library=(path := tmp_path / "library.db"))
    recognizer.enroll("wave", clip(shown("wave", 1)))
    flip_a_byte(path, "wave")
    track = saved(shown("wave", 2), tmp_path / "a.npz")
    for command in (["list"], ["export"], ["recognize", track], ["search", track]):
        done = gestured(*command, "--library", path)
        assert done.stderr.count("example 1 of 'wave' is damaged") == 1
        assert "wave" in done.stdout
    gestured("export", tmp_path / "backup.json", "--library", path)
    assert "so it stays" in gestured("export", tmp_path / "backup.json", "--library", path, status=1).stderr
    assert "Repaired 'wave'" in gestured("repair", "--library", path).stdout
    assert [len(gesture.examples) for gesture in StoredLibrary(path).gestures.values()] == [1, 1]


def test_a_gesture_that_another_program_removes_is_not_kept(tmp_path):
    mine = taught("wave", "stop", library=tmp_path / "library.db").library
    for name in ("wave", "stop"):
        StoredLibrary(mine.path).remove(name)
        mine.refresh()
        with pytest.raises(GesturedError, match="no gesture named"):
            mine.known(name)
    assert mine.problems() == []
