from itertools import combinations

import numpy as np
import pytest

from gestured import Clip, Recognizer
from gestured.evaluation.run import evaluate
from gestured.evaluation.sensitivities import SENSITIVITIES
from gestured.evaluation.spool import FrameSpool
from gestured.evaluation.suite import SuiteError
from gestured.evaluation.trade_off_picture import trade_off_figure
from gestured.models.library.settings import BadRequest
from gestured.pipelines.options import OperatorOptions, Options
from gestured.sensors.files import WriteError
from gestured.sensors.simulation.performer import Performer
from gestured.sensors.track import Track
from tests.harness import clip, filmed, saved, shown, taught
from tests.processes import commands


@pytest.fixture
def suite(tmp_path):
    """Two episodes share a stream of a swipe and a clap. In the second, its clap is a false event."""
    performer = Performer(4).rest(1).perform("swipe", 1.2).rest(1).perform("clap").rest(1)
    for name, track in (("swipe", shown("swipe")), ("clap", shown("clap")), ("stream", performer)):
        saved(track, tmp_path / f"{name}.npz")
    (tmp_path / "suite.csv").write_text(
        "episode,role,file,label,start,end\n"
        f"1,enroll,swipe.npz,swipe\n1,spot,stream.npz,swipe,1,{performer.cues[0].end}\n"
        "2,enroll,clap.npz,clap\n2,spot,stream.npz,\n"
    )
    return tmp_path / "suite.csv"


def test_each_point_is_what_that_setting_gives(suite):
    figures, stream = evaluate(suite, Options(), (2, 0.25, 1)).figures(), Clip(suite.with_name("stream.npz"))
    strict, default, lenient = points = figures["trade_off"]
    assert [point["sensitivity"] for point in points] == [0.25, 1, 2]
    for point in points:
        swipes, claps = (
            len(commands(taught(name, sensitivity=point["sensitivity"]).spot(stream))) for name in ("swipe", "clap")
        )
        assert point["recall"] == 1 - point["missed"] == min(swipes, 1)
        assert point["false_events"] == swipes + claps - point["recall"]
        assert point["false_per_hour"] == pytest.approx(point["false_events"] * 1800 / stream.duration)
    assert (strict["missed"], lenient["missed"]) == (1, 0)
    assert strict["false_events"] < lenient["false_events"]
    assert default["recall"] == figures["spot"]["recall"]
    assert figures | {"trade_off": None} == evaluate(suite, Options()).figures()


def test_a_stream_is_read_once_and_matched_once_for_each_sensitivity(suite, monkeypatch):
    reads, passes, frames, events_in = [], [], Clip.frames, Recognizer.events_in

    def counted(recognizer, frames, *others, **named):
        if len(frames := list(frames)) == length:
            passes.extend(gesture.settings.sensitivity for gesture in recognizer.library.gestures.values())
        return events_in(recognizer, frames, *others, **named)

    length = len(Clip(suite.with_name("stream.npz")).track.t)
    monkeypatch.setattr(Clip, "frames", lambda own, tracking: reads.append(own.path.stem) or frames(own, tracking))
    monkeypatch.setattr(Recognizer, "events_in", counted)
    evaluate(suite, Options(), SENSITIVITIES)
    assert reads == ["stream"] * 2
    assert sorted(passes) == sorted(SENSITIVITIES * 2)


def test_a_warning_is_not_repeated_for_each_sensitivity(suite, caplog):
    evaluate(suite, Options(operator=OperatorOptions(engage="clap")), (0.5, 1, 2))
    assert ["'clap'" in message for message in caplog.messages] == [True]


def test_what_cannot_give_a_trade_off_is_refused_before_any_take_is_read(suite):
    suite.with_name("swipe.npz").write_bytes(b"no track")
    with pytest.raises(BadRequest, match="sensitivity"):
        evaluate(suite, Options(), (1, 3))
    suite.write_text("role,file,label\nenroll,swipe.npz,swipe\nrank,swipe.npz,swipe")
    with pytest.raises(SuiteError, match="no 'spot' row"):
        evaluate(suite, Options(), SENSITIVITIES)


def test_the_spool_gives_back_people_and_crops_as_often_as_it_is_asked():
    frames = list(clip(filmed(shown("swipe"), keep_people=True)).frames())
    with FrameSpool() as spool:
        assert all(a is b for a, b in zip(spool.record(frames), frames, strict=True))
        for _ in range(2):
            np.testing.assert_equal(Track.of(list(spool.replay())).arrays, Track.of(frames).arrays)


def test_a_spool_that_cannot_be_written_says_how_to_move_it(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    with pytest.raises(WriteError, match="TMPDIR"), FrameSpool():
        pass


def drawn(missed, rates):
    rows = zip(SENSITIVITIES, missed, rates, strict=True)
    points = [{"sensitivity": own, "missed": share, "false_per_hour": rate} for own, share, rate in rows]
    return trade_off_figure(points, "suite.csv").axes[0]


@pytest.mark.parametrize(
    ("missed", "rates", "labels", "default"),
    [
        (
            [0.9, 0.5, 0.2, 0.11, 0.1, 0.1, 0.1],
            [0, 0, 0.5, 2, 2.1, 40, 900],
            [*map("{:g}".format, SENSITIVITIES)],
            [2, 0.11],
        ),
        ([1, 1, 0.5, 0, 0, 0, 0], [0] * 7, ["0.5 to 0.7", "0.85", "1 to 2"], [0, 0]),
        ([1, 0, 0, 0, 0, 0, 1], [None] * 7, ["0.5, 2", "0.7 to 1.4"], [0, 0]),
        ([None] * 7, [0, 0, 0, 3, 3, 8, 50], [*map("{:g}".format, SENSITIVITIES)], [1, 3]),
    ],
    ids=["crowded", "no false events", "no duration", "no gestures"],
)
def test_the_picture_labels_every_point_legibly_and_marks_the_default(missed, rates, labels, default):
    axes = drawn(missed, rates)
    assert sorted(text.get_text() for text in axes.texts) == sorted(labels)
    assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in combinations(axes.texts, 2))
    curve, mark = axes.lines
    assert mark.get_xydata().tolist() == [default]
    assert all(axes.viewLim.fully_contains(x, y) for x, y in curve.get_xydata())
