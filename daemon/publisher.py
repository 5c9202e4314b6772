"""The messages of the events socket."""

import time
from collections import Counter
from typing import Any

import msgspec
import zmq

from gestured.pipelines.decision.events import WIRE_VERSION, Event


class Publisher:
    def __init__(self, bound: zmq.Socket[bytes], run: str) -> None:
        self._socket, self._run = bound, run
        self._sent = Counter[str]()

    def gesture(self, event: Event) -> None:
        """Frames are stamped with the monotonic clock, and the wire speaks Unix time."""
        now = time.monotonic()
        epoch = time.time() - now
        times = {field: round(getattr(event, field) + epoch, 4) for field in ("start", "end", "time")}
        times |= {"monotonic": round(event.time, 4), "age_ms": round((now - event.time) * 1000, 2)}
        self._send(f"gesture/{event.gesture}/", vars(event) | times)

    def notice(self, topic: str, fields: dict[str, Any]) -> None:
        self._sent[topic] += 1
        self._send(topic, self.stamp() | {"seq": self._sent[topic]} | fields)

    def stamp(self) -> dict[str, Any]:
        times = {"time": round(time.time(), 4), "monotonic": round(time.monotonic(), 4)}
        return {"v": WIRE_VERSION, "run": self._run, "seq": self._sent["heartbeat/"], **times}

    def _send(self, topic: str, payload: object) -> None:
        # Encoded first: an error between the two frames would leave half a message.
        self._socket.send_multipart([topic.encode(), msgspec.json.encode(payload)])
