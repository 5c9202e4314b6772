"""What the ring and the sockets add to a frame: `python -m benchmarks.transport`.

A 1280×720 colour and depth frame is written to the ring by one process at 30 fps. The daemon's own worker, supervisor
and publisher carry it to a SUB socket in a fourth. Only the pipelines are left out: each frame is a gesture.

Beside it runs the floor: eight bytes through as many bare pipes. A virtual machine can take milliseconds to wake an
idle core, so both are measured again with the cores kept awake by loops of the lowest priority.
"""

import asyncio
import json
import multiprocessing
import os
import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import zmq

from gestured.daemon.messages import WorkerSetup
from gestured.daemon.process.child import Child
from gestured.daemon.publisher import Publisher
from gestured.daemon.ring import Ring, RingWriter
from gestured.daemon.worker import Worker
from gestured.models.library.settings import Settings
from gestured.pipelines.candidates import UNTRACKED, Label, MotionCandidate, Report
from gestured.pipelines.decision.decider import Decider
from gestured.pipelines.options import OperatorOptions, Options
from gestured.pipelines.spans import Span
from gestured.pipelines.stream import Stream
from gestured.sensors.frames import Frame
from gestured.sensors.process.channel import Channel

FRAMES, WARM_UP = 600, 30
fork = multiprocessing.get_context("fork")


def sensor(ring):
    random = np.random.default_rng(0)
    color, depth = random.integers(0, 255, (720, 1280, 3), np.uint8), random.integers(0, 4000, (720, 1280), np.uint16)
    writer, frame = RingWriter(ring), Frame(0, color, depth, people=())
    while True:
        time.sleep(1 / 30)
        writer.write(replace(frame, t=time.monotonic()))


def worker(ring, channel):
    def step(_stream, frame):
        span = Span(frame.t - 0.01, frame.t)
        motion = MotionCandidate(label=Label("g"), score=0.5, span=span, pipeline="none", person=UNTRACKED)
        return Report("cam", frame.t, (), [motion])

    Stream.step = step
    Worker(Channel(channel), WorkerSetup("cam", Options(), ring, False)).serve()


def supervisor(channel, endpoints):
    async def relay(publisher):
        await Child("worker", channel, lambda done: [*map(publisher.gesture, decider.step(done.report))]).gone.wait()

    decider = Decider("run", OperatorOptions())
    decider.learn({"g": Settings("motion")})
    with zmq.Context().socket(zmq.PUB) as events:
        endpoints.put(f"tcp://127.0.0.1:{events.bind_to_random_port('tcp://127.0.0.1')}")
        asyncio.run(relay(Publisher(events, "run")))


@contextmanager
def running(*jobs):
    processes = [fork.Process(target=job, args=arguments) for job, *arguments in jobs]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in reversed(processes):
            process.kill()


def through_gestured():
    ring, (ours, theirs), endpoints = Ring.create(), Channel.pair(), fork.SimpleQueue()
    jobs = (worker, ring, theirs), (supervisor, ours, endpoints), (sensor, ring)
    with running(*jobs), zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
        subscriber.subscribe("gesture/")
        subscriber.connect(endpoints.get())
        return [-json.loads(subscriber.recv_multipart()[1])["time"] + time.time() for _ in range(WARM_UP + FRAMES)]


def through_bare_pipes():
    def source(end):
        while True:
            time.sleep(1 / 30)
            end.send(time.monotonic())

    def hop(before, after):
        while True:
            after.send(before.recv())

    (a, to_a), (b, to_b), (c, to_c) = (fork.Pipe() for _ in range(3))
    with running((source, to_a), (hop, a, to_b), (hop, b, to_c)):
        return [-c.recv() + time.monotonic() for _ in range(WARM_UP + FRAMES)]


def keep_awake(core):
    os.sched_setaffinity(0, [core])
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    while True:
        pass


def main():
    for cores, loops in (("may sleep", []), ("kept awake", [(keep_awake, core) for core in os.sched_getaffinity(0)])):
        for way in (through_gestured, through_bare_pipes):
            with running(*loops):
                median, p99 = np.percentile(way()[WARM_UP:], [50, 99]) * 1000
            print(f"cores {cores:<10}  {way.__name__:<18}  median {median:5.2f} ms  p99 {p99:5.2f} ms")


if __name__ == "__main__":
    main()
