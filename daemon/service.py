"""The daemon's life: signals, the parts that last, and starting over with a new configuration."""

import asyncio
import logging
import math
import resource
import signal
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import zmq

from gestured.daemon.config import Config, ConfigError
from gestured.daemon.control.gateway import Offers
from gestured.daemon.control.server import ControlServer
from gestured.daemon.control.vocabulary import LoadedLibrary
from gestured.daemon.endpoints import Endpoints
from gestured.daemon.health import ProblemLog
from gestured.daemon.journal import notify
from gestured.daemon.listeners import Listeners
from gestured.daemon.process.child import adopt_descendants
from gestured.daemon.process.helper import Helper
from gestured.daemon.process.launcher import Fork, LauncherSetup
from gestured.daemon.sockets import GuardedSocket
from gestured.daemon.supervisor import SharedServices, Supervisor
from gestured.daemon.tasks import first_of
from gestured.sensors.errors import GesturedError
from gestured.sensors.process.channel import reportable
from gestured.sensors.process.shared import Descriptor

log = logging.getLogger(__name__)

_LAUNCHER_TIMEOUT_S = 2.0
_ANALYSIS_TIMEOUT_S = 60.0  # it runs at a low priority, so a busy machine may keep it waiting
_KEYS_POLL_S = 0.5
_MAX_SUBSCRIPTION_BYTES = 1024
_MAX_DESCRIPTORS = 1 << 16


def run_daemon(configured: Callable[[], Config]) -> None:
    """Returns on SIGTERM or SIGINT, or when every source has ended. SIGHUP reads the configuration again."""
    adopt_descendants()
    # Each client takes a descriptor, and the usual 1,024 would let clients take them all.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _MAX_DESCRIPTORS)), hard))
    asyncio.run(_Service(configured).run())


@dataclass(frozen=True)
class _Setup:
    """A configuration, with all that can be had for it while another is still running."""

    config: Config
    endpoints: Endpoints
    library: LoadedLibrary


