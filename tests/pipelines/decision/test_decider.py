"""The decision layer against its rules in docs/architecture.md, with made-up reports and no pipeline."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured.models.library.settings import Settings
from gestured.pipelines.candidates import Label, MotionCandidate, PersonState, PipelineScore, PoseCandidate, Report
from gestured.pipelines.decision.decider import Decider
from gestured.pipelines.options import OperatorOptions, Zone
from gestured.pipelines.spans import Span

SETTINGS = {
    "a": Settings("motion"),
    "b": Settings("motion"),
    "halt": Settings("motion", priority=True),
    "alarm": Settings("motion", priority=True, anyone=True),
    "go": Settings("pose"),
    "slow": Settings("pose"),
    "stop": Settings("pose", priority=True, resume=True),
}
MOTIONS, POSES = ([name for name, own in SETTINGS.items() if own.kind == kind] for kind in ("motion", "pose"))


def decider(**options):
    made = Decider("run", OperatorOptions(**options))
    made.learn(SETTINGS)
    return made


def motion(name, score, start=0.0, pipeline="skeleton", person=1, role="example", **fields):
    span = Span(start, start + 1)
    return MotionCandidate(label=Label(name, role), score=score, span=span, pipeline=pipeline, person=person, **fields)


def pose(name, score, entered_t, t, person=1, state="still", seen=True, role="example", **fields):
    where = {"span": Span(entered_t, t), "pipeline": "hands", "person": person} | fields
    return PoseCandidate(
        label=Label(name, role), score=score, **where, state=state, entered_t=entered_t, was_seen_entering=seen
    )


def names(made, *candidates, sensor="cam", t=3):
    people = PersonState(1, (0, 2), 0), PersonState(2, (0, 3), 0)
    return [event.gesture for event in made.step(Report(sensor, t, people, candidates)) if event.phase != "hold"]


def test_one_performance_gives_one_event():
    made = decider(anyone=True)
    assert names(made, motion("b", 0.6, pipeline="hands", channel=1, evidence=1), motion("a", 0.5, evidence=2)) == ["a"]
    assert names(made, motion("b", 0.1, start=0.2)) == [], "a later match of much the same span"
    assert names(made, motion("a", 0.1, start=0.2), sensor="other") == []
    assert names(made, motion("a", 0.5, start=0.9)) == ["a"], "a repeat"
    assert names(made, motion("b", 0.5, start=0.9, person=2)) == ["b"], "someone else"


@pytest.mark.parametrize("role", ["example", "counterexample"])
def test_what_explains_a_span_best_takes_it_even_if_it_gives_no_event(role):
    (made := decider()).set_mode(["a"])
    assert names(made, motion("a", 0.1, evidence=1), motion("b", 0.9, role=role, evidence=2)) == []
    assert names(made, motion("a", 0.9, 2, evidence=2), motion("b", 0.1, 2, role=role, evidence=1)) == ["a"]


def test_a_span_that_is_taken_in_silence_gives_no_event_through_another_pipeline_or_hand():
    rejected = motion("a", 0.5, role="counterexample", evidence=2)
    assert names(decider(), rejected, motion("a", 0.1, pipeline="hands", channel=1, evidence=1)) == []


@pytest.mark.parametrize("candidate", [motion("a", 0.9, pipeline="signs"), pose("go", 0.9, 2, 3, pipeline="signs")])
def test_an_event_names_the_pipeline_that_decided_and_then_those_that_agreed(candidate):
    """The score is fused already, so no objection stops it here."""
    by_pipeline = {"skeleton": 0.7, "alstf": 3, "signs": 1.1, "voting": None}
    scores = {name: PipelineScore(own, 1, None, None) for name, own in by_pipeline.items()}
    report = Report("cam", 3, (PersonState(1, (0, 2), 0),), [replace(candidate, pipeline_scores=scores)])
    (event,) = decider().step(report)
    assert (event.pipelines, event.explain) == (["signs", "skeleton"], scores)


@pytest.mark.parametrize(("settled", "heard"), [(2.2, []), (1.5, ["a"])])
def test_the_way_into_a_pose_is_no_motion_but_one_made_beside_a_pose_is(settled, heard):
    made, held = decider(), pose("go", 0.5, settled, settled + 0.3)
    assert names(made, held) == ["go"]
    assert names(made, held, motion("a", 0.5, start=1.9)) == heard


@pytest.mark.parametrize(("then", "heard"), [([motion("halt", 0.9, 0.1)], ["halt"]), ([], ["a"])])
def test_a_motion_waits_for_a_priority_gesture_that_is_under_way(then, heard):
    made, under_way = decider(), motion("halt", 1.3, 0.1, is_complete=False)
    assert names(made, motion("a", 0.1), under_way) == names(made, under_way, t=3.1) == []
    assert names(made, *then, t=3.2) == heard


def test_a_held_pose_gives_way_only_to_one_that_is_clearly_nearer_for_a_while():
    made = decider()

    def step(t, go, slow):
        return names(made, pose("go", go, 0, t), pose("slow", slow, 0, t), t=t)

    assert [step(1, 0.5, 0.6), step(1.1, 0.7, 0.5), step(1.2, 0.9, 0.5), step(1.3, 0.7, 0.5)] == [["go"], [], [], []]
    assert [step(1.4, 0.9, 0.5), step(1.5, 0.9, 0.5), step(1.6, 0.9, 0.5)] == [[], [], ["go", "slow"]]


@pytest.mark.parametrize(("side", "heard"), [("left", ["go", "slow"]), ("right", ["go"]), (None, ["go"])])
def test_a_limb_holds_one_pose_at_a_time_whichever_pipelines_see_them(side, heard):
    of_arm = pose("slow", 0.6, 2, 3, pipeline="skeleton", side=side)
    assert names(decider(), of_arm, pose("go", 0.4, 2, 3, channel=1, side="right")) == heard


@pytest.mark.parametrize(("score", "state", "heard"), [(0.95, "still", ["slow"]), (1.05, "moving", ["go"])])
def test_a_pose_of_both_hands_wins_over_a_half_of_it_only_if_it_matches(score, state, heard):
    both = pose("slow", score, 2, 3, state=state, side="both")
    assert names(decider(), pose("go", 0.9, 2, 3, channel=1, side="right"), both) == heard


@pytest.mark.parametrize(
    ("name", "rejected_as", "heard"),
    [("go", "go", []), ("go", "slow", []), ("stop", "stop", []), ("stop", "go", ["stop"]), ("go", "stop", ["go"])],
)
def test_a_nearer_counterexample_silences_a_pose_but_a_priority_pose_only_if_it_is_its_own(name, rejected_as, heard):
    assert names(decider(), pose(name, 0.5, 2, 3), pose(rejected_as, 0.2, 2, 3, role="counterexample")) == heard


def test_a_motion_that_was_made_before_taking_over_is_no_command():
    made, second = decider(), (PersonState(2, (0, 3), 0),)
    names(made, t=0)
    names(made, t=1.2)
    for t in (2, 3, 4):
        made.step(Report("cam", t - 0.5, second, []))
    assert made.operator.person == 2
    for t, heard in ((3.6, []), (4.6, ["a"])):
        assert [e.gesture for e in made.step(Report("cam", t, second, [motion("a", 0.5, t - 1, person=2)]))] == heard


def test_figures_that_only_the_depth_pipelines_see_command_at_one_sensor_at_a_time():
    made = decider()

    def heard(sensor, t, people=()):
        return bool(made.step(Report(sensor, t, people, [motion("a", 0.5, t - 1, "alstf", person=0)])))

    assert [heard("left", 1), heard("right", 3), heard("left", 5), heard("right", 9), heard("right", 11)] == [
        1,
        0,
        1,
        0,
        1,
    ]
    made.step(Report("left", 20, (PersonState(1, (0, 2), 0),), []))
    assert [heard("right", 21), heard("right", 23)] == [False, True], "once the tracked operator is gone"


@dataclass
class Actor:
    """Somebody before one sensor. `made` numbers the times that they have really made a pose."""

    sensor: str
    id: int
    z: float
    is_visible: bool = True
    turn: float = 0.0
    holding: str | None = None
    made: int = 0
    entered_t: float = 0.0
    was_seen_entering: bool = True
    once: list = field(default_factory=list)


@dataclass(frozen=True)
class Instant:
    """What was so when a sensor's report was made, and the events of that report."""

    t: float
    sensor: str
    actors: list
    motions: list
    operator: tuple | None
    mode: frozenset | None
    is_enrolling: bool
    disabled: frozenset
    events: list


