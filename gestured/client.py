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
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import zmq

DEFAULT_EVENTS = "tcp://127.0.0.1:5870"
LEASE_S = 0.4
SILENCE_S = 0.5
MAX_AGE_S = 0.7  # from capture; the daemon itself sends nothing older than 0.5 s
_LONGEST_TAKE_S = 30.0  # with the pauses that end it
# Or a connection outlives a daemon that lost power. ZeroMQ's own heartbeats would abort a program that stops polling.
_KEEP_ALIVE = {zmq.TCP_KEEPALIVE: 1, zmq.TCP_KEEPALIVE_IDLE: 2, zmq.TCP_KEEPALIVE_INTVL: 1, zmq.TCP_KEEPALIVE_CNT: 4}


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
    monotonic: float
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
    return os.environ.get("GESTURED_EVENTS") or DEFAULT_EVENTS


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
    sock: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
    try:
        _connect(sock, endpoint, key)
    except ClientError:
        sock.close()
        raise
    return sock


def _connect(sock: zmq.Socket[bytes], endpoint: str, key: str | None) -> None:
    """`key`, or else GESTURED_KEY, is a file from `gestured keys add`. The variable is for other machines only."""
    key = key or (None if _is_local(endpoint) else os.environ.get("GESTURED_KEY"))
    sock.linger, sock.ipv6 = 0, "[" in endpoint
    for option, value in _KEEP_ALIVE.items():
        sock.set(option, value)
    try:
        if key:
            keys = json.loads(Path(key).read_text())
            sock.curve_serverkey, sock.curve_publickey, sock.curve_secretkey = (
                keys[role].encode() for role in ("server", "public", "secret")
            )
        sock.connect(endpoint)
    except (zmq.ZMQError, OSError, ValueError, KeyError, TypeError) as error:
        raise ClientError(
            "bad_endpoint", f"cannot connect to {endpoint}{f' with {key}' if key else ''}: {error}"
        ) from None


def _is_local(endpoint: str) -> bool:
    return endpoint.startswith(("ipc://", "tcp://127.", "tcp://localhost:", "tcp://[::1]"))


class _Requester:
    """Each request has a socket of its own, so one that timed out cannot block or confuse the next."""

    def __init__(self, endpoint: str | None = None, timeout_s: float = 5.0, key: str | None = None) -> None:
        self.endpoint, self.timeout_s, self._key = endpoint or default_control(), timeout_s, key

    @contextmanager
    def _sent(self, op: str, fields: dict[str, Any]) -> Iterator[tuple[list[zmq.Socket[bytes]], int]]:
        """The request's socket, one that tells when its connection ends, and the milliseconds that it may take."""
        message, patience_s = json.dumps({"op": op, **fields}).encode(), self.timeout_s
        if op in ("enroll", "search", "capture") and fields.get("wait", True):
            patience_s += fields.get("timeout_s", 15) + _LONGEST_TAKE_S
        sock: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REQ)
        # The default name has a descriptor in it, which may be used again before ZeroMQ lets go of the name.
        with sock, sock.get_monitor_socket(zmq.EVENT_DISCONNECTED, f"inproc://{os.urandom(8).hex()}") as ended:
            try:
                _connect(sock, self.endpoint, self._key)
                with suppress(zmq.Again):  # the daemon has already turned the key down
                    sock.send(message, zmq.NOBLOCK)
                yield [sock, ended], int(patience_s * 1000)
            finally:
                sock.disable_monitor()

    def _reply(self, sock: zmq.Socket[bytes], ended: zmq.Socket[bytes]) -> dict[str, Any]:
        has_ended = ended.poll(0)
        if not sock.poll(0):
            hint = "is `gestured run` running?"
            if has_ended:
                hint = "the connection ended, as it does if the daemon dies or has no room for a large request."
            hint += "" if _is_local(self.endpoint) and not self._key else " May this key control it?"
            raise ClientError("timeout", f"no answer from {self.endpoint}: {hint}")
        reply: dict[str, Any] = json.loads(sock.recv())
        if not reply["ok"]:
            raise ClientError(reply["error"]["code"], reply["error"]["message"])
        return reply


class Control(_Requester):
    def request(self, op: str, /, **fields: Any) -> dict[str, Any]:
        """The reply to any request of docs/protocol.md. Raises `ClientError` if it is a refusal, or none comes."""
        with self._sent(op, fields) as (sockets, patience_ms):
            zmq.select(sockets, [], [], patience_ms / 1000)
            return self._reply(*sockets)

    def enroll(self, name: str, **options: Any) -> dict[str, Any]:
        return self.request("enroll", name=name, **options)

    def status(self) -> dict[str, Any]:
        return self.request("status")


class AsyncControl(_Requester):
    async def request(self, op: str, /, **fields: Any) -> dict[str, Any]:
        with self._sent(op, fields) as (sockets, patience_ms):
            await _readable(sockets, patience_ms)
            return self._reply(*sockets)


