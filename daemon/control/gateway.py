"""The control process: it owns the control socket, parses requests, and sends the replies.

ZeroMQ takes in a whole message before we see any of it, from every client at once. So this process has a limit on its
memory. A message that does not fit ends its own connection, and at worst this process is started again.
"""

import itertools
import math
import mmap
import resource
import time
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import msgspec
import zmq
from zmq.utils.monitor import recv_monitor_message

from gestured.daemon.control.requests import MAX_REQUEST_BYTES, Busy, Request, Stopping, parse, refusal
from gestured.daemon.keys import Keys
from gestured.daemon.sockets import GuardedSocket, Offer
from gestured.models.library.settings import BadRequest
from gestured.sensors.process.channel import HELPER_ALIVE_S, Alive, Answer, Channel, reportable
from gestured.sensors.process.shared import Blob
from gestured.sensors.process.start import make_expendable

_ARRIVING_BYTES = 2 * MAX_REQUEST_BYTES  # of all messages that are on their way in
_OPEN_BYTES = 320 << 20  # of all requests that await their reply; and again of exports that are on their way out
_LEAST_BYTES = 1 << 16  # what a small request counts as, which limits their number
_WORKING_BYTES = 64 << 20  # beside those, for parsing, replies and ZeroMQ's threads
_MAX_SERVED = 64  # at once, so that a flood leaves the supervisor's loop free for frames


@dataclass(frozen=True)
class Offers:
    """To this process, as its setup and at each reload."""

    offers: list[Offer]
    keys: Keys


@dataclass(frozen=True)
class Call:
    """To the supervisor. `attachment` is the request's `track` or `library`."""

    number: int
    request: Request
    attachment: Blob | None


@dataclass(frozen=True)
class ClientGone:
    """To the supervisor: the client of this call has disconnected."""

    number: int


@dataclass(frozen=True)
class Reply:
    """A blob is either a field's bytes, or the whole reply's JSON."""

    number: int
    reply: dict[str, Any] | Blob


@dataclass(frozen=True)
class Stop:
    """Answered once every open call has had a reply."""


@dataclass(eq=False)
class _Connection:
    endpoint: str = ""
    is_gone: bool = False
    served: set[int] = field(default_factory=set)


@dataclass(frozen=True)
class _OpenCall:
    """The envelope leads back to its client."""

    call: Call
    envelope: list[zmq.Frame]
    connection: _Connection
    size: int


