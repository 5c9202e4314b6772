"""Hear and control a gestured daemon. This one file needs only pyzmq, so it can be copied onto a robot.

with Subscriber() as gestures:
    for event in gestures:
        print(event.gesture, event.phase)
"""

from __future__ import annotations

import json
import math
import os
import tempfile
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import zmq

LEASE_S = 0.4
SILENCE_S = 0.5
MAX_AGE_S = 0.7  # from capture; the daemon itself sends nothing older than 0.5 s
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


class Notice(NamedTuple):
    """`kind` is `heard`, `silent` or `restarted` for the daemon, and `lost` or `stale` for so many `events`."""

    kind: str
    gesture: str | None = None
    events: int = 0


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


def connected(kind: int, endpoint: str, key: str | None = None) -> zmq.Socket[bytes]:
    """`key`, or else GESTURED_KEY, is a file from `gestured keys add`. The variable is for other machines only."""
    key = key or (None if _is_local(endpoint) else os.environ.get("GESTURED_KEY"))
    sock: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
    sock.linger, sock.ipv6 = 0, "[" in endpoint
    sock.heartbeat_ivl, sock.heartbeat_timeout = 2000, 6000  # or a connection outlives a daemon that lost power
    try:
        if key:
            keys = json.loads(Path(key).read_text())
            sock.curve_serverkey, sock.curve_publickey, sock.curve_secretkey = (
                keys[role].encode() for role in ("server", "public", "secret")
            )
        sock.connect(endpoint)
    except (zmq.ZMQError, OSError, ValueError, KeyError, TypeError) as error:
        sock.close()
        raise ClientError(
            "bad_endpoint", f"cannot connect to {endpoint}{f' with {key}' if key else ''}: {error}"
        ) from None
    return sock


def _is_local(endpoint: str) -> bool:
    return endpoint.startswith(("ipc://", "tcp://127.", "tcp://localhost:", "tcp://[::1]"))


class _Requester:
    """Each request has a socket of its own, so one that timed out cannot block or confuse the next."""

    def __init__(self, endpoint: str | None = None, timeout_s: float = 5.0, key: str | None = None) -> None:
        self.endpoint, self.timeout_s, self._key = endpoint or default_control(), timeout_s, key

    def _send(self, op: str, fields: dict[str, Any]) -> tuple[zmq.Socket[bytes], int]:
        """Also the milliseconds that the reply may take."""
        message, patience_s = json.dumps({"op": op, **fields}).encode(), self.timeout_s
        if op in ("enroll", "search", "capture") and fields.get("wait", True):
            patience_s += fields.get("timeout_s", 15) + _LONGEST_TAKE_S
        sock = connected(zmq.REQ, self.endpoint, self._key)
        with suppress(zmq.Again):  # the daemon has already turned the key down
            sock.send(message, zmq.NOBLOCK)
        return sock, int(patience_s * 1000)

    def _reply(self, sock: zmq.Socket[bytes]) -> dict[str, Any]:
        if not sock.poll(0):
            hint = "is `gestured run` running" + ("?" if _is_local(self.endpoint) else ", and may this key control it?")
            raise ClientError("timeout", f"no answer from {self.endpoint}: {hint}")
        reply: dict[str, Any] = json.loads(sock.recv())
        if not reply["ok"]:
            raise ClientError(reply["error"]["code"], reply["error"]["message"])
        return reply


class Control(_Requester):
    def request(self, op: str, /, **fields: Any) -> dict[str, Any]:
        """The reply to any request of docs/protocol.md. Raises `ClientError` if it is a refusal, or none comes."""
        sock, patience_ms = self._send(op, fields)
        with sock:
            sock.poll(patience_ms)
            return self._reply(sock)

    def enroll(self, name: str, **options: Any) -> dict[str, Any]:
        return self.request("enroll", name=name, **options)

    def status(self) -> dict[str, Any]:
        return self.request("status")


