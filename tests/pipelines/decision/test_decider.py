from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestured.models.library.settings import Settings
from gestured.pipelines.decision.decider import Decider
from gestured.pipelines.protocol import Candidate, Report


def decider():
    made = Decider()
    made.learn(
        {
            "a": Settings("motion"),
            "b": Settings("motion"),
            "stop": Settings("motion", priority=True),
            "pose": Settings("pose"),
        }
    )
    return made


def motion(name, score, start=0.0, pipeline="skeleton", person=1):
    return Candidate(name, "motion", score, start, start + 1, pipeline, person)


def names(made, *candidates, sensor="cam"):
    return [(event.gesture, event.pipelines) for event in made.step(Report(sensor, 9, (1, 2), candidates))]


def test_one_performance_gives_one_event():
    made = decider()
    assert names(made, motion("b", 0.6), motion("a", 0.5), motion("a", 0.7, pipeline="signs")) == [
        ("a", ["skeleton", "signs"])
    ]
    assert names(made, motion("a", 0.1, start=0.2), sensor="other") == []
    assert names(made, motion("a", 0.5, start=0.9)) == [("a", ["skeleton"])], "a repeat"
    assert names(made, motion("b", 0.5, start=0.9, person=2)) == [("b", ["skeleton"])], "someone else"


@pytest.mark.parametrize(("settled", "heard"), [(8.2, []), (7.5, [("a", ["skeleton"])])])
def test_the_way_into_a_pose_is_no_motion_but_one_made_beside_a_pose_is(settled, heard):
    made, pose = decider(), Candidate("pose", "pose", 0.5, settled, settled + 0.3, "hands", 1)
    assert names(made, pose) == [("pose", ["hands"])]
    assert names(made, pose, motion("a", 0.5, start=7.9)) == heard


def test_priority_wins_over_a_better_score():
    assert names(decider(), motion("a", 0.1), motion("stop", 0.9)) == [("stop", ["skeleton"])]


@given(
    st.lists(st.sampled_from(["held", "held", "held", "released", "gone", "fault", "enroll", "resume"]), max_size=60)
)
def test_whatever_happens_holds_are_well_formed_and_never_resume_after_a_fault(script):
    made, events, settled = decider(), [], None
    for step, what in enumerate(script):
        t = step / 5
        if what in ("held", "released", "gone"):
            settled = (t if settled is None else settled) if what == "held" else None
            held = [Candidate("pose", "pose", 0.5, settled, t, "skeleton", 1)] if what == "held" else []
            events += made.step(Report("cam", t, () if what == "gone" else (1,), held))
        else:
            events += made.end_holds("fault", "cam") if what == "fault" else made.set_enrolling(what == "enroll")
    events += made.end_holds("shutdown")
    holding, begins = False, defaultdict(int)
    for seq, event in enumerate(events, 1):
        assert (event.seq, holding) == (seq, event.phase != "begin")
        assert (event.reason is not None) == (event.phase == "end")
        holding = event.phase != "end"
        begins[event.start] += event.phase == "begin"
    assert not holding
    assert max(begins.values(), default=0) <= 1
