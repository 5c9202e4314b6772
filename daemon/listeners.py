"""The listening sockets. They are ours and not ZeroMQ's, so that no reload or restart of a process lets go of one.

While a port is free, any local user can bind it, and command the robots that connect to it.
"""

import errno
import ipaddress
import os
import socket
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import zmq

from gestured.sensors.process.shared import Descriptor

_BACKLOG = 1024
_FIRST_INHERITED = 3  # by systemd's protocol


@dataclass(frozen=True)
class Listener:
    """`endpoint` has the real port, where the configuration leaves that open."""

    endpoint: str
    descriptor: Descriptor

    @classmethod
    def of(cls, sock: socket.socket) -> Listener:
        sock.setblocking(False)
        if sock.family == socket.AF_UNIX:
            return cls(f"ipc://{sock.getsockname()}", Descriptor(sock.detach()))
        return cls(f"tcp://{host_and_port(*sock.getsockname()[:2])}", Descriptor(sock.detach()))

    @property
    def path(self) -> Path | None:
        return Path(self.endpoint.removeprefix("ipc://")) if self.endpoint.startswith("ipc://") else None


class Listeners:
    def __init__(self) -> None:
        self._inherited = {listener.endpoint: listener for listener in _from_systemd()}
        self._own: dict[object, Listener] = {}

    def get(self, endpoint: str, setting: str) -> Listener:
        """The one that we have, or else a new one. Raises `ValueError`, `OSError` or `zmq.ZMQError`."""
        transport, _, address = endpoint.partition("://")
        if transport == "ipc":
            if endpoint not in self._own or not Path(address).is_socket():
                self._own[endpoint] = Listener.of(_bound_to_path(Path(address)))
            return self._own[endpoint]
        if transport != "tcp":
            raise ValueError("an endpoint looks like tcp://127.0.0.1:5870 or ipc:///path/to/socket")
        host, port = tcp_address(endpoint)
        host = _resolved(host)
        if inherited := self._inherited.get(f"tcp://{host_and_port(host, port)}"):
            return inherited
        key = host, port or setting  # each setting has a free port of its own
        if key not in self._own:
            self._own[key] = Listener.of(self._bound_to_port(host, port))
        return self._own[key]

    def keep_only(self, wanted: Collection[Listener]) -> None:
        for key, listener in list(self._own.items()):
            if listener not in wanted:
                del self._own[key]
                if listener.path:
                    listener.path.unlink(missing_ok=True)

    def _bound_to_port(self, host: str, port: int) -> socket.socket:
        """A reload may move a port between one address and all, which Linux allows only with SO_REUSEPORT on both."""
        rivals = [own.descriptor for own in self._own.values() if not own.path and own.endpoint.endswith(f":{port}")]
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        _share_port(rivals, True)
        try:
            sock = socket.create_server(
                (host, port), family=family, backlog=_BACKLOG, reuse_port=bool(rivals), dualstack_ipv6=host == "::"
            )
        finally:
            _share_port(rivals, False)
        _share_port([sock.fileno()], False)
        return sock


def tcp_address(endpoint: str) -> tuple[str, int]:
    """The host, without brackets, and the port, which is 0 for any. Raises `ValueError`."""
    host, _, port = endpoint.removeprefix("tcp://").rpartition(":")
    if port != "*" and not (port.isdecimal() and int(port) < 65536):
        raise ValueError("it needs a port from 1 to 65535")
    return {"localhost": "127.0.0.1", "*": "0.0.0.0"}.get(host, host.strip("[]")), 0 if port == "*" else int(port)


def host_and_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_beyond_loopback(endpoint: str) -> bool:
    """Raises `ValueError` if it has no usable port."""
    if not endpoint.startswith("tcp://"):
        return False
    host, _ = tcp_address(endpoint)
    try:
        return not ipaddress.ip_address(host).is_loopback
    except ValueError:  # an interface's name
        return True


def _resolved(host: str) -> str:
    with suppress(ValueError):
        return str(ipaddress.ip_address(host))
    with zmq.Context() as context, context.socket(zmq.PAIR) as probe:  # it knows the interfaces by name
        probe.bind(f"tcp://{host}:*")
        return tcp_address(probe.getsockopt_string(zmq.LAST_ENDPOINT))[0]


def _share_port(descriptors: Collection[int], shared: bool) -> None:
    for descriptor in descriptors:
        with socket.socket(fileno=os.dup(descriptor)) as sock:
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, shared)


def _bound_to_path(path: Path) -> socket.socket:
    if str(path).startswith("@"):
        raise ValueError("an abstract socket has no permissions to guard it")
    if len(bytes(path)) > zmq.IPC_PATH_MAX_LEN:
        raise ValueError(f"a socket's path may not be longer than {zmq.IPC_PATH_MAX_LEN} bytes")
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        if not path.is_socket():
            raise ValueError("a file that is no socket is in the way")
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            if probe.connect_ex(str(path)) in (0, errno.EAGAIN):
                raise ValueError("Address already in use, probably by another gestured")
        path.unlink()
    sock = socket.socket(socket.AF_UNIX)
    sock.bind(str(path))
    # Whoever can enrol can redefine "stop". The service lets its group in. Nobody can connect before `listen`.
    path.chmod(0o770 if "RUNTIME_DIRECTORY" in os.environ else 0o700)
    sock.listen(_BACKLOG)
    return sock


def _from_systemd() -> list[Listener]:
    """Those of the socket unit."""
    is_for_us = os.environ.get("LISTEN_PID") == str(os.getpid())
    count = int(os.environ.get("LISTEN_FDS", "0")) if is_for_us else 0
    return [Listener.of(socket.socket(fileno=_FIRST_INHERITED + at)) for at in range(count)]
