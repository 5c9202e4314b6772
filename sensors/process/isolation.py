"""Iterating over native code that may crash or hang, in a child process."""

import os
import pickle
import socket
import subprocess
from collections.abc import Callable, Generator, Iterable
from multiprocessing.connection import Connection
from typing import Any, NoReturn

from gestured.sensors.errors import GesturedError, SourceError
from gestured.sensors.process.channel import Channel, import_failure
from gestured.sensors.process.shared import Descriptor
from gestured.sensors.process.start import Role, start_interpreter

_ROLE = Role("reader", f"{__name__}:IsolatedReader")


def isolated[Item](
    what: str, timeout_s: float, produce: Callable[..., Iterable[Item]], *arguments: Any
) -> Generator[Item]:
    """What `produce` gives. Raises its error, or `SourceError` if it crashes or gives nothing for `timeout_s`."""
    # The items come through a stream, which makes the child wait for us. On the channel they would pile up in memory.
    (ours, theirs), (incoming, outgoing) = Channel.pair(), socket.socketpair()
    with theirs:
        Channel(ours).send((0, (what, pickle.dumps((produce, arguments)), Descriptor(outgoing.detach()))))
        process = start_interpreter(_ROLE, theirs.fileno(), subprocess.DEVNULL)
    try:
        with ours, Connection(incoming.detach()) as items:
            while items.poll(timeout_s):
                if isinstance(item := items.recv(), GesturedError):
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


class IsolatedReader:
    """The child's end."""

    def __init__(self, _channel: Channel, setup: tuple[str, bytes, Descriptor]) -> None:
        self._what, self._call, self._items = setup[0], setup[1], Connection(os.dup(setup[2]))

    def serve(self) -> NoReturn:
        try:
            produce, arguments = pickle.loads(self._call)  # imports the module of `produce`
            for item in produce(*arguments):
                self._items.send(item)
            self._items.send(StopIteration)
        except GesturedError as error:
            self._items.send(error)
        except Exception as error:  # the parent would take a silent exit for a crash in native code
            self._items.send(SourceError(f"{self._what}: {import_failure(error) or repr(error)}"))
        finally:
            os._exit(0)  # OpenNI often crashes while it closes a file
