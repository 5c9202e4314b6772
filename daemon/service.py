"""The daemon's life: signals, and starting over with a new configuration."""

import asyncio
import logging
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack

from gestured.daemon.config import Config
from gestured.daemon.journal import notify
from gestured.daemon.keys import Keys
from gestured.daemon.sockets import bound, guarded
from gestured.daemon.supervisor import Supervisor
from gestured.daemon.tasks import first_of
from gestured.models.stored import StoredLibrary
from gestured.sensors.errors import GesturedError

log = logging.getLogger(__name__)


def run_daemon(configured: Callable[[], Config]) -> None:
    """Returns on SIGTERM or SIGINT, or when every source has ended. SIGHUP reads the configuration again."""
    asyncio.run(_Service(configured).run())


class _Service:
    def __init__(self, configured: Callable[[], Config]) -> None:
        self._configured = configured
        self._stop, self._hangup = asyncio.Event(), asyncio.Event()
        self._working: Config | None = None

    async def run(self) -> None:
        config: Config | None = self._configured()
        for number, event in ((signal.SIGTERM, self._stop), (signal.SIGINT, self._stop), (signal.SIGHUP, self._hangup)):
            asyncio.get_running_loop().add_signal_handler(number, event.set)
        while config:
            try:
                config = await self._serve(config)
            except GesturedError as error:
                if self._working is None or self._working is config:
                    raise
                log.error("the new configuration does not work, so the old one is back: %s", error)
                config = self._working
        notify("STOPPING=1")

    async def _serve(self, config: Config) -> Config | None:
        """Returns the configuration to go on with."""
        assert config.events and config.control
        library, keys = StoredLibrary(config.library_path), Keys(config.keys_path)
        following: list[Config] = []

        def ready() -> None:
            self._working = config
            notify("READY=1")

        async def until_reloaded() -> None:
            following.append(await self._next_config())

        with ExitStack() as resources:
            context = resources.enter_context(guarded(keys))
            events = resources.enter_context(bound(context, "listen", config.events, config.remote_events, keys))
            control = resources.enter_context(bound(context, "control", config.control, config.remote_control, keys))
            places = {"events": events[1], "control": control[1], "library": str(library.path)}
            supervisor = Supervisor(config, library, events[0], control[0], places, resources)
            await supervisor.run(first_of(self._stop.wait(), until_reloaded()), ready)
        return following[0] if following and not self._stop.is_set() else None

    async def _next_config(self) -> Config:
        while True:
            await self._hangup.wait()
            self._hangup.clear()
            notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
            try:
                config = self._configured()
            except GesturedError as error:
                log.error("the old configuration stays: %s", error)
                notify("READY=1")
            else:
                log.info("starting over with the new configuration")
                return config
