"""The library of a running daemon: every change is stored, and then made live."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence

from gestured.models.gestures import Gesture
from gestured.models.library import Library
from gestured.sensors.errors import GesturedError

log = logging.getLogger(__name__)

_POLL_S = 0.5


class Vocabulary:
    def __init__(self, library: Library, activate: Callable[[Sequence[Gesture]], Awaitable[None]]) -> None:
        self._library, self._activate = library, activate
        self._turn = asyncio.Lock()
        self._active = -1

    async def use[Result](self, action: Callable[[Library], Result]) -> Result:
        """In a thread, because a disk may take longer than a heartbeat."""

        def on_latest() -> Result:
            self._library.refresh()
            return action(self._library)

        async with self._turn:
            try:
                return await asyncio.to_thread(on_latest)
            finally:
                if self._library.changes != self._active:
                    self._active = self._library.changes
                    await self._activate(list(self._library.gestures.values()))

    async def follow(self) -> None:
        """Pick up what other programs write to the file. If it becomes unreadable, the last gestures stay live."""
        problem = None
        while True:
            try:
                await self.use(lambda _: None)
                problem = None
            except GesturedError as error:
                if str(error) != problem:
                    log.warning("%s", error)
                problem = str(error)
            await asyncio.sleep(_POLL_S)