class Room:
    """Acts a script out before two sensors at 10 fps, as ideal pipelines would report it."""

    def __init__(self, options, script):
        self.options, self.decider, self.t = options, decider(**options), 0.0
        self.actors = [Actor("left", 1, 2.0), Actor("left", 2, 3.5), Actor("right", 1, 2.5)]
        self.is_enrolling, self.disabled, self.instants, self.events = False, frozenset(), [], []
        self.wait(1.2)
        for action, *arguments in script:
            getattr(self, action)(*arguments)
            self.wait(0.1)
        self.events += self.decider.end_holds("shutdown")

    def wait(self, seconds):
        for _ in range(round(seconds * 10)):
            self.t = round(self.t + 0.1, 1)
            for sensor in ("left", "right"):
                seen = [actor for actor in self.actors if actor.sensor == sensor and actor.is_visible]
                held = [
                    pose(a.holding, 0.5, a.entered_t, self.t, a.id, seen=a.was_seen_entering) for a in seen if a.holding
                ]
                once = [candidate for actor in seen for candidate in actor.once]
                people = tuple(PersonState(actor.id, (0, actor.z), actor.turn) for actor in seen)
                self.events += (events := self.decider.step(Report(sensor, self.t, people, held + once)))
                motions, actors = [c for c in once if isinstance(c, MotionCandidate)], list(map(replace, self.actors))
                state = self.decider.operator, self.decider.mode, self.is_enrolling, self.disabled
                self.instants.append(Instant(self.t, sensor, actors, motions, *state, events))
            for actor in self.actors:
                actor.once = []

    def move(self, who, gestures):
        """One performance that matches all of them, the first best."""
        self.wait(1)
        actor = self.actors[who]
        actor.once = [motion(name, 0.5, self.t - 1, person=actor.id, evidence=-at) for at, name in enumerate(gestures)]

    def hold(self, who, gesture):
        actor = self.actors[who]
        if actor.holding:
            actor.once = [pose(actor.holding, 2, actor.entered_t, self.t, actor.id, "released")]
        actor.holding = None
        self.wait(0.3)
        actor.holding, actor.made, actor.entered_t, actor.was_seen_entering = gesture, actor.made + 1, self.t, True

    def hide_or_show(self, who):
        actor = self.actors[who]
        actor.is_visible, actor.entered_t, actor.was_seen_entering = not actor.is_visible, self.t, False

    def turn(self, who):
        self.actors[who].turn = 1.2 - self.actors[who].turn

    def step_across_the_zone(self, who):
        self.actors[who].z = 5.5 - self.actors[who].z

    def mode(self, names):
        self.events += self.decider.set_mode(names)

    def disable(self, names):
        self.disabled = frozenset(names)
        self.events += self.decider.learn({n: own.changed({"enabled": n not in names}) for n, own in SETTINGS.items()})

    def enrol_or_finish(self):
        self.is_enrolling = not self.is_enrolling
        self.events += self.decider.set_enrolling(self.is_enrolling)

    def fault(self, sensor):
        self.events += self.decider.interrupt(sensor)

    def may_command(self, instant, actor, gesture):
        is_in_zone = "zone" not in self.options or actor.z <= 3
        is_operator = self.options.get("anyone") or instant.operator == (actor.sensor, actor.id)
        return actor.is_visible and (SETTINGS[gesture].anyone or (is_in_zone and is_operator))

    def commands(self):
        for instant in self.instants:
            for event in (event for event in instant.events if event.phase in ("trigger", "begin")):
                yield (
                    instant,
                    event,
                    next(a for a in instant.actors if (a.sensor, a.id) == (event.sensor, event.person)),
                )


