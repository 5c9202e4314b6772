"""Showing the progress of numba, which compiles when a module is first imported on a machine."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

from gestured.progress import tqdm

_FORMAT = "Compiling, only this once, for about a minute: {n} functions in {elapsed}"


class _OnCompiled(event.Listener):  # type: ignore[misc]
    def __init__(self, callback: Callable[[], object]) -> None:
        self._callback = callback

    def on_start(self, _: object) -> None:
        pass

    def on_end(self, _: object) -> None:
        self._callback()


@contextmanager
def compiler_progress() -> Iterator[None]:
    """On standard error. The delay keeps it hidden if everything comes from the cache."""
    with (
        tqdm(bar_format=_FORMAT, delay=0.1, mininterval=1) as progress,
        event.install_listener("numba:compile", _OnCompiled(progress.update)),
    ):
        yield
