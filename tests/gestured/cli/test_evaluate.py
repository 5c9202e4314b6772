import json
import re

import pytest

from gestured.evaluation.causes import CAUSES
from gestured.evaluation.sensitivities import SENSITIVITIES
from tests.harness import saved, shown
from tests.processes import gestured, refusal


@pytest.fixture
def suite(tmp_path):
    """With one hit, one gesture that is labelled where nobody moves, and one that was never taught."""
    saved(shown("wave"), tmp_path / "wave.npz")
    saved(shown("wave").rest(6), tmp_path / "long.npz")
    (path := tmp_path / "$\\my$ <suite>.csv").write_text(
        "role,file,label,start,end\nenroll,wave.npz,wave\n"
        "spot,long.npz,wave,1,4\nspot,long.npz,wave,6,7\nspot,long.npz,clap,8,9\n"
    )
    return path


def rows(output):
    return [re.split(r"  +", line) for line in output.splitlines()]


def test_the_table_shows_causes_and_points_and_both_pictures_are_drawn(suite, tmp_path):
    done = gestured("evaluate", suite, "--trade-off", tmp_path / "t.SVG", "--confusions", tmp_path / "c.pdf")
    table = rows(done.stdout)
    at = table.index(["cause of a miss", "times"])
    assert table[at + 1 : at + 4] == [["enrolled wrongly", "1"], ["not proposed", "1"], [""]]
    assert ["1 (default)", "66.7%", "0", "0.0"] in table
    assert "$\\my$ &lt;suite&gt;.csv" in (tmp_path / "t.SVG").read_text()
    assert (tmp_path / "c.pdf").read_bytes().startswith(b"%PDF")


def test_json_has_every_cause_and_no_trade_off_unless_it_is_asked_for(suite):
    figures = json.loads(gestured("evaluate", suite, "--json").stdout)
    assert figures["spot"]["misses"] == dict.fromkeys(CAUSES, 0) | {"enrolled wrongly": 1, "not proposed": 1}
    assert figures["trade_off"] is None


def test_a_suite_without_gestures_gives_the_false_events_alone(suite, tmp_path):
    suite.write_text("role,file,label\nenroll,wave.npz,wave\nspot,long.npz,")
    points = json.loads(gestured("evaluate", suite, "--json", "--trade-off", tmp_path / "t.png").stdout)["trade_off"]
    assert [(point["sensitivity"], point["missed"]) for point in points] == [(own, None) for own in SENSITIVITIES]
    assert points[-1]["false_events"] >= 1
    assert (tmp_path / "t.png").read_bytes().startswith(b"\x89PNG")


def test_a_trade_off_that_cannot_be_drawn_is_refused_at_once(suite, tmp_path):
    suite.write_text("role,file,label\nenroll,absent.npz,wave\nrank,absent.npz,wave")
    picture = tmp_path / "t.png"
    for arguments, message in (
        ([tmp_path / "t.jpg"], "--trade-off needs the name of a .png"),
        ([tmp_path / "absent/t.png"], "in a folder that exists"),
        ([picture, "--confusions", picture], "a file each"),
    ):
        assert message in gestured("evaluate", suite, "--trade-off", *arguments, status=2).stderr
    assert "no 'spot' row" in refusal("evaluate", suite, "--trade-off", picture)
    assert not picture.exists()
