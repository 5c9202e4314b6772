"""Reading from native code that may crash or hang, in a process of its own."""

import ctypes
import os
import signal
import socket
import subprocess
import sys
import traceback
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from gestured.sensors.errors import GesturedError, SourceError

_PR_SET_PDEATHSIG = 1


def die_with(parent: int) -> None:
    """Also while this process hangs in native code, where it would never notice a closed channel."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(0)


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


def isolated[Item](
    what: str, timeout_s: float, produce: Callable[..., Iterable[Item]], *arguments: Any
) -> Generator[Item]:
    """What `produce` gives. Raises its error, or `SourceError` if it crashes or gives nothing for `timeout_s`."""
    ours, theirs = socket.socketpair()
    command = [sys.executable, "-m", __name__, str(theirs.fileno()), str(os.getpid())]
    with theirs:
        silent = subprocess.DEVNULL
        process = subprocess.Popen(
            command, pass_fds=[theirs.fileno()], cwd="/", stdout=silent, stderr=silent, start_new_session=True
        )
    try:
        with Connection(ours.detach()) as channel:
            channel.send(what)
            channel.send((produce, arguments))
            while channel.poll(timeout_s):
                if isinstance(item := channel.recv(), GesturedError):
                    raise item
                if item is StopIteration:
                    return
                yield item
        raise SourceError(f"{what} gave nothing for {timeout_s:.0f} s")
    except EOFError, ConnectionError:
        raise SourceError(f"{what} crashed the library that reads it") from None
    finally:
        process.kill()
        process.wait()


def _serve(channel: Connection) -> None:
    what = channel.recv()
    try:
        produce, arguments = channel.recv()  # imports the module of `produce`
        for item in produce(*arguments):
            channel.send(item)
        channel.send(StopIteration)
    except GesturedError as error:
        channel.send(error)
    except Exception as error:  # the parent would take a silent exit for a crash in native code
        channel.send(SourceError(f"{what}: {import_failure(error) or repr(error)}"))


if __name__ == "__main__":
    die_with(int(sys.argv[2]))
    with suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])))
    os._exit(0)  # OpenNI often crashes while it closes a file