WHO, NAMES = st.sampled_from([0, 0, 1, 2]), st.lists(st.sampled_from(list(SETTINGS)), max_size=2)
ACTING = st.one_of(
    st.tuples(st.just("move"), WHO, st.lists(st.sampled_from(MOTIONS), min_size=1, max_size=3, unique=True)),
    st.tuples(st.just("hold"), WHO, st.sampled_from([*POSES, None])),
    st.tuples(st.just("wait"), st.sampled_from([0.2, 0.5, 2.5, 6])),
    st.tuples(st.just("hide_or_show"), WHO),
)
DISTURBING = st.one_of(
    st.tuples(st.sampled_from(["turn", "step_across_the_zone"]), WHO),
    st.tuples(st.just("mode"), st.none() | NAMES),
    st.tuples(st.just("disable"), NAMES),
    st.tuples(st.just("fault"), st.sampled_from(["left", "right"])),
    st.just(("enrol_or_finish",)),
)
OPTIONS = st.fixed_dictionaries(
    {}, optional={"anyone": st.just(True), "zone": st.just(Zone(z=(1, 3))), "engage": st.just("a")}
)
ROOMS = st.builds(Room, OPTIONS, st.lists(ACTING | ACTING | DISTURBING, min_size=15, max_size=40))
many = settings(max_examples=120)


