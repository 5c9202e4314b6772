"""The supervisor's end of a child process. Nothing here blocks, whatever state the child is in."""

import asyncio
import itertools
import logging
import os
import pickle
import signal
import socket
import struct
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, NoReturn

from gestured.daemon.messages import Answer, Processed, Request
from gestured.daemon.tasks import first_of
from gestured.sensors.errors import GesturedError

log = logging.getLogger(__name__)

_LOOK_S = 0.2
_READING_BYTES = 1 << 20  # more than the socket takes by itself
_LENGTH = struct.Struct("!i")  # the framing of multiprocessing.connection, which the child uses
_ENVIRONMENT = {"OPENCV_LOG_LEVEL": "SILENT"}  # we say ourselves, once, why a camera does not open


class ChildDied(GesturedError):
    code = "fault"


class Child:
    def __init__(self, role: str, writer: asyncio.StreamWriter) -> None:
        self._role, self._writer = role, writer
        self._numbers = itertools.count()
        self._asked: dict[int, asyncio.Future[Answer]] = {}
        self.gone = asyncio.Event()
        self._heard = self._signs_of_life = self._written = 0

    async def watch(self, starting_s: float, patience_s: float) -> NoReturn:
        """Raises `ChildDied` when it dies, or falls silent. Until its first sign of life it has `starting_s`."""
        await first_of(self.gone.wait(), self._until_silent(starting_s, patience_s))
        raise ChildDied(f"the {self._role} process {'died' if self.gone.is_set() else 'hung'}")

    async def _until_silent(self, starting_s: float, patience_s: float) -> object:
        """Counts its own looks and not the clock, so that a pause of ours is not blamed on the child."""
        last: tuple[int, int] | None = None
        silent_looks = 0
        while True:
            await asyncio.sleep(_LOOK_S)
            # Taking in a large library keeps it from speaking, and is a sign of life too.
            progress = self._heard, self._written - self._writer.transport.get_write_buffer_size()
            is_silent = last is not None and progress[0] == last[0] and progress[1] - last[1] < _READING_BYTES
            last, silent_looks = progress, silent_looks + 1 if is_silent else 0
            if (silent_looks + 0.5) * _LOOK_S > (patience_s if self._signs_of_life else starting_s):
                return None

    async def ask(self, request: Request) -> Any:
        """The child's result. Raises its error, or `ChildDied`."""
        number = self.tell(request)
        self._asked[number] = asyncio.get_running_loop().create_future()
        try:
            answer = self._death(number) if self.gone.is_set() else await self._asked[number]
        finally:
            del self._asked[number]
        if answer.error:
            raise answer.error
        return answer.result

    def tell(self, request: Request) -> int:
        number = next(self._numbers)
        if not self.gone.is_set():
            payload = pickle.dumps((number, request), protocol=5)
            self._writer.writelines([_LENGTH.pack(len(payload)), payload])
            self._written += _LENGTH.size + len(payload)
        return number

    async def listen(self, reader: asyncio.StreamReader, on_frame: Callable[[Processed], None] | None) -> None:
        try:
            with suppress(asyncio.IncompleteReadError, ConnectionError):
                while True:
                    (length,) = _LENGTH.unpack(await reader.readexactly(_LENGTH.size))
                    message = pickle.loads(await reader.readexactly(length))
                    self._heard += 1
                    self._signs_of_life += not isinstance(message, Answer)
                    if isinstance(message, Answer):
                        self._deliver(message)
                    elif on_frame and isinstance(message, Processed):
                        on_frame(message)
        finally:
            self.gone.set()
            for number in self._asked:
                self._deliver(self._death(number))

    def _deliver(self, answer: Answer) -> None:
        if (future := self._asked.get(answer.number)) and not future.done():
            future.set_result(answer)

    def _death(self, number: int) -> Answer:
        return Answer(number, error=ChildDied(f"the {self._role} process died"))


@asynccontextmanager
async def spawned(
    role: str, name: str, descriptors: Sequence[int], on_frame: Callable[[Processed], None] | None = None
) -> AsyncIterator[Child]:
    """A running child, killed on the way out. It holds nothing that needs a gentler end."""
    ours, theirs = socket.socketpair()
    with theirs:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "gestured.daemon.process", role, str(theirs.fileno()), str(os.getpid())),
            pass_fds=(theirs.fileno(), *descriptors),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            env=os.environ | _ENVIRONMENT,
            cwd="/",  # -m imports from the working directory, which may be anyone's
            start_new_session=True,  # Ctrl-C is for the supervisor, which ends holds first
        )
    assert process.stdout
    relaying = asyncio.create_task(_relay(process.stdout, name))
    try:
        reader, writer = await asyncio.open_connection(sock=ours)
        child = Child(role, writer)
        listening = asyncio.create_task(child.listen(reader, on_frame))
        try:
            yield child
        finally:
            listening.cancel()
            writer.transport.abort()
    finally:
        # Not process.kill(), which may reap the child behind asyncio's back.
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)
        await process.wait()
        await relaying


async def _relay(output: asyncio.StreamReader, name: str) -> None:
    """What a child or its libraries print goes through our log, which limits its rate."""
    while text := await output.read(4096):
        log.warning("%s: %s", name, text.decode(errors="replace").strip())
