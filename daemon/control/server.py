"""The supervisor's end of the control process: many calls at once, and one reply to each."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from gestured.daemon.control.gateway import Call, ClientGone, Offers, Reply, Stop
from gestured.daemon.control.requests import Stopping, refusal
from gestured.daemon.process.helper import Helper
from gestured.sensors.errors import GesturedError
from gestured.sensors.process.channel import reportable
from gestured.sensors.process.shared import Blob

_TIMEOUT_S = 3.0
_DRAIN_S = 2.0

# Gives the reply's fields, or the whole reply in a blob. The event is set when the client has gone.
Handler = Callable[[Call, asyncio.Event], Awaitable[dict[str, Any] | Blob]]


class ControlServer:
    """It outlives a reload. Calls wait while there is no handler."""

    def __init__(self) -> None:
        self._offers: Offers | None = None
        self._process = Helper(
            "control", lambda: self._offers, _TIMEOUT_S, on_message=self._on_message, on_exit=self._on_exit
        )
        self._handler: Handler | None = None
        self._has_handler = asyncio.Event()
        self._clients_gone: dict[int, asyncio.Event] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def offer(self, offers: Offers) -> None:
        self._offers = offers
        self._process.start()
        self._process.tell(offers)

    def handle_with(self, handler: Handler | None) -> None:
        self._handler = handler
        self._has_handler.set() if handler else self._has_handler.clear()

    @property
    def error(self) -> str | None:
        return self._process.error

    async def stop(self) -> None:
        """Every client that waits gets a reply first."""
        self.handle_with(_refuse)
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_DRAIN_S)
        if self._offers:
            with suppress(GesturedError, TimeoutError):
                await asyncio.wait_for(self._process.ask(Stop()), _DRAIN_S)
        await self._process.stop()

    def _on_message(self, message: Call | ClientGone) -> None:
        if isinstance(message, Call):
            gone = self._clients_gone[message.number] = asyncio.Event()
            self._tasks.add(task := asyncio.create_task(self._serve(message, gone)))
            task.add_done_callback(self._tasks.discard)
        elif message.number in self._clients_gone:
            self._clients_gone[message.number].set()

    def _on_exit(self) -> None:
        """Its connections have ended with it."""
        while self._clients_gone:
            self._clients_gone.popitem()[1].set()

    async def _serve(self, call: Call, gone: asyncio.Event) -> None:
        try:
            while self._handler is None:
                await self._has_handler.wait()
            fields = await self._handler(call, gone)
            self._reply(call, gone, fields if isinstance(fields, Blob) else {"ok": True, **fields})
        except Exception as error:  # a bug of ours must not leave a REQ socket waiting for ever
            self._reply(call, gone, refusal(reportable(error)))

    def _reply(self, call: Call, gone: asyncio.Event, reply: dict[str, Any] | Blob) -> None:
        if self._clients_gone.get(call.number) is gone:  # or it came through a process that has died
            self._process.tell(Reply(call.number, reply))
            del self._clients_gone[call.number]


async def _refuse(_call: Call, _gone: asyncio.Event) -> dict[str, Any]:
    raise Stopping
