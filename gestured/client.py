"""Hear and control a gestured daemon. This one file needs only pyzmq, so it can be copied onto a robot.

with Subscriber() as gestures:
    for event in gestures:
        print(event.gesture, event.phase)
"""

from __future__ import annotations

import json
import os
import tempfile
import time
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import zmq

LEASE_S = 0.4
SILENCE_S = 0.5
_LONGEST_TAKE_S = 30.0  # with the pauses that end it


class ClientError(Exception):
    """`code` is the daemon's error code, or `timeout`, `no_daemon` or `bad_endpoint`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Event(SimpleNamespace):
    """Has every field of the message as an attribute."""

    run: str
    seq: int
    gesture: str
    phase: str
    confidence: float
    start: float
    end: float
    time: float
    sensor: str
    person: int
    side: str | None
    reason: str | None


def default_events() -> str:
    return os.environ.get("GESTURED_EVENTS") or "tcp://127.0.0.1:5870"


def own_control() -> str:
    """Where a daemon that this user starts listens."""
    if endpoint := os.environ.get("GESTURED_CONTROL"):
        return endpoint
    if folder := os.environ.get("RUNTIME_DIRECTORY"):
        return f"ipc://{folder}/control.sock"
    if folder := os.environ.get("XDG_RUNTIME_DIR"):
        return f"ipc://{folder}/gestured/control.sock"
    shared = Path(tempfile.gettempdir()) / f"gestured-{os.getuid()}"
    shared.mkdir(mode=0o700, exist_ok=True)
    if shared.lstat().st_uid != os.getuid():
        raise ClientError("bad_endpoint", f"{shared} belongs to another user: set XDG_RUNTIME_DIR")
    return f"ipc://{shared}/control.sock"


def default_control() -> str:
    """This user's daemon, or else the system's if there is one."""
    own, system = own_control(), "ipc:///run/gestured/control.sock"
    return system if not os.environ.get("GESTURED_CONTROL") and is_absent(own) and not is_absent(system) else own


def is_absent(endpoint: str) -> bool:
    """Whether it is certain, without waiting, that no daemon listens there."""
    return endpoint.startswith("ipc://") and not os.access(endpoint[len("ipc://") :], os.F_OK)


def _connected(kind: int, endpoint: str) -> zmq.Socket[bytes]:
    sock: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
    sock.linger, sock.ipv6 = 0, "[" in endpoint
    try:
        sock.connect(endpoint)
    except zmq.ZMQError as error:
        sock.close()
        raise ClientError("bad_endpoint", f"cannot connect to {endpoint}: {zmq.strerror(error.errno or 0)}") from None
    return sock


class Control:
    """Each request has a socket of its own, so one that timed out cannot block or confuse the next."""

    def __init__(self, endpoint: str | None = None, timeout_s: float = 5.0) -> None:
        self.endpoint, self.timeout_s = endpoint or default_control(), timeout_s

    def request(self, op: str, /, **fields: Any) -> dict[str, Any]:
        """The reply to any request of docs/protocol.md. Raises `ClientError` if it is a refusal, or none comes."""
        patience_s = self.timeout_s
        if op in ("enroll", "search") and fields.get("wait", True):
            patience_s += fields.get("timeout_s", 15) + _LONGEST_TAKE_S
        with _connected(zmq.REQ, self.endpoint) as sock:
            sock.send_json({"op": op, **fields})
            if not sock.poll(int(patience_s * 1000)):
                raise ClientError("timeout", f"no answer from {self.endpoint}: is `gestured run` running?")
            reply: dict[str, Any] = json.loads(sock.recv())
        if not reply["ok"]:
            raise ClientError(reply["error"]["code"], reply["error"]["message"])
        return reply

    def enroll(self, name: str, **options: Any) -> dict[str, Any]:
        return self.request("enroll", name=name, **options)

    def status(self) -> dict[str, Any]:
        return self.request("status")


class Holds:
    """Sees to it that every hold has one `begin` and one `end`, whatever is lost. Is told the time."""

    def __init__(self) -> None:
        self._renewed: dict[str, tuple[float, Event]] = {}

    @property
    def names(self) -> set[str]:
        return set(self._renewed)

    @property
    def deadline(self) -> float:
        return min((renewed + LEASE_S for renewed, _ in self._renewed.values()), default=float("inf"))

    def admit(self, event: Event, now: float) -> list[Event]:
        held = event.gesture in self._renewed
        if event.phase == "trigger":
            return [event]
        if event.phase != "begin" and not held:
            return []  # its start was missed or its lease ran out: the pose has to be made anew
        ended = [self._end(event.gesture)] if held and event.phase == "begin" else []
        self._renewed[event.gesture] = now, event
        if event.phase == "end":
            del self._renewed[event.gesture]
        return [*ended, event]

    def expire(self, now: float) -> list[Event]:
        return [self._end(name) for name, (renewed, _) in list(self._renewed.items()) if now >= renewed + LEASE_S]

    def _end(self, name: str) -> Event:
        return Event(**{**vars(self._renewed.pop(name)[1]), "phase": "end", "reason": "fault"})


class Subscriber:
    """Events of all gestures, or of the named ones. A hold whose renewals stop is ended here, with reason `fault`."""

    def __init__(self, endpoint: str | None = None, gestures: Iterable[str] | None = None) -> None:
        self.endpoint = endpoint or default_events()
        self._socket = _connected(zmq.SUB, self.endpoint)
        names = [gestures] if isinstance(gestures, str) else gestures
        for topic in ["gesture/"] if names is None else [f"gesture/{name}/" for name in names]:
            self._socket.subscribe(topic)
        self._socket.subscribe("heartbeat/")
        self._holds = Holds()
        self._queue: deque[Event] = deque()
        self._heard_t = -float("inf")
        self.heartbeat: dict[str, Any] | None = None

    @property
    def held(self) -> set[str]:
        return self._holds.names

    @property
    def state(self) -> str:
        """The daemon's state as of the last `poll`, or `silent`."""
        return self.heartbeat["state"] if self.heartbeat and time.monotonic() - self._heard_t < SILENCE_S else "silent"

    def wait_ready(self, timeout_s: float = 10.0) -> None:
        """Returns once the daemon is heard to be processing frames. From then on no event is missed by joining late."""
        deadline = time.monotonic() + timeout_s
        while self.state not in ("ok", "enrolling"):
            if time.monotonic() >= deadline:
                raise ClientError("timeout", f"the daemon at {self.endpoint} is not ready: it is {self.state}")
            self._listen(deadline)

    def poll(self, timeout_s: float | None = None) -> Event | None:
        """The next event, or None if the time passes without one."""
        deadline = float("inf") if timeout_s is None else time.monotonic() + timeout_s
        while not self._queue:
            if not self._listen(deadline) and time.monotonic() >= deadline:
                break
        return self._queue.popleft() if self._queue else None

    def _listen(self, deadline: float) -> bool:
        wait_s = min(deadline, self._holds.deadline, time.monotonic() + 1) - time.monotonic()
        heard = bool(self._socket.poll(max(0, int(wait_s * 1000) + (wait_s > 0))))
        now = time.monotonic()
        if not heard:
            self._queue += self._holds.expire(now)
            return False
        topic, payload = self._socket.recv_multipart()
        if topic == b"heartbeat/":
            self.heartbeat, self._heard_t = json.loads(payload), now
        else:
            self._queue += self._holds.admit(Event(**json.loads(payload)), now)
        return True

    def __iter__(self) -> Iterator[Event]:
        return iter(self.poll, None)

    def close(self) -> None:
        self._socket.close()

    def __enter__(self) -> Subscriber:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
