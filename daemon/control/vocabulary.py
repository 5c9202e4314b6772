"""The gestures of a running daemon, as the supervisor sees them: every change is stored, and then made live."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import msgspec

from gestured.daemon.control import analysis, library, requests
from gestured.daemon.messages import PackedDemonstration
from gestured.daemon.process.child import ChildDied
from gestured.daemon.process.helper import Helper
from gestured.daemon.sensor_runner import SensorRunner
from gestured.models.library.library import UnknownGesture
from gestured.models.library.settings import Kind, checked_name, listed
from gestured.pipelines.options import Options
from gestured.sensors.process.shared import Blob

log = logging.getLogger(__name__)

_TIMEOUT_S = 10.0  # decoding a large import holds the interpreter's lock for seconds


class LoadedLibrary:
    """The supervisor's end of the library process. It outlives a reload, and so do the gestures that it has loaded.

    `on_change` is called after every change of `state`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.on_change: Callable[[], None] = lambda: None
        self._state: library.LibraryState | None = None
        self._process = Helper(
            "library", lambda: library.LibrarySetup(path, self._state), _TIMEOUT_S, on_message=self._on_state
        )

    @property
    def state(self) -> library.LibraryState:
        assert self._state, "`load` comes first"
        return self._state

    @property
    def error(self) -> str | None:
        return self._process.error

    async def load(self, must_be_readable: bool = False) -> None:
        """Brings `state` up to date with the file."""
        await self._process.ask(library.Refresh(must_be_readable))

    async def stop(self) -> None:
        if self._state and self._state.unsaved:
            log.warning("%s did not get back %s, which will be lost", self.path, listed(self._state.unsaved))
        await self._process.stop()

    async def ask(self, job: library.Job) -> Any:
        """When it returns, `state` has the change."""
        try:
            return await self._process.ask(job)
        except ChildDied as error:
            raise ChildDied(f"{error}, so a change may or may not have been stored: see `gestured list`") from None

    def _on_state(self, state: library.LibraryState) -> None:
        self._state = state
        self.on_change()


class Vocabulary:
    """For one configuration. It hands each job to the library process or the analysis process."""

    def __init__(
        self, loaded: LoadedLibrary, analysis_process: Helper, options: Options, runners: Sequence[SensorRunner]
    ) -> None:
        self._loaded, self._analysis_process, self._options, self._runners = loaded, analysis_process, options, runners

    async def apply(self, request: requests.LibraryRequest, document: Blob | None) -> dict[str, Any] | Blob:
        job = library.Apply(request, document, self._options.operator.engage)
        if isinstance(request, requests.List | requests.Export):
            return cast(dict[str, Any] | Blob, await self._loaded.ask(job))
        if isinstance(request, requests.Set) and request.kind:
            await self._check_kind(request.name, request.kind)
        return await self._change(job)

    async def check_known(self, names: Sequence[str]) -> None:
        if not set(names) <= self._loaded.state.settings.keys():
            await self._loaded.load()  # another program may just have added it
        for name in names:
            if name not in self._loaded.state.settings and name not in self._loaded.state.unusable:
                raise UnknownGesture(f"there is no gesture named '{checked_name(name)}'")

    async def kind_to_teach(self, name: str, asked: Kind | None) -> Kind | None:
        return cast(Kind | None, await self._loaded.ask(library.KindToTeach(name, asked)))

    async def add(self, name: str, shown: PackedDemonstration, changes: dict[str, Any]) -> dict[str, Any]:
        return await self._change(library.AddExample(name, shown.kind, shown.track, changes))

    async def add_counterexample(self, name: str, track: Blob) -> dict[str, Any]:
        return await self._change(library.AddCounterexample(name, track))

    async def examine(self, track: Blob, kind: Kind | None, usual: Kind | None) -> PackedDemonstration:
        return cast(
            PackedDemonstration, await self._analysis_process.ask(analysis.Examine(self._options, track, kind, usual))
        )

    async def rank(self, track: Blob, top: int) -> msgspec.Raw:
        job = analysis.Rank(self._options, self._loaded.state.snapshot, track, top)
        return cast(msgspec.Raw, await self._analysis_process.ask(job))

    async def until_live(self) -> None:
        await asyncio.gather(*(runner.catch_up() for runner in self._runners))

    async def _check_kind(self, name: str, kind: Kind) -> None:
        await self._loaded.load()
        state = self._loaded.state
        if name in state.settings and state.settings[name].kind != kind:
            await self._analysis_process.ask(analysis.CheckKind(self._options, state.snapshot, name, kind))

    async def _change(self, job: library.Job) -> dict[str, Any]:
        fields: dict[str, Any] = await self._loaded.ask(job)
        await self.until_live()
        return fields
