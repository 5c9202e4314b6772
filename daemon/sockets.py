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
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import zmq
import zmq.asyncio
from zmq.auth.thread import ThreadAuthenticator

from gestured.daemon.keys import RIGHTS, Keys, KeysError, Right
from gestured.pipelines.arbiter import WIRE_VERSION, Event
from gestured.sensors.errors import GesturedError

MAX_REQUEST_BYTES = 256 << 20  # an import of 5,000 examples is a third of it
_PURPOSES = {"listen": "events", "control": "control"}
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


class _Doorkeeper:
    """Reads the folder at every handshake, so that a new key works at once."""

    def __init__(self, keys: Keys) -> None:
        self._keys = keys

    def callback(self, domain: Right, key: bytes) -> bool:
        try:
            return key in self._keys.clients(domain).values()
        except OSError:
            return False


@contextmanager
def guarded(keys: Keys) -> Iterator[zmq.Context[Any]]:
    """A context whose CURVE endpoints let in only the listed clients."""
    with zmq.Context() as context:
        authenticator = ThreadAuthenticator(context)
        authenticator.start()
        try:
            for right in RIGHTS:
                authenticator.configure_curve_callback(right, _Doorkeeper(keys))
            yield context
        finally:
            authenticator.stop()


@contextmanager
def bound(
    context: zmq.Context[Any], right: Right, endpoint: str, remote: str | None, keys: Keys
) -> Iterator[tuple[zmq.Socket[bytes], str]]:
    """The events or the control socket, and where it is. `remote` is a second endpoint, which always needs a key."""
    with context.socket(zmq.PUB if right == "listen" else zmq.ROUTER) as sock, ExitStack() as files:
        sock.linger = _LINGER_MS
        # A larger message ends its connection unread. Up to here, a request that is too large gets a reply.
        sock.maxmsgsize = 2 * MAX_REQUEST_BYTES if right == "control" else 1024
        places: list[str] = []
        for each in filter(None, (endpoint, remote)):
            try:
                places.append(_bind(sock, each, right, keys, always_curve=bool(places)))
            except (ValueError, OSError, KeysError, zmq.ZMQError) as error:
                cause = zmq.strerror(error.errno or 0) if isinstance(error, zmq.ZMQError) else error
                raise EndpointError(f"cannot offer {_PURPOSES[right]} at {each}: {cause}") from None
            if each.startswith("ipc://"):
                files.callback(Path(each.removeprefix("ipc://")).unlink, missing_ok=True)
        yield sock, places[0]


def _bind(sock: zmq.Socket[bytes], endpoint: str, right: Right, keys: Keys, always_curve: bool) -> str:
    """Each endpoint keeps the options that the socket had when it was bound."""
    endpoint = endpoint.replace("tcp://localhost:", "tcp://127.0.0.1:")
    transport, _, address = endpoint.partition("://")
    if transport == "ipc":
        _prepare(Path(address))
    elif transport != "tcp":
        raise ValueError("an endpoint looks like tcp://127.0.0.1:5870 or ipc:///path/to/socket")
    if is_beyond_loopback(endpoint) or always_curve:
        sock.curve_secretkey, sock.curve_server, sock.zap_domain = keys.secret(), True, right.encode()
        if not keys.clients(right):
            raise KeysError(f"it needs CURVE and a list of clients, and none in {keys.folder} may {right}")
    sock.ipv6 = address.startswith("[")
    # Whoever can enrol can redefine "stop". The service lets its group in.
    umask = os.umask(0o007 if "RUNTIME_DIRECTORY" in os.environ else 0o077)
    try:
        sock.bind(endpoint)
    finally:
        os.umask(umask)
    return sock.getsockopt_string(zmq.LAST_ENDPOINT)


def is_beyond_loopback(endpoint: str) -> bool:
    """Raises `ValueError` if it has no usable port."""
    if not endpoint.startswith("tcp://"):
        return False
    host, _, port = endpoint.removeprefix("tcp://").rpartition(":")
    if port != "*" and not (port.isdecimal() and int(port) < 65536):
        raise ValueError("it needs a port from 1 to 65535")
    try:
        return host != "localhost" and not ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:  # all interfaces, or one by name
        return True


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