@many
@given(ROOMS)
def test_a_command_is_of_a_gesture_that_is_on_and_from_someone_who_may_give_it(room):
    last_t = -100
    for instant, event, actor in room.commands():
        name, engage = event.gesture, room.options.get("engage")
        assert room.may_command(instant, actor, name)
        assert name not in instant.disabled
        if not SETTINGS[name].priority:
            assert not instant.is_enrolling
            assert instant.mode is None or name in {*instant.mode, engage}
            last_t = max((e.time for e in room.events if e.time <= event.time and e is not event), default=last_t)
            was_engaged = any(e.gesture == engage and e.time <= event.time for e in room.events)
            assert engage in (None, name) or (was_engaged and event.time - last_t <= 10)


@many
@given(ROOMS)
def test_a_priority_motion_is_always_heard_and_then_no_other_is(room):
    for instant in room.instants:
        for actor in (actor for actor in instant.actors if actor.sensor == instant.sensor):
            matching = {candidate.label.gesture for candidate in instant.motions if candidate.person == actor.id}
            due = {
                name
                for name in matching - instant.disabled
                if SETTINGS[name].priority and room.may_command(instant, actor, name)
            }
            heard = {e.gesture for e in instant.events if e.phase == "trigger" and e.person == actor.id}
            assert heard == due if due else len(heard) <= 1


@many
@given(ROOMS)
def test_a_pose_that_may_resume_is_held_whenever_someone_who_may_command_holds_it(room):
    for instant in room.instants:
        holders = (a for a in instant.actors if a.sensor == instant.sensor and a.holding == "stop")
        if "stop" not in instant.disabled and any(room.may_command(instant, actor, "stop") for actor in holders):
            assert any(e.gesture == "stop" and e.phase != "end" and abs(e.time - instant.t) < 0.15 for e in room.events)


@many
@given(ROOMS)
def test_holds_are_well_formed_and_renewed_only_while_somebody_holds_the_pose(room):
    for name in POSES:
        events = [event for event in room.events if event.gesture == name]
        assert [event.seq for event in events] == list(range(1, len(events) + 1))
        for before, event in pairwise([None, *events, None]):
            assert (before is None or before.phase == "end") == (event is None or event.phase == "begin")
            assert event is None or (event.reason is not None) == (event.phase == "end")
            assert not event or event.phase == "begin" or event.time - before.time < 0.41, "inside a client's lease"
    for instant in room.instants:
        for event in (event for event in instant.events if event.phase == "hold"):
            assert any(a.holding == event.gesture and room.may_command(instant, a, a.holding) for a in instant.actors)


@many
@given(ROOMS)
def test_one_making_of_a_pose_begins_at_most_one_hold_unless_it_may_resume(room):
    begins = defaultdict(int)
    for _, event, actor in room.commands():
        begins[event.gesture, actor.sensor, actor.id, actor.made] += event.phase == "begin" and event.gesture != "stop"
    assert max(begins.values(), default=0) <= 1


@many
@given(ROOMS)
def test_control_passes_only_to_someone_who_faced_a_sensor_for_two_seconds_while_the_operator_was_gone(room):
    commanded = [instant for instant in room.instants if instant.operator and instant.operator.sensor == instant.sensor]
    opened_t = 0
    for before, now in pairwise(commanded):
        opened_t = (
            now.t if now.t - before.t > 5 else opened_t
        )  # perhaps deserted, and then the nearest commands at once
        if now.operator != before.operator and now.t - opened_t > 1.1:
            assert now.t - before.t >= 1.99
            for instant in (m for m in room.instants if now.t - 1.95 < m.t <= now.t):
                assert next(a for a in instant.actors if (a.sensor, a.id) == now.operator).turn == 0


@given(ROOMS)
def test_motions_of_one_person_never_overlap(room):
    ordinary = [e for e in room.events if e.phase == "trigger" and not SETTINGS[e.gesture].priority]
    for a, b in combinations(ordinary, 2):
        assert (a.sensor, a.person) != (b.sensor, b.person) or a.end <= b.start + 0.5
