"""The trials of tests/faults.py at full length, and a soak: `python -m benchmarks.faults [WORD…]` picks by name."""

import base64
import sys
import time
from itertools import cycle, islice

import numpy as np

from benchmarks.setting import private_home, usage
from tests.faults import FAULTS, fault_round, holding_arguments, killed_while_enrolling, malformed_requests
from tests.harness import filmed, shown
from tests.processes import Daemon


def faults(home):
    with Daemon(home, *holding_arguments(home)) as daemon:
        ended_s, back_s = np.max([fault_round(daemon, *fault) for fault in islice(cycle(FAULTS), 50)], axis=0)
    print(f"50 processes killed or frozen: holds ended within {ended_s:.2f} s, and began again within {back_s:.1f} s")


def kills(home):
    acknowledged, stored = killed_while_enrolling(home, 100)
    print(f"100 kills while enrolling: {len(acknowledged - stored)} of {len(acknowledged)} acknowledged gestures lost")


def requests(home):
    with Daemon(home, *holding_arguments(home)) as daemon:
        started, count = time.monotonic(), len(malformed_requests(daemon, 10_000))
        seconds, dropped = time.monotonic() - started, daemon.ask(op="status")["sensors"]["held"]["dropped"]
        daemon.drain()
        states = {message["state"] for topic, message in daemon.heard[-int(10 * seconds) :] if topic == "heartbeat/"}
    print(f"{count} malformed requests answered in {seconds:.1f} s: {dropped} frames dropped, states {states}")


def soak(home, minutes=20):
    take = base64.b64encode(filmed(shown("swipe"), keep_people=True).to_bytes()).decode()
    with Daemon(home, *holding_arguments(home)) as daemon:
        for minute in range(1, minutes + 1):
            for _ in range(15):
                assert daemon.ask(op="enroll", name="new", track=take)["ok"]
                time.sleep(3.5)
                assert daemon.ask(op="remove", name="new")["ok"]
            if minute in (2, minutes // 2, minutes):
                _, megabytes, descriptors = usage(daemon)
                print(f"soak, minute {minute}: {megabytes:.0f} MB, {descriptors} descriptors", flush=True)


if __name__ == "__main__":
    for trial in (faults, kills, requests, soak):
        if trial.__name__ in sys.argv or not sys.argv[1:]:
            with private_home() as folder:
                trial(folder)
