"""The daemon's two ZeroMQ sockets.

Events are sent at most once: a subscriber that is slow or not yet connected loses them, and never delays anyone.
Each request gets one reply, which is dropped if its client has gone.
"""

import ipaddress
import os
import socket
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import zmq
import zmq.asyncio

from gestured.pipelines.arbiter import WIRE_VERSION, Event
from gestured.sensors.errors import GesturedError

MAX_REQUEST_BYTES = 256 << 20  # an import of 5,000 examples is a third of it
_LINGER_MS = 500  # for the last events and replies


class EndpointError(GesturedError):
    code = "bad_endpoint"


class Publisher:
    def __init__(self, bound: zmq.Socket[bytes], run: str) -> None:
        self._socket, self._run = bound, run
        self._sent = Counter[str]()

    def gesture(self, event: Event) -> None:
        """Frames are stamped with the monotonic clock, and the wire speaks Unix time."""
        now = time.monotonic()
        epoch = time.time() - now
        start, end, decided = (round(t + epoch, 4) for t in (event.start, event.end, event.time))
        age_ms = round((now - event.time) * 1000, 2)
        self._send(f"gesture/{event.gesture}/", replace(event, start=start, end=end, time=decided, age_ms=age_ms))

    def notice(self, topic: str, fields: dict[str, Any]) -> None:
        self._sent[topic] += 1
        self._send(topic, self.stamp() | {"seq": self._sent[topic]} | fields)

    def stamp(self) -> dict[str, Any]:
        return {"v": WIRE_VERSION, "run": self._run, "seq": self._sent["heartbeat/"], "time": round(time.time(), 4)}

    def _send(self, topic: str, payload: object) -> None:
        # Encoded first: an error between the two frames would leave half a message.
        self._socket.send_multipart([topic.encode(), msgspec.json.encode(payload)])


@dataclass(frozen=True)
class Call:
    """A request as it came. The envelope leads back to its client."""

    envelope: list[bytes]
    frames: list[bytes]


class Switchboard:
    def __init__(self, bound: zmq.Socket[bytes]) -> None:
        self._socket = zmq.asyncio.Socket.from_socket(bound)

    async def receive(self) -> Call:
        frames = await self._socket.recv_multipart()
        body = frames.index(b"") + 1 if b"" in frames[:-1] else 1  # REQ sends a delimiter, and DEALER need not
        return Call(frames[:body], frames[body:])

    async def reply(self, call: Call, reply: dict[str, Any]) -> None:
        await self._socket.send_multipart([*call.envelope, msgspec.json.encode(reply)])


@contextmanager
def bound(context: zmq.Context[Any], kind: int, endpoint: str, purpose: str) -> Iterator[zmq.Socket[bytes]]:
    endpoint = endpoint.replace("tcp://localhost:", "tcp://127.0.0.1:")
    transport, _, address = endpoint.partition("://")
    path = Path(address) if transport == "ipc" else None
    with context.socket(kind) as sock:
        sock.linger = _LINGER_MS
        # A larger message ends its connection unread. Up to here, a request that is too large gets a reply.
        sock.maxmsgsize = 2 * MAX_REQUEST_BYTES if kind == zmq.ROUTER else 1024
        sock.ipv6 = address.startswith("[")
        umask = os.umask(0o077)  # whoever can enrol can redefine "stop"
        try:
            if path:
                _prepare(path)
            elif transport != "tcp":
                raise ValueError("an endpoint looks like tcp://127.0.0.1:5870 or ipc:///path/to/socket")
            else:
                _check_loopback(address)
            sock.bind(endpoint)
        except (ValueError, OSError, zmq.ZMQError) as error:
            cause = zmq.strerror(error.errno or 0) if isinstance(error, zmq.ZMQError) else error
            raise EndpointError(f"cannot offer {purpose} at {endpoint}: {cause}") from None
        finally:
            os.umask(umask)
        try:
            yield sock
        finally:
            if path:
                path.unlink(missing_ok=True)


def _check_loopback(address: str) -> None:
    host, _, port = address.rpartition(":")
    if port != "*" and not (port.isdecimal() and int(port) < 65536):
        raise ValueError("it needs a port from 1 to 65535")
    if host == "*" or not ipaddress.ip_address(host.strip("[]")).is_loopback:
        raise ValueError("only loopback addresses are allowed: any other needs CURVE and a list of clients")


def _prepare(path: Path) -> None:
    """ZeroMQ would silently replace whatever is at the path, another daemon's socket included."""
    if str(path).startswith("@"):
        raise ValueError("an abstract socket has no permissions to guard it")
    if len(bytes(path)) > zmq.IPC_PATH_MAX_LEN:
        raise ValueError(f"a socket's path may not be longer than {zmq.IPC_PATH_MAX_LEN} bytes")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        return
    if not path.is_socket():
        raise ValueError("a file that is no socket is in the way")
    with socket.socket(socket.AF_UNIX) as probe:
        if probe.connect_ex(str(path)) == 0:
            raise ValueError("Address already in use, probably by another gestured")
