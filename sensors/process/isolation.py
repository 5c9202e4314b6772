"""Iterating over native code that may crash or hang, in a child process."""

import os
import pickle
import subprocess
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, NoReturn

from gestured.sensors.errors import GesturedError, SourceError
from gestured.sensors.process.channel import Channel, import_failure
from gestured.sensors.process.start import Role, start_interpreter

_ROLE = Role("reader", f"{__name__}:IsolatedReader")


def isolated[Item](
    what: str, timeout_s: float, produce: Callable[..., Iterable[Item]], *arguments: Any
) -> Generator[Item]:
    """What `produce` gives. Raises its error, or `SourceError` if it crashes or gives nothing for `timeout_s`."""
    ours, theirs = Channel.pair()
    with theirs:
        process = start_interpreter(_ROLE, theirs.fileno(), subprocess.DEVNULL)
    channel = Channel(ours)

    def next_result() -> Any:
        """One request stays ahead, so that the child reads the next item while the caller uses this one."""
        channel.send((0, None))
        if not channel.has_message(timeout_s):
            raise SourceError(f"{what} gave nothing for {timeout_s:.0f} s")
        if (answer := channel.receive()).error:
            raise answer.error
        return answer.result

    try:
        channel.send((0, (what, pickle.dumps((produce, arguments)))))
        next_result()  # the answer to that setup
        yield from iter(next_result, StopIteration)
    except EOFError, ConnectionError:
        raise SourceError(f"{what} crashed the library that reads it") from None
    finally:
        process.kill()
        process.wait()
        ours.close()


class IsolatedReader:
    """The child's end. It answers each request with the next item."""

    def __init__(self, channel: Channel, setup: tuple[str, bytes]) -> None:
        self._channel, self._items = channel, _produced(*setup)

    def serve(self) -> NoReturn:
        try:
            while True:
                self._channel.answer(self._channel.receive()[0], lambda: next(self._items, StopIteration))
        finally:
            os._exit(0)  # OpenNI often crashes while it closes a file


def _produced(what: str, call: bytes) -> Iterator[object]:
    try:
        produce, arguments = pickle.loads(call)  # imports the module of `produce`
        yield from produce(*arguments)
    except GesturedError:
        raise
    except Exception as error:  # the child has no log for a traceback
        raise SourceError(f"{what}: {import_failure(error) or repr(error)}") from None
