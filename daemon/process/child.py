"""The supervisor's end of a child process. Nothing here blocks, whatever state the child is in."""

import asyncio
import ctypes
import itertools
import logging
import os
import signal
import socket
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, NoReturn

from gestured.daemon.process.roles import ROLES
from gestured.daemon.tasks import first_of
from gestured.sensors.errors import GesturedError
from gestured.sensors.process.channel import Alive, Answer, Channel, Packet, packed
from gestured.sensors.process.shared import Descriptor
from gestured.sensors.process.start import start_interpreter

log = logging.getLogger(__name__)

_CHECKS_PER_TIMEOUT, _MAX_CHECK_INTERVAL_S = 8, 0.5
_PR_SET_CHILD_SUBREAPER = 36

# Starts a process with this role, channel and output, and returns its id.
Starter = Callable[[str, Descriptor, Descriptor], Awaitable[int]]


class ChildDied(GesturedError):
    code = "fault"


class Child:
    """`on_message` is given whatever it sends by itself."""

    def __init__(self, role: str, end: socket.socket, on_message: Callable[[Any], None]) -> None:
        end.setblocking(False)
        self._role, self._channel, self._on_message = role, Channel(end), on_message
        self._numbers = itertools.count()
        self._asked: dict[int, asyncio.Future[Answer]] = {}
        self._unsent: deque[Packet] = deque()
        self.gone = asyncio.Event()
        self._heard = self._signs_of_life = 0
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._channel, self._receive)

    async def watch(self, starting_s: float, timeout_s: Callable[[], float]) -> NoReturn:
        """Raises `ChildDied` when it dies, or falls silent. Until its first sign of life it has `starting_s`."""
        await first_of(self.gone.wait(), self._until_silent(starting_s, timeout_s))
        raise ChildDied(f"the {self._role} process {'died' if self.gone.is_set() else 'hung'}")

    async def _until_silent(self, starting_s: float, timeout_s: Callable[[], float]) -> object:
        """Counts its own checks and not the clock, so that a pause of ours is not blamed on the child."""
        heard, silent_s, interval_s = self._heard, 0.0, 0.0
        while silent_s + interval_s / 2 < (timeout_s() if self._signs_of_life else starting_s):
            await asyncio.sleep(interval_s := min(timeout_s() / _CHECKS_PER_TIMEOUT, _MAX_CHECK_INTERVAL_S))
            heard, silent_s = self._heard, silent_s + interval_s if self._heard == heard else 0
        return None

    async def ask(self, request: object) -> Any:
        """The child's result. Raises its error, or `ChildDied`."""
        number = self.tell(request)
        self._asked[number] = self._loop.create_future()
        try:
            answer = self._death(number) if self.gone.is_set() else await self._asked[number]
        finally:
            del self._asked[number]
        if answer.error:
            raise answer.error
        return answer.result

    def tell(self, request: object) -> int:
        number = next(self._numbers)
        if not self.gone.is_set():
            self._unsent.append(packed((number, request)))
            self._send()
        return number

    def close(self) -> None:
        if self.gone.is_set():
            return
        self.gone.set()
        self._loop.remove_reader(self._channel)
        self._loop.remove_writer(self._channel)
        self._channel.socket.close()
        self._unsent.clear()
        for number in self._asked:
            self._deliver(self._death(number))

    def _send(self) -> None:
        try:
            while self._unsent:
                self._channel.send_packet(self._unsent[0])
                self._unsent.popleft()
            self._loop.remove_writer(self._channel)
        except BlockingIOError:
            self._loop.add_writer(self._channel, self._send)
        except OSError:
            self.close()

    def _receive(self) -> None:
        """One message a turn of the loop, so that no child can keep it to itself."""
        try:
            message = self._channel.receive()
        except BlockingIOError:
            return
        except EOFError, OSError:
            self.close()
            return
        self._heard += 1
        if isinstance(message, Answer):
            self._deliver(message)
            return
        self._signs_of_life += 1
        if not isinstance(message, Alive):
            self._on_message(message)

    def _deliver(self, answer: Answer) -> None:
        if (future := self._asked.get(answer.number)) and not future.done():
            future.set_result(answer)

    def _death(self, number: int) -> Answer:
        return Answer(number, error=ChildDied(f"the {self._role} process died"))


def adopt_descendants() -> None:
    """Make the processes that the launcher forks our own children, and have the kernel reap them all."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


async def new_interpreter(role: str, channel: Descriptor, output: Descriptor) -> int:
    process = start_interpreter(ROLES[role], channel, output)
    process.returncode = 0  # the kernel reaps it, so Popen need not
    return process.pid


@asynccontextmanager
async def spawned(
    role: str, name: str, start: Starter, on_message: Callable[[Any], None] = lambda _: None
) -> AsyncIterator[Child]:
    """A running child, killed on the way out. It holds nothing that needs a gentler end."""
    try:
        (ours, theirs), (output, their_output) = Channel.pair(), socket.socketpair()
        pid = await start(role, Descriptor(theirs.detach()), Descriptor(their_output.detach()))
    except OSError as error:
        raise ChildDied(f"the {role} process cannot be started: {error.strerror}") from None
    child, relaying = Child(role, ours, on_message), asyncio.create_task(_relay(output, name))
    try:
        yield child
    finally:
        if not relaying.done():  # its output ends when it does, and then the id may be another's
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        child.close()
        await relaying


async def _relay(output: socket.socket, name: str) -> None:
    """What a child or its libraries print goes through our log, which limits its rate."""
    with output:
        output.setblocking(False)
        while text := await asyncio.get_running_loop().sock_recv(output, 4096):
            log.warning("%s: %s", name, text.decode(errors="replace").strip())
            await asyncio.sleep(0)  # sock_recv does not yield while there is more