async def _readable(sockets: list[zmq.Socket[bytes]], timeout_ms: int) -> None:
    from zmq.asyncio import Poller  # asyncio takes a while to load, and the commands do without

    poller = Poller()
    for sock in sockets:
        poller.register(sock, zmq.POLLIN)
    await poller.poll(timeout_ms)


class _DaemonClock:
    """Tells the age of one run's messages. It compares the two monotonic clocks, which nobody sets."""

    DRIFT = 1e-3  # seconds a second, by which two machines' clocks may part
    JITTER_S = 0.25  # a heartbeat that is on time can seem this much later than the quickest
    STEADY_S, STEADY_POLLS = 1.0, 3

    def __init__(self) -> None:
        self._offset_s = math.inf  # ours less the daemon's: the least that any heartbeat seemed to take
        self._followed_t = -math.inf
        self._epoch = math.nan  # the daemon's wall clock less its monotonic one
        self._may_have_jumped = True
        self._late: list[tuple[float, float]] = []  # when heartbeats were read that seemed late, and their offsets

    @property
    def is_known(self) -> bool:
        return self._offset_s < math.inf

    def start(self, message: dict[str, Any], now: float, age_s: float) -> None:
        """From a message whose age is known by other means."""
        self._offset_s, self._followed_t = _seeming_offset_s(message, now) - age_s, now

    def age_s(self, message: dict[str, Any], now: float) -> float:
        return max(_seeming_offset_s(message, now) - self._offset_s, 0) if self.is_known else math.inf

    def follow(self, beat: dict[str, Any], now: float) -> None:
        """With the newest heartbeat of each poll."""
        seeming_s, epoch = _seeming_offset_s(beat, now), beat["time"] - beat.get("monotonic", math.nan)
        self._offset_s = min(self._offset_s + self.DRIFT * (now - self._followed_t), seeming_s)
        # A monotonic clock stands still while its machine is suspended, and the epoch shows that. Otherwise late
        # heartbeats are late, as on a congested link, however long that goes on.
        self._may_have_jumped |= not abs(epoch - self._epoch) < self.JITTER_S
        self._followed_t, self._epoch = now, epoch
        if seeming_s - self._offset_s < self.JITTER_S:
            self._may_have_jumped, self._late = False, []
        elif self._may_have_jumped:  # a backlog gets less late as it is read, and after a jump all are equally late
            self._late = [late for late in self._late if abs(late[1] - seeming_s) < self.JITTER_S / 2]
            self._late.append((now, seeming_s))
            if len(self._late) >= self.STEADY_POLLS and now - self._late[0][0] >= self.STEADY_S:
                self._offset_s = min(offset_s for _, offset_s in self._late)


def _seeming_offset_s(message: dict[str, Any], now: float) -> float:
    return now - float(message.get("monotonic", message["time"]))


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
        self._same_clock = same_clock
        self._clocks: dict[str, _DaemonClock] = {}  # by run, since the daemon's machine may have rebooted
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
        if messages:
            self._follow_clocks(messages, now, clock)
        events: list[Event] = []
        for message in messages:
            if message["run"] != self._run:
                events += map(self._end, list(self._renewed))
                if self._run is not None:
                    self._notify(Notice("restarted"))
                self._run, self._seqs = message["run"], {}
            age_s = self._clocks[message["run"]].age_s(message, now)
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

    def _follow_clocks(self, messages: list[dict[str, Any]], now: float, clock: float) -> None:
        self._clocks = {message["run"]: self._clocks.get(message["run"]) or _DaemonClock() for message in messages}
        for run, own in self._clocks.items():
            beats = [message for message in messages if message["run"] == run and "gesture" not in message]
            if self._same_clock and not own.is_known:  # so a first heartbeat that has waited long is known to be old
                newest = next(message for message in reversed(messages) if message["run"] == run)
                own.start(newest, now, max(clock - newest["time"], 0))
            if beats:
                own.follow(beats[-1], now)

    def _admit(self, event: Event, sent_t: float, age_s: float) -> list[Event]:
        name = event.gesture
        if (missing := event.seq - self._seqs.get(name, event.seq - 1) - 1) > 0:
            self._notify(Notice("lost", name, missing))
        self._seqs[name], held = event.seq, name in self._renewed
        if event.phase in ("hold", "end") and not held:
            return []  # its start was missed or its lease ran out: the pose has to be made anew
        if event.phase != "end" and age_s > MAX_AGE_S:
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
            await _readable([self._socket], wait_ms)
        self._check_ready()

    async def poll(self, timeout_s: float | None = None) -> Event | None:
        for wait_ms in self._waits(timeout_s, lambda: self._queue):
            await _readable([self._socket], wait_ms)
        return self._next()

    async def __aiter__(self) -> AsyncIterator[Event]:
        while event := await self.poll():
            yield event

    async def __aenter__(self) -> AsyncSubscriber:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