class Gateway:
    def __init__(self, channel: Channel, offers: Offers) -> None:
        make_expendable()
        self._channel, self._offers = channel, offers
        self._guarded = GuardedSocket(zmq.ROUTER, "control", _ARRIVING_BYTES)
        self._socket = self._guarded.socket
        self._monitor = self._socket.get_monitor_socket(zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        self._connections: dict[int, _Connection] = {}  # by descriptor
        self._numbers = itertools.count()
        self._waiting: deque[_OpenCall] = deque()
        self._served: dict[int, _OpenCall] = {}
        self._open_bytes = 0
        self._leaving: list[tuple[zmq.MessageTracker, int]] = []
        self._own_bytes = int(Path("/proc/self/statm").read_text().split()[5]) * mmap.PAGESIZE
        self._hard_limit = resource.getrlimit(resource.RLIMIT_DATA)[1]
        self._limit_memory()

    def serve(self) -> NoReturn:
        poller, due_t = zmq.Poller(), 0.0
        for source in (self._channel.fileno(), self._monitor, self._socket):
            poller.register(source, zmq.POLLIN)
        while True:
            if (now := time.monotonic()) >= due_t:
                self._channel.send(Alive())
                self._offer()  # a key may have been removed
                self._limit_memory()
                due_t = now + HELPER_ALIVE_S
            ready = dict(poller.poll(math.ceil(1000 * (due_t - now))))
            if self._monitor in ready:
                self._follow_connections()
            if self._socket in ready:
                self._admit(self._socket.recv_multipart(copy=False))
            if self._channel.fileno() in ready:
                self._obey(*self._channel.receive())
            self._pass_on()

    def _obey(self, number: int, message: Offers | Reply | Stop) -> None:
        match message:
            case Offers():
                self._offers = message
                self._offer()
            case Reply():
                self._finish(self._served.pop(message.number), message.reply)
            case Stop():
                for opened in (*self._served.values(), *self._waiting):
                    self._send(opened.envelope, refusal(Stopping()))
                self._socket.disable_monitor()
                self._guarded.close()
                self._channel.send(Answer(number))
                while True:  # until the supervisor ends us: going first would look like a crash
                    self._channel.receive()

    def _offer(self) -> None:
        offers, keys = self._offers.offers, self._offers.keys
        ended = self._guarded.offer(offers, keys, keys.access("control"))
        self._follow_connections()
        for descriptor in [fd for fd, connection in self._connections.items() if connection.endpoint in ended]:
            self._forget(descriptor)  # ZeroMQ does not report the connections that it ends itself

    def _follow_connections(self) -> None:
        while self._monitor.poll(0):
            event = recv_monitor_message(self._monitor)
            self._forget(descriptor := int(event["value"]))
            if event["event"] == zmq.EVENT_ACCEPTED:
                self._connections[descriptor] = _Connection(event["endpoint"].decode())

    def _forget(self, descriptor: int) -> None:
        if connection := self._connections.pop(descriptor, None):
            connection.is_gone = True
            for number in connection.served:
                self._channel.send(ClientGone(number))

    def _admit(self, frames: list[zmq.Frame]) -> None:
        self._follow_connections()
        connection = self._connections.get(int(frames[-1].get(zmq.SRCFD))) or _Connection(is_gone=True)
        sizes = list(map(len, frames))
        body = sizes.index(0) + 1 if 0 in sizes[:-1] else 1  # REQ sends a delimiter, and DEALER need not
        size = max(sum(sizes), _LEAST_BYTES)
        try:
            call = self._parsed(frames[body:], size)
        except Exception as error:
            self._send(frames[:body], refusal(_too_much() if isinstance(error, MemoryError) else reportable(error)))
            return
        self._open_bytes += size
        self._waiting.append(_OpenCall(call, frames[:body], connection, size))

    def _parsed(self, frames: list[zmq.Frame], size: int) -> Call:
        if len(frames) != 1:
            raise BadRequest(f"a request is one frame of JSON, not {len(frames)}")
        if len(frames[0]) > MAX_REQUEST_BYTES:
            raise BadRequest(f"a request may not be larger than {MAX_REQUEST_BYTES >> 20} MiB: import with --library")
        if self._open_bytes + size > _OPEN_BYTES:
            raise _too_much()
        request, attachment = parse(frames[0].buffer)
        return Call(next(self._numbers), request, None if attachment is None else Blob.of(attachment))

    def _pass_on(self) -> None:
        while self._waiting and len(self._served) < _MAX_SERVED:
            opened = self._waiting.popleft()
            self._served[number := opened.call.number] = opened
            opened.connection.served.add(number)
            self._channel.send(opened.call)
            if opened.connection.is_gone:
                self._channel.send(ClientGone(number))

    def _finish(self, opened: _OpenCall, reply: dict[str, Any] | Blob) -> None:
        opened.connection.served.discard(opened.call.number)
        self._open_bytes -= opened.size
        if opened.call.attachment and isinstance(reply, dict) and not reply["ok"]:
            opened.call.attachment.discard()  # the error's traceback would hold it until a garbage collection
        if isinstance(reply, dict):
            self._send(opened.envelope, reply)
        elif self._leaving_bytes() > _OPEN_BYTES:
            self._send(opened.envelope, refusal(Busy("earlier replies are still being sent: try again later")))
        else:
            frame = zmq.Frame(reply.mapped(), copy=False, track=True)
            assert frame.tracker
            self._leaving.append((frame.tracker, len(frame)))
            self._limit_memory()
            self._socket.send_multipart([*opened.envelope, frame], copy=False)

    def _send(self, envelope: list[zmq.Frame], reply: dict[str, Any]) -> None:
        fields = {key: value.read() if isinstance(value, Blob) else value for key, value in reply.items()}
        self._socket.send_multipart([*envelope, msgspec.json.encode(fields)])

    def _leaving_bytes(self) -> int:
        self._leaving = [(tracker, size) for tracker, size in self._leaving if not tracker.done]
        return sum(size for _, size in self._leaving)

    def _limit_memory(self) -> None:
        """Blobs do not count towards this limit, but the copies that CURVE makes of an export do."""
        limit = self._own_bytes + _WORKING_BYTES + _ARRIVING_BYTES + 2 * self._leaving_bytes()
        if self._hard_limit != resource.RLIM_INFINITY:
            limit = min(limit, self._hard_limit)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, self._hard_limit))


def _too_much() -> Busy:
    return Busy(f"the requests under way may not have more than {_OPEN_BYTES >> 20} MiB together: try again later")
