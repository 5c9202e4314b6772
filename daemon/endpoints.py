"""From a configuration's endpoints to the listeners that the two sockets are offered at."""

import errno
import os
from dataclasses import dataclass

import zmq

from gestured.daemon.config import Config
from gestured.daemon.keys import Access, Keys, KeysError, Right
from gestured.daemon.listeners import Listener, Listeners, is_beyond_loopback
from gestured.daemon.sockets import Offer
from gestured.sensors.errors import GesturedError

_PURPOSES: dict[Right, str] = {"listen": "events", "control": "control"}


class EndpointError(GesturedError):
    code = "bad_endpoint"


@dataclass(frozen=True)
class Endpoints:
    """For each right, the main endpoint and then any remote one."""

    offers: dict[Right, list[Offer]]
    keys: Keys

    @classmethod
    def bound(cls, config: Config, listeners: Listeners, is_reload: bool) -> Endpoints:
        """A reload is never refused for lack of keys, because it may be revoking them."""
        endpoints = cls({right: [] for right in _PURPOSES}, Keys(config.keys_path))
        for right, purpose in _PURPOSES.items():
            for setting in (purpose, f"remote_{purpose}"):
                if endpoint := getattr(config, setting):
                    try:
                        needs_key = is_beyond_loopback(endpoint) or setting != purpose
                        if needs_key and not is_reload:
                            endpoints.keys.check_set_up(right)
                        endpoints._add(right, Offer(listeners.get(endpoint, setting), needs_key))
                    except (ValueError, OSError, KeysError, zmq.ZMQError) as error:
                        raise EndpointError(f"cannot offer {purpose} at {endpoint}: {_cause(error)}") from None
        return endpoints

    @property
    def listeners(self) -> list[Listener]:
        return [offer.listener for offers in self.offers.values() for offer in offers]

    @property
    def places(self) -> dict[str, str]:
        return {purpose: self.offers[right][0].listener.endpoint for right, purpose in _PURPOSES.items()}

    @property
    def need_keys(self) -> bool:
        return any(offer.needs_key for offers in self.offers.values() for offer in offers)

    def access(self) -> dict[Right, Access]:
        return {right: self.keys.access(right) for right in self.offers}

    def problems(self, access: dict[Right, Access]) -> list[str]:
        return [
            f"no client's key may {right}, so {offer.listener.endpoint} lets nobody in: see `gestured keys add`"
            for right, offers in self.offers.items()
            for offer in offers
            if offer.needs_key and not access[right].clients
        ]

    def _add(self, right: Right, offer: Offer) -> None:
        if offer.listener in self.listeners:
            raise ValueError("another of the endpoints is there")
        self.offers[right].append(offer)


def _cause(error: Exception) -> str:
    number = getattr(error, "errno", None)
    if number == errno.EADDRINUSE:
        return f"{os.strerror(number)}. If the service is installed, gestured.socket holds it, running or not"
    return os.strerror(number) if number else str(error)
