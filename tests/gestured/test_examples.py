import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace

from gestured.sensors.simulation.performer import Performer
from tests.harness import saved
from tests.processes import ROOT, gestured, need, wait_for


def test_all_examples_hear_a_pose_and_the_robot_stops_when_the_daemon_dies(start, tmp_path):
    need(shutil.which("c++") and os.access("/usr/include/zmq.h", os.R_OK), "a C++ compiler and libzmq3-dev")
    examples, library = ROOT / "examples", tmp_path / "library.db"
    subprocess.run(
        ["c++", "-std=c++17", "-Wall", "-Werror", examples / "subscriber.cpp", "-lzmq", "-o", tmp_path / "cpp"],
        check=True,
    )
    gestured("starter", "--library", library)
    track = Performer().rest(3).perform("open", hold_s=30).track(hands=True)
    daemon = start("--source", saved(replace(track, body=None), tmp_path / "cam.npz"), "--library", library)
    programs = {
        "plain": ([sys.executable, examples / "subscriber.py"], "open_palm begin", "open_palm hold"),
        "c++": ([tmp_path / "cpp"], 'gesture/open_palm/ {"v":1', "silent: stop the robot"),
        "robot": ([sys.executable, examples / "controller.py"], "driving at 0.00 m", " m: fault"),
    }
    with ExitStack() as running:
        for name, (command, *_) in programs.items():
            output = running.enter_context((tmp_path / name).open("w"))
            process = subprocess.Popen(command, stdout=output, env=os.environ | {"GESTURED_EVENTS": daemon.events})
            running.enter_context(process)
            running.callback(process.kill)
        daemon.expect("gesture/open_palm/", seq=5)
        wait_for(lambda: all(before in (tmp_path / name).read_text() for name, (_, before, _) in programs.items()))
        daemon.process.kill()
        wait_for(lambda: all(after in (tmp_path / name).read_text() for name, (_, _, after) in programs.items()), 2)
