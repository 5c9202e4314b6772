"""What the ring and the sockets add to a frame: `python -m benchmarks.transport`.

A 1280×720 colour and depth frame is written to the ring by one process at 30 fps. The daemon's own worker, supervisor
and publisher carry it to a SUB socket in a fourth. Only the pipelines are left out: each frame is a gesture.
"""

import asyncio
import json
import multiprocessing
import socket
import time
from dataclasses import replace
from multiprocessing.connection import Connection

import numpy as np
import zmq

from gestured.daemon.child import Child
from gestured.daemon.messages import WorkerSetup
from gestured.daemon.ring import Ring, RingWriter
from gestured.daemon.sockets import Publisher, bound
from gestured.daemon.worker import Worker
from gestured.models.settings import Settings
from gestured.pipelines.arbiter import Arbiter
from gestured.pipelines.base import Candidate, Report
from gestured.pipelines.engine import Stream
from gestured.pipelines.options import Options
from gestured.sensors.frames import Frame

FRAMES, WARM_UP = 1800, 30


def sensor(ring):
    random = np.random.default_rng(0)
    color, depth = random.integers(0, 255, (720, 1280, 3), np.uint8), random.integers(0, 4000, (720, 1280), np.uint16)
    writer, frame = RingWriter(ring), Frame(0, color, depth, people=())
    while True:
        time.sleep(1 / 30)
        writer.write(replace(frame, t=time.monotonic()))


def worker(ring, channel):
    Stream.step = lambda _, f: Report("cam", f.t, (1,), [Candidate("g", "motion", 0.5, f.t - 0.01, f.t, "none", 1)])
    Worker(WorkerSetup(Options(), ring, 0, False), Connection(channel.detach())).serve()


def supervisor(channel, endpoints):
    async def relay(publisher):
        reader, writer = await asyncio.open_connection(sock=channel)
        await Child("worker", writer).listen(reader, lambda done: [*map(publisher.gesture, arbiter.step(done.report))])

    arbiter = Arbiter()
    arbiter.learn({"g": Settings("motion")})
    with bound(zmq.Context(), zmq.PUB, "tcp://127.0.0.1:*", "events") as events:
        endpoints.put(events.getsockopt_string(zmq.LAST_ENDPOINT))
        asyncio.run(relay(Publisher(events, arbiter.run)))


def main():
    fork = multiprocessing.get_context("fork")
    ring, (ours, theirs), endpoints = Ring.create(readers=1), socket.socketpair(), fork.SimpleQueue()
    for role, arguments in ((sensor, [ring]), (worker, [ring, theirs]), (supervisor, [ours, endpoints])):
        fork.Process(target=role, args=arguments, daemon=True).start()
    subscriber = zmq.Context().socket(zmq.SUB)
    subscriber.subscribe("gesture/")
    subscriber.connect(endpoints.get())
    added_ms = []
    for _ in range(WARM_UP + FRAMES):
        captured = json.loads(subscriber.recv_multipart()[1])["time"]
        added_ms.append((time.time() - captured) * 1000)
    median, p99 = np.percentile(added_ms[WARM_UP:], [50, 99])
    print(f"capture to subscriber over {FRAMES} frames: median {median:.2f} ms, p99 {p99:.2f} ms")


if __name__ == "__main__":
    main()