class AsyncControl(_Requester):
    async def request(self, op: str, /, **fields: Any) -> dict[str, Any]:
        sock, patience_ms = self._send(op, fields)
        with sock:
            await _readable(sock, patience_ms)
            return self._reply(sock)


async def _readable(sock: zmq.Socket[bytes], timeout_ms: int) -> None:
    from zmq.asyncio import Poller  # asyncio takes a while to load, and the commands do without

    poller = Poller()
    poller.register(sock, zmq.POLLIN)
    await poller.poll(timeout_ms)


class Receiver:
    """Turns messages into events that are safe to act on. Has no socket, and is told the time.

    Every hold has one `begin` and one `end`, whatever is lost. `now` is monotonic, and `clock` Unix time.
    """

    def __init__(self, on_notice: Callable[[Notice], object], same_clock: bool) -> None:
        self._notify = on_notice
        self._renewed: dict[str, tuple[float, Event]] = {}
        self._run: str | None = None
        self._seqs: dict[str, int] = {}
        self._heard_t: float | None = None
        # How far our clock is ahead of the daemon's: the least that any heartbeat seemed to take.
        self._ahead_s, self._late_beats = 0.0 if same_clock else math.inf, 0
        self.heartbeat: dict[str, Any] | None = None

    @property
    def held(self) -> set[str]:
        return set(self._renewed)

    @property
    def state(self) -> str:
        return self.heartbeat["state"] if self.heartbeat and self._heard_t is not None else "silent"

    @property
    def deadline(self) -> float:
        """When `take` must be called at the latest, even with no message."""
        leases = (renewed + LEASE_S for renewed, _ in self._renewed.values())
        return min(leases, default=math.inf) if self._heard_t is None else min([self._heard_t + SILENCE_S, *leases])

    def take(self, messages: list[dict[str, Any]], now: float, clock: float) -> list[Event]:
        """All that has come since the last call."""
        if beats := [message for message in messages if "gesture" not in message]:
            took_s = clock - beats[-1]["time"]
            self._late_beats = self._late_beats + 1 if took_s - self._ahead_s > MAX_AGE_S else 0
            # Late again and again, each time alone: a clock was set.
            was_set = self._late_beats > 20 and len(beats) == 1
            self._ahead_s = took_s if was_set else min(self._ahead_s, took_s)
        events: list[Event] = []
        for message in messages:
            if message["run"] != self._run:
                events += map(self._end, list(self._renewed))
                if self._run is not None:
                    self._notify(Notice("restarted"))
                self._run, self._seqs = message["run"], {}
            age_s = max(clock - self._ahead_s - message["time"], 0)
            if "gesture" in message:
                events += self._admit(Event(**message), now - max(age_s - message["age_ms"] / 1000, 0), age_s)
            elif age_s < SILENCE_S:
                if self._heard_t is None:
                    self._notify(Notice("heard"))
                self.heartbeat, self._heard_t = message, now - age_s
        if self._heard_t is not None and now >= self._heard_t + SILENCE_S:
            self._heard_t = None
            self._notify(Notice("silent"))
        return events + [self._end(name) for name, (t, _) in list(self._renewed.items()) if now >= t + LEASE_S]

    def _admit(self, event: Event, sent_t: float, age_s: float) -> list[Event]:
        name = event.gesture
        if (missing := event.seq - self._seqs.get(name, event.seq - 1) - 1) > 0:
            self._notify(Notice("lost", name, missing))
        self._seqs[name], held = event.seq, name in self._renewed
        if event.phase in ("hold", "end") and not held:
            return []  # its start was missed or its lease ran out: the pose has to be made anew
        if event.phase != "end" and (age_s > MAX_AGE_S or self._ahead_s == math.inf):
            self._notify(Notice("stale", name, 1))
            return [self._end(name)] if held else []
        ended = [self._end(name)] if held and event.phase == "begin" else []
        if event.phase == "end":
            del self._renewed[name]
        elif event.phase != "trigger":
            self._renewed[name] = sent_t, event
        return [*ended, event]

    def _end(self, name: str) -> Event:
        return Event(**{**vars(self._renewed.pop(name)[1]), "phase": "end", "reason": "fault"})


