import json
import sqlite3

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestured import GesturedError
from gestured.models.exchange import BadExport, exported, imported
from gestured.models.gestures import Example, LibraryError
from gestured.models.library import Library, NameTaken
from gestured.models.stored import StoredLibrary
from tests.harness import saved, shown
from tests.processes import gestured, refusal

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
        ("UPDATE examples SET track = x'00'", "damaged"),
        ("UPDATE gestures SET settings = '{}'", "damaged"),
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


def test_an_example_that_rotted_is_named_is_not_exported_and_can_be_removed(tmp_path):
    path, content = with_wave(StoredLibrary(tmp_path / "a.db")).path, bytearray(EXAMPLES[0].to_bytes())
    content[len(content) // 2] ^= 1
    with sqlite3.connect(path) as db:
        db.execute("UPDATE examples SET track = ?", (content,))
    track = saved(shown("wave"), tmp_path / "a.npz")
    for command in (["export"], ["recognize", track], ["run", "--source", track, "--events", f"ipc://{tmp_path}/e"]):
        assert f"'wave' in {path} is damaged" in refusal(*command, "--library", path)
    assert "Removed" in gestured("remove", "wave", "--library", path).stdout
