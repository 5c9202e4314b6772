"""The daemon's two ZeroMQ sockets, and who may connect to them.

Events are sent at most once: a subscriber that is slow or not yet connected loses them, and never delays anyone.
Each request gets one reply, which is dropped if its client has gone.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import zmq
from zmq.auth.thread import ThreadAuthenticator

from gestured.daemon.keys import Access, Keys, Right
from gestured.daemon.listeners import Listener

_LINGER_MS = 500  # for the last events and replies
_KEEP_ALIVE = {zmq.TCP_KEEPALIVE: 1, zmq.TCP_KEEPALIVE_IDLE: 2, zmq.TCP_KEEPALIVE_INTVL: 1, zmq.TCP_KEEPALIVE_CNT: 4}


@dataclass(frozen=True)
class Offer:
    """Where a socket is offered. With `needs_key`, only to the listed clients, and with CURVE."""

    listener: Listener
    needs_key: bool


class _Binding(NamedTuple):
    """What an endpoint is bound with. The inode tells a new listener from one that was passed again."""

    inode: int
    secret: bytes | None


class GuardedSocket:
    """Its clients stay connected for as long as their endpoint is offered and their key is listed."""

    def __init__(self, kind: int, right: Right, max_message_bytes: int) -> None:
        self._context, self._right = zmq.Context(), right
        self.socket: zmq.Socket[bytes] = self._context.socket(kind)
        self.socket.linger, self.socket.maxmsgsize = _LINGER_MS, max_message_bytes
        for option, value in _KEEP_ALIVE.items():  # so that a client that lost power is noticed
            self.socket.set(option, value)
        self._bound: dict[str, _Binding] = {}
        self._keys: Keys | None = None
        self._admitted: set[bytes] = set()
        self._authenticator = ThreadAuthenticator(self._context)
        self._authenticator.start()
        self._authenticator.configure_curve_callback("*", self)

    def close(self) -> None:
        self.socket.close()  # first, because without an authenticator ZeroMQ lets in any key
        self._authenticator.stop()
        self._context.destroy()

    def callback(self, _domain: str, key: bytes) -> bool:
        """For the authenticator. It reads the folder at every handshake, so that a new key works at once."""
        self._admitted.add(key)  # before the look, so that `offer` cannot miss a key that is removed meanwhile
        is_listed = bool(self._keys and key in self._keys.clients(self._right).values())
        if not is_listed:
            self._admitted.discard(key)
        return is_listed

    def offer(self, offers: Sequence[Offer], keys: Keys, access: Access) -> list[str]:
        """Returns the endpoints whose connections it has ended.

        ZeroMQ cannot end a single connection. So if a client's key is removed, all that have one connect again.
        """
        self._keys, revoked = keys, self._admitted - access.clients
        wanted = {
            offer.listener.endpoint: offer for offer in offers if access.secret is not None or not offer.needs_key
        }
        bindings = {
            endpoint: _Binding(os.fstat(offer.listener.descriptor).st_ino, access.secret if offer.needs_key else None)
            for endpoint, offer in wanted.items()
        }
        ended = [
            endpoint
            for endpoint, binding in self._bound.items()
            if bindings.get(endpoint) != binding or (binding.secret and revoked)
        ]
        for endpoint in ended:
            self.socket.unbind(endpoint)
            del self._bound[endpoint]
        self._admitted -= revoked
        for endpoint in wanted.keys() - self._bound.keys():
            self._bind(wanted[endpoint].listener, bindings[endpoint].secret)
            self._bound[endpoint] = bindings[endpoint]
        return ended

    def _bind(self, listener: Listener, secret: bytes | None) -> None:
        """Each endpoint keeps the options that the socket had when it was bound."""
        if secret:
            self.socket.curve_secretkey = secret
        self.socket.curve_server = secret is not None
        self.socket.use_fd = os.dup(listener.descriptor)  # ZeroMQ closes its copy
        self.socket.bind(listener.endpoint)
