"""A user's own program."""

from __future__ import annotations

from ..phrases import how_it_ended
from .fact import Fact


class ProgramRun(Fact, frozen=True, kw_only=True):
    devices_visible: bool
    status: int | None  # None when it ran out of time.
    signal: str | None = None
    loaded_sycl: bool = False
    reached_main: bool | None = None  # None when the loader's log does not say.
    drivers_loaded: tuple[str, ...] = ()  # With any of these, a device may have been visible.
    output: str = ""

    @property
    def ending(self) -> str:
        return how_it_ended(self.status, self.signal)


class Program(Fact, frozen=True, kw_only=True):
    path: str
    needs: str | None = None  # The libsycl soname.
    mislabelled: str | None = None  # The soname of the file found under that name, if it is another.
    damaged: tuple[str, ...] = ()  # Libraries that it would load and that are cut short or corrupt.
    targets: tuple[str, ...] = ()
    ip_versions: tuple[str, ...] = ()
    stripped: bool = False
    has_onedpl_policy: bool = False
    runs: tuple[ProgramRun, ...] = ()