class _Service:
    def __init__(self, configured: Callable[[], Config]) -> None:
        self._configured, self._config = configured, configured()
        self._stop, self._hangup = asyncio.Event(), asyncio.Event()
        self._listeners = Listeners()
        self._libraries: dict[Path, LoadedLibrary] = {}
        self._events = GuardedSocket(zmq.PUB, "listen", _MAX_SUBSCRIPTION_BYTES)
        self._launcher = Helper("launcher", self._launcher_setup, _LAUNCHER_TIMEOUT_S)
        self._analysis_process = Helper("analysis", lambda: None, _ANALYSIS_TIMEOUT_S, self._fork)
        self._control = ControlServer()
        self._services = SharedServices(
            self._events.socket, self._fork, self._analysis_process, self._failures, self._problems, ProblemLog()
        )
        self._working: _Setup | None = None  # the last that became ready
        self._key_problems: list[str] = []
        self._refusal: str | None = None

    async def run(self) -> None:
        for number, event in ((signal.SIGTERM, self._stop), (signal.SIGINT, self._stop), (signal.SIGHUP, self._hangup)):
            asyncio.get_running_loop().add_signal_handler(number, event.set)
        async with AsyncExitStack() as parts:
            parts.push_async_callback(self._keep_only)
            parts.callback(self._events.close)
            for part in (self._launcher, self._analysis_process, self._control):
                parts.push_async_callback(part.stop)
            self._launcher.start()  # first, since it takes longest
            setup = await first_of(self._until_stopped(), self._prepared(self._config, running=None))
            while setup:
                try:
                    setup = await self._serve(setup)
                except GesturedError as error:
                    if self._working is None or self._working is setup:
                        raise
                    self._refusal = f"the new configuration does not work, so the old one is back: {error}"
                    setup = self._working
            notify("STOPPING=1")

    async def _serve(self, setup: _Setup) -> _Setup | None:
        """Returns what to go on with."""
        self._config, is_ready, following = setup.config, asyncio.Event(), list[_Setup | None]()

        def ready() -> None:
            self._working = setup
            is_ready.set()
            notify("READY=1")

        async def until_ended() -> None:
            reloaded, revoking = self._next_setup(setup, is_ready), self._follow_keys(setup.endpoints)
            following.append(await first_of(self._until_stopped(), reloaded, revoking))
            self._control.handle_with(None)

        self._control.offer(Offers(setup.endpoints.offers["control"], setup.endpoints.keys))
        await self._offer_events(setup.endpoints)
        is_reload = self._working is not None
        supervisor = Supervisor(setup.config, setup.library, setup.endpoints.places, self._services, is_reload)
        self._control.handle_with(supervisor.answer)
        try:
            await supervisor.run(until_ended(), ready)
        finally:
            self._control.handle_with(None)
        return following[0] if following and not self._stop.is_set() else None

    async def _next_setup(self, running: _Setup, is_ready: asyncio.Event) -> _Setup:
        while True:
            await first_of(is_ready.wait(), self._hangup.wait())
            await self._keep_only(running, self._working)
            await self._hangup.wait()
            self._hangup.clear()
            notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
            try:
                setup = await self._prepared(await asyncio.to_thread(self._configured), running.config)
            except Exception as error:  # whatever is wrong with the new one, the old one is still running
                self._refusal = f"the old configuration stays: {reportable(error)}"
                notify("READY=1")
            else:
                log.info("starting over with the new configuration")
                self._refusal = None
                return setup

    async def _prepared(self, config: Config, running: Config | None) -> _Setup:
        config.named_sensors()  # raises if two have one name
        path = config.library_path.absolute()
        is_new = path not in self._libraries  # one that is loaded stays so, whatever has become of its file
        library = self._libraries.setdefault(path, LoadedLibrary(path))
        await library.load(must_be_readable=is_new)
        # At the start it is only a problem: the daemon may be needed to enrol it, and priority gestures work.
        engage = config.operator.engage
        if running and engage not in (None, running.operator.engage) and engage not in library.state.settings:
            raise ConfigError(f"the engage gesture {engage!r} is not enrolled, so the others would not be heard")
        return _Setup(config, Endpoints.bound(config, self._listeners, is_reload=running is not None), library)

    async def _keep_only(self, *setups: _Setup | None) -> None:
        """The last working setup keeps its ports and its gestures until another is ready, in case that fails."""
        kept = list(filter(None, setups))
        self._listeners.keep_only([listener for setup in kept for listener in setup.endpoints.listeners])
        unused = self._libraries.keys() - {setup.library.path for setup in kept}
        await asyncio.gather(*(self._libraries.pop(path).stop() for path in unused))

    async def _follow_keys(self, endpoints: Endpoints) -> NoReturn:
        while True:
            await asyncio.sleep(_KEYS_POLL_S if endpoints.need_keys else math.inf)
            await self._offer_events(endpoints)

    async def _offer_events(self, endpoints: Endpoints) -> None:
        access = await asyncio.to_thread(endpoints.access)
        self._events.offer(endpoints.offers["listen"], endpoints.keys, access["listen"])
        self._key_problems = endpoints.problems(access)

    async def _until_stopped(self) -> _Setup | None:
        await self._stop.wait()
        return None

    async def _fork(self, role: str, channel: Descriptor, output: Descriptor) -> int:
        return int(await self._launcher.ask(Fork(role, channel, output)))

    def _launcher_setup(self) -> LauncherSetup:
        return LauncherSetup(self._config.tracking, not all(source.is_track for source in self._config.sensors))

    def _failures(self) -> list[str]:
        return list(filter(None, (self._control.error, self._launcher.error, self._analysis_process.error)))

    def _problems(self) -> list[str]:
        return [*filter(None, [self._refusal]), *self._key_problems]
