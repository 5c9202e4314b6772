"""Messages between a parent process and one child: each is one packet, pickled, with any descriptors beside it."""

import io
import pickle
import select
import socket
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from gestured.sensors.errors import GesturedError
from gestured.sensors.process.shared import Blob, Descriptor, OutOfResources

ALIVE_S, HELPER_ALIVE_S = 0.2, 0.5  # between the signs of life of a sensor or a worker, and of any other
_PACKET_BYTES = 1 << 16  # a larger message travels in a blob
_MAX_DESCRIPTORS = 16
_INLINE, _IN_BLOB = b"i", b"b"


@dataclass(frozen=True)
class Answer:
    """To the request with this number: its result, or its error."""

    number: int
    result: object = None
    error: GesturedError | None = None


@dataclass(frozen=True)
class Alive:
    """From a child that has had nothing else to say."""


class InternalError(GesturedError):
    code = "internal"

    def __init__(self, message: str = "an internal error: see the daemon's log") -> None:
        super().__init__(message)


def import_failure(error: Exception) -> str | None:
    """Which library could not be imported, and why. None if the error did not come from an import.

    A library that does not suit this Python or machine can raise anything, and not only `ImportError`.
    """
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    modules = [frame.f_globals["__name__"] for frame in frames if frame.f_code.co_name == "<module>"]
    if isinstance(error, ImportError):
        modules.append(error.name or "a library")
    if not modules:
        return None
    library = next((name for name in modules if not name.startswith("gestured.")), modules[-1])
    return f"cannot import {library} ({type(error).__name__}: {' '.join(str(error).split())})"


def reportable(error: Exception) -> GesturedError:
    """What a client is told. A bug's traceback is printed, which takes it to the log."""
    if isinstance(error, GesturedError):
        return error
    if isinstance(error, MemoryError):
        return OutOfResources("there is not enough memory for this")
    if failure := import_failure(error):
        return GesturedError(failure)
    traceback.print_exception(error)
    return InternalError()


class Packet(NamedTuple):
    content: bytes
    descriptors: list[Descriptor]


def packed(message: object) -> Packet:
    descriptors: list[Descriptor] = []

    def place_of(value: object) -> int | None:
        if not isinstance(value, Descriptor):
            return None
        descriptors.append(value)
        return len(descriptors) - 1

    pickler = pickle.Pickler(content := io.BytesIO(), protocol=5)
    pickler.persistent_id = place_of  # type: ignore[method-assign]
    pickler.dump(message)
    if content.tell() < _PACKET_BYTES:
        return Packet(_INLINE + content.getvalue(), descriptors)
    return Packet(_IN_BLOB, [*descriptors, Blob.of(content.getvalue()).memory])


class Channel:
    """A packet goes whole or not at all, so several threads may send."""

    def __init__(self, end: socket.socket) -> None:
        self.socket = end

    @staticmethod
    def pair() -> tuple[socket.socket, socket.socket]:
        return socket.socketpair(type=socket.SOCK_SEQPACKET)

    def fileno(self) -> int:
        return self.socket.fileno()

    def send(self, message: object) -> None:
        self.send_packet(packed(message))

    def send_packet(self, packet: Packet) -> None:
        socket.send_fds(self.socket, [packet.content], packet.descriptors)

    def has_message(self, timeout_s: float) -> bool:
        return bool(select.select([self], [], [], timeout_s)[0])

    def receive(self) -> Any:
        """Raises `EOFError` once the other end has gone."""
        content, numbers, flags, _ = socket.recv_fds(self.socket, _PACKET_BYTES, _MAX_DESCRIPTORS)
        descriptors = list(map(Descriptor, numbers))
        if not content or flags & socket.MSG_CTRUNC:  # or we may open no more descriptors, and a message is lost
            raise EOFError
        pickled = content[1:] if content.startswith(_INLINE) else Blob(descriptors.pop()).read()
        unpickler = pickle.Unpickler(io.BytesIO(pickled))
        unpickler.persistent_load = descriptors.__getitem__  # type: ignore[method-assign]
        return unpickler.load()

    def answer(self, number: int, work: Callable[[], object]) -> None:
        """With the result of `work`, or its error. No request may end the process."""
        try:
            packet = packed(Answer(number, work()))
        except Exception as error:
            packet = packed(Answer(number, error=reportable(error)))
        self.send_packet(packet)

    def keep_alive(self) -> None:
        """From a thread, for a process whose single jobs may take minutes."""

        def send_forever() -> NoReturn:
            while True:
                self.send(Alive())
                time.sleep(HELPER_ALIVE_S)

        threading.Thread(target=send_forever, daemon=True).start()
