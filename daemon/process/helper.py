"""A child process that serves the whole daemon, and is started again whenever it dies or hangs."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Any

from gestured.daemon.process.child import Child, ChildDied, Starter, new_interpreter, spawned
from gestured.daemon.tasks import first_of
from gestured.sensors.errors import GesturedError

log = logging.getLogger(__name__)

TRANSIENT_CODES = "fault", "internal"  # of errors that may not recur in a new process
STARTING_S = 180.0  # for how long a child may be silent while it starts, which may mean compiling
_FIRST_RETRY_S, _LAST_RETRY_S = 0.05, 4.0
_PROBATION_S = 15.0  # long enough for a camera to open and a slow first frame
_STABLE_S = 1.5  # a helper that ran for this long had started well


class Backoff:
    """The pause before a restart, which grows for as long as restarts do not help."""

    def __init__(self) -> None:
        self._pause_s, self._restarted_t = 0.0, 0.0

    @property
    def extra_timeout_s(self) -> float:
        """For a process that has just been started again, in case the last was killed only for being slow."""
        return self._pause_s if time.monotonic() - self._restarted_t < _PROBATION_S else 0.0

    async def pause(self, had_worked: bool) -> None:
        self._pause_s = min(max(0 if had_worked else 2 * self._pause_s, _FIRST_RETRY_S), _LAST_RETRY_S)
        await asyncio.sleep(self._pause_s)
        self._restarted_t = time.monotonic()


class Helper:
    """`setup` gives each new process its first message. It is killed after `timeout_s` of silence.

    `on_message` is given whatever it sends by itself, and `on_exit` is called when it has gone.
    """

    def __init__(
        self,
        role: str,
        setup: Callable[[], object],
        timeout_s: float,
        starter: Starter = new_interpreter,
        on_message: Callable[[Any], None] = lambda _: None,
        on_exit: Callable[[], None] = lambda: None,
    ) -> None:
        self._role, self._setup, self._timeout_s, self._starter = role, setup, timeout_s, starter
        self._on_message, self._on_exit = on_message, on_exit
        self._child: Child | None = None
        self._tried = asyncio.Event()  # there is a child, or there will be none
        self._keeping: asyncio.Task[None] | None = None
        self.error: str | None = None

    def start(self) -> None:
        self._keeping = self._keeping or asyncio.create_task(self._keep())

    async def stop(self) -> None:
        if self._keeping:
            self._keeping.cancel()
            await asyncio.wait([self._keeping])
        self._tried.set()

    async def ask(self, request: object) -> Any:
        """Starts it if need be, and waits for a restart that is under way."""
        self.start()
        await self._tried.wait()
        if self._child is None:
            raise ChildDied(self.error or f"the {self._role} process has stopped")
        return await self._child.ask(request)

    def tell(self, message: object) -> None:
        """Lost if there is no process just now."""
        if self._child:
            self._child.tell(message)

    async def _keep(self) -> None:
        backoff = Backoff()
        while True:
            started = time.monotonic()
            try:
                await self._run()
            except GesturedError as error:
                if self.error != str(error):
                    log.warning("%s (starting it again)", error)
                self.error = str(error)
            self._tried.set()  # whoever waits hears of the failure
            self._tried.clear()
            await backoff.pause(had_worked=time.monotonic() - started > _STABLE_S)

    async def _run(self) -> None:
        async def set_up(child: Child) -> None:
            self._child = child
            self._tried.set()  # they wake after the setup has been sent
            try:
                await child.ask(self._setup())
                self.error = None
            except GesturedError as error:
                if error.code in TRANSIENT_CODES:
                    raise
                self.error = str(error)  # a restart would not help, and every request gets this error
            await asyncio.Event().wait()

        async with spawned(self._role, self._role, self._starter, self._on_message) as child:
            try:
                await first_of(set_up(child), child.watch(STARTING_S, lambda: self._timeout_s))
            finally:
                self._child = None
                self._tried.clear()
                self._on_exit()
