"""A stateful property test of the real daemon. Each action has a model of its effect, which an export must match.

The actions are drawn from a seed and not by Hypothesis, which would replay them against a daemon's timing to shrink.
"""

import json
import math
import os
import random
import re
import signal
import threading
import time
from collections import Counter
from contextlib import ExitStack
from itertools import pairwise

import zmq

from gestured import Recognizer
from gestured.client import LEASE_S, Subscriber
from gestured.models.library.exports import imported
from gestured.models.library.sqlite_file import StoredLibrary
from tests.faults import holding_arguments
from tests.harness import clip, flip_a_byte, shown
from tests.loads import in_base64
from tests.processes import Daemon, wait_for

NAMES = "a", "b", "ü ✌", "d"
_SETTLING_S = 0.3  # after a fault is over, until the messages about it have been sent
_LOOP_S = 2.1  # of the performer, who holds 'stop' once in it


class RandomUse:
    """`model` has each gesture's count of examples and its sensitivity.

    The priority pose 'stop' is held again and again throughout, and 'twin' is that very performance.
    """

    ACTIONS = {  # noqa: RUF012
        **dict.fromkeys(("enroll", "change", "rename", "remove", "reimport", "bad_request", "listen"), 3),
        **dict.fromkeys(("reload", "kill_child", "slow_client", "search", "abandon_enrolment"), 2),
        **dict.fromkeys(("switch_twin", "switch_mode"), 2),
        **dict.fromkeys(("kill_during_enrolment", "harm_the_file"), 1),
    }

    def __init__(self, daemon, library, seed, resources):
        self.daemon, self.library, self.dice, self.resources = daemon, library, random.Random(seed), resources
        self.model = {"stop": (1, 1.0), "twin": (1, 1.0)}
        self.takes = [in_base64(shown(name, seed).track(15)) for name in ("swipe", "circle", "clap")]
        self.context = resources.enter_context(zmq.Context())
        self.context.linger = 0
        self.done, self.holds = Counter(), 0
        self.faults = []  # the spans of time in which a hold may end early, or lose its renewals
        self.killed_runs = set()

    @classmethod
    def run(cls, home, seed, steps):
        arguments, phases, finished = holding_arguments(home), [], threading.Event()
        recognizer = Recognizer(library=home / "library.db")
        recognizer.library.rename("stop", "twin")
        recognizer.enroll("stop", clip(shown("stop", 5)), priority=True)
        with Daemon(home, *arguments) as daemon, ExitStack() as resources:

            def be_a_robot():
                with Subscriber(daemon.events) as subscriber:
                    while not finished.is_set() or subscriber.held:
                        if (event := subscriber.poll(0.1)) and event.gesture == "stop":
                            phases.append(event.phase[0])

            (robot := threading.Thread(target=be_a_robot)).start()
            resources.callback(robot.join)
            resources.callback(finished.set)
            use = cls(daemon, home / "library.db", seed, resources)
            for action in use.dice.choices(list(cls.ACTIONS), list(cls.ACTIONS.values()), k=steps):
                print(action, use.model)
                getattr(use, action)()
                use.done[action] += 1
                assert use.exported() == use.model
            use.listen()
            use.faults.append((time.monotonic(), math.inf))
            daemon.process.terminate()
            daemon.finish()
        assert re.fullmatch("(bh*e)+", "".join(phases)), "as the client tells it"
        assert summarised(StoredLibrary(use.library).intact()) == use.model
        use.check_the_wire()
        return use

    def check_the_wire(self):
        for run in {message["run"] for _, message in self.daemon.heard}:
            own = [(topic, message) for topic, message in self.daemon.heard if message["run"] == run]
            held = [message for topic, message in own if topic == "gesture/stop/"]
            # A subscriber that has to connect again misses the first messages of a run, and a killed run has no last.
            pattern = "(bh*e)*" + "(bh*)?" * (run in self.killed_runs)
            assert re.fullmatch(pattern, "".join(message["phase"][0] for message in held))
            self.holds += sum(message["phase"] == "begin" for message in held)
            assert all(m["reason"] == "released" or self._in_fault(m) for m in held if m["phase"] == "end")
            begins = pairwise(message for message in held if message["phase"] == "begin")
            assert all(_sent_t(b) - _sent_t(a) < 1.5 * _LOOP_S or self._has_fault(a, b) for a, b in begins), (
                "always heard"
            )
            assert not any(topic == "gesture/twin/" for topic, _ in own), "and never taken for its twin"
            renewals = [(a, b) for a, b in pairwise(held) if a["phase"] != "end" and not self._in_fault(b)]
            beats = pairwise(message for topic, message in own if topic == "heartbeat/")
            assert all(_sent_t(b) - _sent_t(a) < LEASE_S for a, b in (*renewals, *beats))

    def _in_fault(self, message):
        return any(start <= _sent_t(message) <= end + _SETTLING_S for start, end in self.faults)

    def _has_fault(self, first, last):
        return any(start <= _sent_t(last) and _sent_t(first) <= end + _SETTLING_S for start, end in self.faults)

    def exported(self):
        self.daemon.drain()
        return summarised(imported(self.daemon.ask(op="export")["library"]))

    def expect(self, succeeds, **request):
        reply = self.daemon.ask(request)
        assert reply["ok"] == succeeds, (request["op"], reply)
        return succeeds

    def fault(self, cause, is_over):
        started = time.monotonic()
        cause()
        wait_for(is_over, 60)
        self.daemon.drain()
        self.daemon.expect("heartbeat/", state="ok", problems=[], timeout_s=60)
        self.faults.append((started, time.monotonic()))

    def _enrolment(self):
        name = self.dice.choice(NAMES)
        examples, sensitivity = self.model.get(name, (0, 1.0))
        request = {"op": "enroll", "name": name, "kind": "motion", "track": self.dice.choice(self.takes)}
        return request, self.model | {name: (examples + 1, sensitivity)}

    def enroll(self):
        request, self.model = self._enrolment()
        self.expect(True, **request)

    def change(self):
        name, sensitivity = self.dice.choice(NAMES), self.dice.choice([0.5, 0.75, 1.0])
        if self.expect(name in self.model, op="set", name=name, sensitivity=sensitivity):
            self.model[name] = self.model[name][0], sensitivity

    def rename(self):
        name, to = self.dice.sample(NAMES, 2)
        if self.expect(name in self.model and to not in self.model, op="rename", name=name, to=to):
            self.model[to] = self.model.pop(name)

    def remove(self):
        if self.expect((name := self.dice.choice(NAMES)) in self.model, op="remove", name=name):
            del self.model[name]

    def switch_twin(self):
        self.expect(True, op="set", name="twin", enabled=self.dice.random() < 0.5)
        self.listen()

    def switch_mode(self):
        self.expect(True, op="mode", gestures=self.dice.choice([None, [], ["twin"]]))
        self.listen()

    def reimport(self):
        document, conflict = self.daemon.ask(op="export")["library"], self.dice.choice(["refuse", "merge", "replace"])
        self.expect(True, op="import", library=document, conflict=conflict)

    def search(self):
        matches = self.daemon.ask(op="search", track=self.dice.choice(self.takes))["matches"]
        assert {match["gesture"] for match in matches} == self.model.keys()

    def bad_request(self):
        whole = json.dumps(self._enrolment()[0]).encode()
        at = self.dice.randrange(200, len(whole) - 200)
        # Longer than a zip header, some of whose fields mean nothing.
        cut, damaged = whole[:at], whole[:at] + b"A" * 100 + whole[at + 100 :]
        for frames in ([cut], [damaged], [whole, whole], [self.dice.randbytes(99)], [b"[" * at], [b" " * (3 << 20)]):
            assert self.daemon.ask(frames)["error"]["code"] in ("bad_request", "bad_source")

    def listen(self):
        self.daemon.drain()
        self.daemon.expect("gesture/stop/", phase="hold")

    def slow_client(self):
        """One never reads its events, and another never its replies. Both stay until the end."""
        deaf, asking = (self.resources.enter_context(self.context.socket(kind)) for kind in (zmq.SUB, zmq.DEALER))
        deaf.rcvhwm = asking.rcvhwm = 1
        deaf.subscribe("")
        deaf.connect(self.daemon.events)
        asking.connect(self.daemon.control)
        for _ in range(100):
            asking.send_json({"op": self.dice.choice(["status", "list", "view", "export"])})

    def abandon_enrolment(self):
        def abandon():
            with self.daemon.send({"op": "capture", "timeout_s": 600}):
                self.daemon.expect("enrollment/", state="waiting")

        self.fault(abandon, lambda: self.daemon.ask(op="status")["state"] == "ok")

    def reload(self):
        self.fault(self.daemon.reload, lambda: True)

    def kill_child(self):
        role, id_ = self.dice.choice(sorted(item for item in self.daemon.children().items() if item[0] != "analysis"))
        print("   ", role)
        self.fault(lambda: os.kill(id_, signal.SIGKILL), lambda: self.daemon.children().get(role, id_) != id_)
        if role not in ("worker", "sensor"):
            self.faults.pop()  # a robot must notice nothing

    def kill_during_enrolment(self):
        """It is stored whole or not at all, and certainly if it was acknowledged."""
        request, enrolled = self._enrolment()
        self.killed_runs.add(self.daemon.ask(op="status")["run"])
        with self.daemon.send(request) as sock:
            was_acknowledged = sock.poll(self.dice.choice([5, 20, 50, 200])) and sock.recv_json()["ok"]
            self.daemon.process.kill()
        self.fault(self.daemon.restart, lambda: True)
        found = self.exported()
        assert found in ([enrolled] if was_acknowledged else [enrolled, self.model])
        self.model = found

    def harm_the_file(self):
        harms = os.unlink, lambda path: os.truncate(path, 0), lambda path: flip_a_byte(path, "stop")
        self.dice.choice(harms)(self.library)
        self.daemon.expect_problem("has lost")
        assert self.exported() == self.model
        self.expect(True, op="repair")


def summarised(gestures):
    return {gesture.name: (len(gesture.examples), gesture.settings.sensitivity) for gesture in gestures}


def _sent_t(message):
    return message["monotonic"] + message.get("age_ms", 0) / 1000
