"""The product as its users meet it: the command, and plain pyzmq sockets.

The client's tests use this on Python 3.10 too, where it can import nothing of gestured.
"""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import zmq

ROOT = Path(__file__).parent.parent
PYTHON = os.environ.get("GESTURED_TEST_PYTHON", sys.executable)  # the one that gestured is installed in
COMMAND = str(Path(PYTHON).with_name("gestured"))


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def compiled(source, target, *flags):
    need(shutil.which("cc"), "a C compiler")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", target, ROOT / "tests" / source, *flags], check=True)
    return target


def gestured(*arguments, status=0, **options):
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=200, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def refusal(*arguments):
    """The one line with which a command fails."""
    (line,) = gestured(*arguments, status=1).stderr.splitlines()
    return line


def commands(events):
    """The gestures that a robot would act on."""
    events = [event if isinstance(event, dict) else vars(event) for event in events]
    return [event["gesture"] for event in events if event["phase"] in ("trigger", "begin")]


def wait_for(condition, timeout_s=10):
    deadline = time.monotonic() + timeout_s
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return outcome


def free_endpoint():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@contextmanager
def squatter(endpoint):
    """Tries again and again to bind the test's own port. Its list gains an entry whenever it can."""
    successes, done = [], threading.Event()

    def keep_trying():
        while not done.wait(0.0005):
            with suppress(OSError), socket.create_server(("127.0.0.1", int(endpoint.rpartition(":")[2]))):
                successes.append(time.monotonic())

    (thread := threading.Thread(target=keep_trying)).start()
    try:
        yield successes
    finally:
        done.set()
        thread.join()


class Daemon:
    def __init__(self, home, *arguments, until="ok", env=None, events=None):
        self.folder = Path(tempfile.mkdtemp(dir=home))
        self.events, self.control = events or f"ipc://{self.folder}/events", f"ipc://{self.folder}/control"
        self._context = zmq.Context()
        self._context.linger = 0
        self._subscriber = self._context.socket(zmq.SUB)
        self._subscriber.reconnect_ivl = 10
        self._subscriber.subscribe("")
        self._subscriber.connect(self.events)
        self.heard = []
        self._until = until
        self._command = [COMMAND, "run", "--events", self.events, "--control", self.control, *map(str, arguments)]
        self._env, self.process = os.environ | (env or {}), None
        self.restart()

    def restart(self):
        if self.process:
            self.process.wait(10)
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self._command, stderr=log, env=self._env)

    def reload(self):
        """Returns when it is ready again, or has refused the configuration."""
        known = len(self.log)
        self.process.send_signal(signal.SIGHUP)
        wait_for(lambda: re.search("ready with|configuration stays: ", self.log[known:]), 30)
        self.drain()

    def drain(self):
        while self._subscriber.poll(0):
            self.listen()

    def __enter__(self):
        try:
            self.expect("heartbeat/", state=self._until, timeout_s=90)
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(10)
        self._context.destroy()
        assert "Traceback" not in self.log, self.log

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def gestures(self):
        return [message for topic, message in self.heard if topic.startswith("gesture/")]

    def children(self):
        """Process ids by role."""
        ids = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split()
        titles = {}
        for id_ in ids:
            with suppress(OSError):  # it has just ended
                titles[Path(f"/proc/{id_}/cmdline").read_text().strip("\0 ")] = int(id_)
        return {title.split()[1]: id_ for title, id_ in titles.items() if title.startswith("gestured ")}

    def send(self, request):
        sock = self._context.socket(zmq.REQ)
        sock.rcvtimeo = 40_000
        sock.connect(self.control)
        sock.send_multipart(request if isinstance(request, list) else [json.dumps(request).encode()])
        return sock

    def ask(self, request=None, **fields):
        with self.send(fields if request is None else request) as sock:
            return sock.recv_json()

    def expect(self, topic, timeout_s=15, **fields):
        deadline = time.monotonic() + timeout_s
        while time.monotonic() < deadline:
            if self.listen():
                if self.heard[-1][0] == topic and fields.items() <= self.heard[-1][1].items():
                    return self.heard[-1][1]
            elif self.process.poll() is not None:
                break
        raise AssertionError(f"no {topic} with {fields}: {self.gestures[-3:]} {self.log}")

    def expect_problem(self, pattern, timeout_s=15):
        """The first heartbeat that has such a problem."""
        deadline = time.monotonic() + timeout_s
        while not re.search(pattern, "\n".join((beat := self.expect("heartbeat/"))["problems"])):
            assert time.monotonic() < deadline, beat["problems"]
        return beat

    def finish(self):
        """Listen until the daemon exits, which must be with 0."""
        while self.listen() or self.process.poll() is None:
            pass
        assert self.process.returncode == 0, self.log
        return self.gestures

    def listen(self):
        if ready := self._subscriber.poll(200):
            topic, payload = self._subscriber.recv_multipart()
            self.heard.append((topic.decode(), json.loads(payload)))
        return ready