class _Listener:
    """Events of all gestures, or of the named ones. A hold whose renewals stop is ended here, with reason `fault`."""

    def __init__(
        self,
        endpoint: str | None = None,
        gestures: Iterable[str] | None = None,
        on_notice: Callable[[Notice], object] = lambda _: None,
        key: str | None = None,
    ) -> None:
        self.endpoint = endpoint or default_events()
        self._socket = connected(zmq.SUB, self.endpoint, key)
        names = [gestures] if isinstance(gestures, str) else gestures
        for topic in ["gesture/"] if names is None else [f"gesture/{name}/" for name in names]:
            self._socket.subscribe(topic)
        self._socket.subscribe("heartbeat/")  # last, so that hearing one means that all the others are in force
        self._receiver = Receiver(on_notice, same_clock=_is_local(self.endpoint))
        self._queue: deque[tuple[float, Event]] = deque()
        self._on_notice = on_notice

    @property
    def held(self) -> set[str]:
        return self._receiver.held

    @property
    def heartbeat(self) -> dict[str, Any] | None:
        return self._receiver.heartbeat

    @property
    def state(self) -> str:
        """The daemon's state as of the last `poll`, or `silent`."""
        return self._receiver.state

    def close(self) -> None:
        self._socket.close()

    def _waits(self, timeout_s: float | None, is_done: Callable[[], object]) -> Iterator[int]:
        """Takes in messages until it is done or the time is up. Between them, wait so many milliseconds for more."""
        deadline = math.inf if timeout_s is None else time.monotonic() + timeout_s
        while True:
            messages = []
            while self._socket.poll(0):
                messages.append(json.loads(self._socket.recv_multipart()[1]))
            now = time.monotonic()
            self._queue += ((now, event) for event in self._receiver.take(messages, now, time.time()))
            while self._queue and self._queue[0][1].phase == "trigger" and now - self._queue[0][0] > MAX_AGE_S:
                self._on_notice(Notice("stale", self._queue.popleft()[1].gesture, 1))
            if is_done() or now >= deadline:
                return
            yield math.ceil(1000 * max(min(deadline, self._receiver.deadline, now + 1) - now, 0))

    def _is_ready(self) -> bool:
        return self.state in ("ok", "enrolling")

    def _check_ready(self) -> None:
        if not self._is_ready():
            raise ClientError("timeout", f"the daemon at {self.endpoint} is not ready: it is {self.state}")

    def _next(self) -> Event | None:
        return self._queue.popleft()[1] if self._queue else None


class Subscriber(_Listener):
    def wait_ready(self, timeout_s: float = 10.0) -> None:
        """Returns once the daemon is heard to be processing frames. From then on no event is missed by joining late."""
        for wait_ms in self._waits(timeout_s, self._is_ready):
            self._socket.poll(wait_ms)
        self._check_ready()

    def poll(self, timeout_s: float | None = None) -> Event | None:
        """The next event, or None if the time passes without one."""
        for wait_ms in self._waits(timeout_s, lambda: self._queue):
            self._socket.poll(wait_ms)
        return self._next()

    def __iter__(self) -> Iterator[Event]:
        return iter(self.poll, None)

    def __enter__(self) -> Subscriber:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncSubscriber(_Listener):
    """The same for asyncio."""

    async def wait_ready(self, timeout_s: float = 10.0) -> None:
        for wait_ms in self._waits(timeout_s, self._is_ready):
            await _readable(self._socket, wait_ms)
        self._check_ready()

    async def poll(self, timeout_s: float | None = None) -> Event | None:
        for wait_ms in self._waits(timeout_s, lambda: self._queue):
            await _readable(self._socket, wait_ms)
        return self._next()

    async def __aiter__(self) -> AsyncIterator[Event]:
        while event := await self.poll():
            yield event

    async def __aenter__(self) -> AsyncSubscriber:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
