import json
from types import SimpleNamespace

import pytest

from gestured.evaluation.scoring import Tally
from gestured.evaluation.suite import Row, SuiteError, read_suite
from gestured.sensors.simulation.performer import Performer
from tests.harness import saved, shown
from tests.processes import gestured, refusal

CLEAN = "episode,role,file,label,start,end\n1,enroll,d/a.npz,grüß,,\n1,spot,d/b.npz,grüß,1.5,2.25\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "suite.csv").write_bytes(text.encode(encoding))
    return [(row.role, row.file, row.label, row.start, row.end) for row in read_suite(tmp_path / "suite.csv")]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n").replace("d/", "d\\"), "utf-8-sig"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        ("sep=;\n" + CLEAN.replace(",", ";").replace("1.5", "1,5"), "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("My gestures,,,,,\n\n" + CLEAN.replace("\n", "\n,,,,,\n"), "utf-8"),
        (
            CLEAN.replace(",", " , ").replace("role", "Role").replace("spot", "SPOT").replace("start", "Start (s)"),
            "utf-8",
        ),
        ('Label,notes,File,Role,End,Start\ngrüß,"a, b",d/a.npz,Enrol\nGrüß,,d/b.npz,spot,"2,25",1.5\n', "utf-8"),
    ],
)
def test_a_suite_as_spreadsheets_save_it(tmp_path, text, encoding):
    expected = [("enroll", tmp_path / "d/a.npz", "grüß", None, None), ("spot", tmp_path / "d/b.npz", "grüß", 1.5, 2.25)]
    assert read(tmp_path, text, encoding) == expected


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("label", "name", "no header"),
        ("start", "started at", "'started at'"),
        ("spot", "find", "line 3: the role"),
        ("1.5", "soon", "line 3: 'soon' is no number"),
        ("1.5", '"1,500"', "decimals or thousands"),
        ("1.5", "1,5", "more cells"),
        ("1.5", "3", "before the end"),
        ("1,spot", ",spot", "line 3 has no episode"),
        ("a.npz,grüß", "a.npz,", "line 2: a gesture's name"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, cause):
    with pytest.raises(SuiteError, match=cause):
        read(tmp_path, CLEAN.replace(old, new))


def test_spotting_is_scored_by_the_rules():
    truth = [Row(0, "", "spot", None, *row) for row in (("a", 1, 2), ("b", 4, 5), ("c", 7, 8), ("?", 10, 12))]
    said = (
        ("a", "trigger", 2.2),  # a hit, thanks to the slack
        ("a", "trigger", 1.5),  # a repeat
        ("c", "begin", 4.5),  # the wrong gesture
        ("c", "hold", 7.5),  # no command
        ("a", "trigger", 11),  # ignored
    )
    tally = Tally()
    tally.add_stream(
        truth, [SimpleNamespace(gesture=g, phase=p, start=t, end=t, time=t + 0.1) for g, p, t in said], 1800
    )
    figures = tally.figures()["spot"]
    expected = {"recall": 1 / 3, "f1": 1 / 3, "false_per_hour": 4, "median_delay_s": 0.3, "levenshtein": 1 / 3}
    assert {key: figures[key] for key in expected} == pytest.approx(expected)
    assert tally.confusions == {("a", "a"): 1, (None, "a"): 1, ("b", "c"): 1, ("c", None): 1}


def test_evaluate_reports_a_users_suite(tmp_path):
    performer = Performer(3).rest(1).perform("wave").fidget(2).perform("clap").rest(1)
    for name, track in (
        ("wave", shown("wave")),
        ("clap", shown("clap")),
        ("still", Performer().rest(2)),
        ("long", performer),
    ):
        saved(track, tmp_path / f"{name}.npz")
    wave, clap = (f"{cue.start:.2f},{cue.end:.2f}" for cue in performer.cues)
    suite = tmp_path / "suite.csv"
    suite.write_text(
        "episode,role,file,label,start,end\n1,enroll,wave.npz,$\\wave$,,\n1,enroll,still.npz,clap,,\n"
        f"1,spot,long.npz,$\\wave$,{wave}\n1,spot,long.npz,clap,{clap}\n"
        f"2,enroll,clap.npz,clap,,\n2,rank,long.npz,clap,{clap}\n2,rank,long.npz,$\\wave$,{wave}\n"
    )
    figures = json.loads(gestured("evaluate", suite, "--json", "--confusions", tmp_path / "c.png").stdout)
    assert [refused["line"] for refused in figures["refused"]] == [3]
    assert (figures["rank"]["top1"], figures["spot"]["recall"], figures["spot"]["false_events"]) == (0.5, 0.5, 0)
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")
    assert "50.0%" in gestured("evaluate", suite, "--pipelines", "signs").stdout
    (tmp_path / "clap.npz").unlink()
    assert "line 6" in refusal("evaluate", suite)
