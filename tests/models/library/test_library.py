import json
import sqlite3
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestured import GesturedError
from gestured.models.library.exports import BadExport, exported, imported
from gestured.models.library.gestures import Example, LibraryError, PackedExample
from gestured.models.library.library import Library, NameTaken
from gestured.models.library.sqlite_file import StoredLibrary
from gestured.sensors.track import Track
from tests.harness import shown

EXAMPLES = [Example(shown("wave", seed).track(fps=3)) for seed in range(3)]


def contents(library):
    return {g.name: (g.settings, [example.id for example in g.examples]) for g in library.gestures.values()}


def with_wave(library, example=0):
    library.add("wave", "motion", EXAMPLES[example], {})
    return library


names = st.sampled_from(["a", "A", "ä '\"%", "no/name"])
steps = st.one_of(
    st.tuples(st.just("add"), names, st.sampled_from(["motion", "pose"]), st.sampled_from(EXAMPLES), st.just({})),
    st.tuples(st.just("remove"), names),
    st.tuples(st.just("rename"), names, names),
    st.tuples(st.just("change"), names, st.sampled_from([{"enabled": False}, {"sensitivity": 9}])),
)


@given(st.lists(st.tuples(st.integers(0, 1), steps), max_size=8))
def test_two_users_of_one_file_act_like_one_library_in_memory(tmp_path_factory, script):
    path = tmp_path_factory.mktemp("library") / "library.db"
    users, model = [StoredLibrary(path), StoredLibrary(path)], Library()
    for user, (method, *arguments) in script:
        outcomes = []
        for library in (users[user], model):
            try:
                getattr(library, method)(*arguments)
            except GesturedError as error:
                outcomes.append(error.code)
        assert outcomes in ([], outcomes[:1] * 2)
    assert contents(StoredLibrary(path)) == contents(model)


def test_the_file_is_private_and_made_by_the_first_change(tmp_path):
    library = StoredLibrary(tmp_path / "new" / "library.db")
    assert not library.path.exists()
    with_wave(library)
    assert library.path.stat().st_mode & 0o777 == 0o600
    assert [path.name for path in library.path.parent.iterdir()] == ["library.db"]
    assert np.array_equal(StoredLibrary(library.path).gestures["wave"].examples[0].track.body, EXAMPLES[0].track.body)


def test_a_restored_backup_is_noticed(tmp_path):
    library, backup = with_wave(StoredLibrary(tmp_path / "a.db")), with_wave(StoredLibrary(tmp_path / "b.db"), 1)
    backup.path.replace(library.path)
    assert library.refresh()
    assert contents(library) == contents(backup)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("PRAGMA user_version = 99", "newer gestured"),
        ("PRAGMA application_id = 1", "another program"),
        (None, "not a database"),
    ],
)
def test_a_file_that_is_not_ours_to_use_is_left_alone(tmp_path, damage, cause):
    path = with_wave(StoredLibrary(tmp_path / "a.db")).path
    if damage:
        sqlite3.connect(path).executescript(damage)
    else:
        path.write_text("my shopping list, which is long enough to be looked at")
    before = path.read_bytes()
    with pytest.raises(LibraryError, match=cause):
        StoredLibrary(path)
    assert path.read_bytes() == before


def test_an_import_never_silently_changes_a_gesture(tmp_path):
    mine, theirs = with_wave(StoredLibrary(tmp_path / "a.db")), Library()
    theirs.add("bow", "motion", EXAMPLES[2], {"either_hand": True})
    gestures = imported(json.loads(json.dumps(exported(with_wave(theirs, 1).gestures.values()))))
    with pytest.raises(NameTaken, match="wave"):
        mine.merge(gestures, "refuse")
    assert list(StoredLibrary(mine.path).gestures) == ["wave"]
    assert mine.merge(gestures, "merge") == ["bow", "wave"]
    assert len(mine.gestures["wave"].examples) == 2
    assert mine.merge(gestures, "refuse") == [], "what is there already is no conflict"
    mine.merge(gestures, "replace")
    assert contents(StoredLibrary(mine.path)) == contents(theirs)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"name": "a/b"}, "'/'"), ({"examples": []}, "examples"), ({"examples": [{"track": "AAAA"}]}, "damaged")],
)
def test_an_export_is_not_trusted(change, cause):
    document = exported(with_wave(Library()).gestures.values())
    document["gestures"][0] |= change
    with pytest.raises(BadExport, match=cause):
        imported(document)


def test_an_import_that_is_refused_changes_nothing_also_by_counterexamples(tmp_path):
    mine, theirs = with_wave(StoredLibrary(tmp_path / "a.db")), with_wave(Library())
    theirs.add_counterexample("wave", EXAMPLES[1])
    before, gestures = mine.path.read_bytes(), imported(exported(theirs.gestures.values()))
    with pytest.raises(NameTaken, match="wave"):
        mine.merge(gestures, "refuse")
    assert mine.path.read_bytes() == before
    assert mine.merge(gestures, "merge") == ["wave"]
    assert len(mine.gestures["wave"].counterexamples) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"t": np.arange(12.0) * 20}, "may not be longer"), ({"t": np.arange(12.0)[::-1]}, "never go back")],
)
def test_what_could_not_be_read_back_is_not_stored(tmp_path, change, cause):
    library, track = with_wave(StoredLibrary(tmp_path / "a.db")), Track(np.arange(12.0), EXAMPLES[0].track.body[:12])
    with pytest.raises(GesturedError, match=cause):
        library.add_counterexample("wave", Example(replace(track, **change)))
    assert (
        library.gestures["wave"].counterexamples == StoredLibrary(library.path).gestures["wave"].counterexamples == ()
    )


@pytest.mark.parametrize(("fps", "is_taken"), [(120, True), (1000, True), (1200, False), (100_000, False)])
def test_the_frame_rate_of_a_new_example_is_limited(fps, is_taken):
    t = np.r_[np.arange(3000) / fps, 60]  # the last frame hides the burst from an average
    content = Track(t, np.ones((len(t), 20, 3), np.float32)).to_bytes()
    with nullcontext() if is_taken else pytest.raises(GesturedError, match="1,000 frames a second"):
        PackedExample.checked(content)
    assert PackedExample("stored before there was a limit", content).damage is None
