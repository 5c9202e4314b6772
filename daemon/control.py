"""Serving the control socket: many clients at once, and one reply to every request."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from gestured.daemon.requests import Request, parse
from gestured.daemon.sockets import MAX_REQUEST_BYTES, Call, Switchboard
from gestured.models.settings import BadRequest
from gestured.sensors.errors import GesturedError

log = logging.getLogger(__name__)

_MAX_OPEN_CALLS = 64


class ControlServer:
    def __init__(self, switchboard: Switchboard, answer: Callable[[Request], Awaitable[dict[str, Any]]]) -> None:
        self._switchboard, self._answer = switchboard, answer
        self._open: set[asyncio.Task[None]] = set()

    async def serve(self) -> None:
        while True:
            task = asyncio.create_task(self._handle(await self._switchboard.receive()))
            self._open.add(task)
            task.add_done_callback(self._open.discard)
            await asyncio.sleep(0)  # a flood of requests must leave the loop free for frames
            if len(self._open) >= _MAX_OPEN_CALLS:
                await asyncio.wait(self._open, return_when=asyncio.FIRST_COMPLETED)

    async def drain(self) -> None:
        if self._open:
            await asyncio.wait(self._open, timeout=2)

    async def _handle(self, call: Call) -> None:
        try:
            if len(call.frames) != 1:
                raise BadRequest(f"a request is one frame of JSON, not {len(call.frames)}")
            if len(call.frames[0]) > MAX_REQUEST_BYTES:
                raise BadRequest(
                    f"a request may not be larger than {MAX_REQUEST_BYTES >> 20} MiB: import with --library"
                )
            reply = {"ok": True, **await self._answer(parse(call.frames[0]))}
        except GesturedError as error:
            reply = {"ok": False, "error": error.as_reply()}
        except Exception:  # a bug of ours must not leave a REQ socket waiting for ever
            log.exception("a request failed")
            reply = {"ok": False, "error": {"code": "internal", "message": "an internal error: see the daemon's log"}}
        await self._switchboard.reply(call, reply)
