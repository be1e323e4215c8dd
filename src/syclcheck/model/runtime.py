"""A SYCL runtime, and what the dynamic loader makes of a file."""

from __future__ import annotations

from typing import Literal

from .fact import Fact

Installer = Literal["pip", "uv", "conda", "micromamba", "pixi"]


class Runtime(Fact, frozen=True, kw_only=True):
    """One libsycl."""

    path: str
    version: str | None = None
    abi: int | None = None
    origin: str = "other"  # Or "wheel", "conda", "toolkit", or "bundled" for that of the `runtime` extra.
    prefix: str = ""
    reason: str = ""
    active: bool | None = None  # Whether programs started in the same environment would find it.
    needs_activation: bool = False  # It was chosen although programs started from this shell would not find it.
    activation_script: str | None = None
    installer: Installer | None = None  # The tool that installed libsycl itself.
    conda_tool: Installer | None = None  # In a conda environment, the tool that manages it.
    python: str | None = None  # The interpreter of its environment.
    untestable: str | None = None
    python_packages: dict[str, str] = {}
    pinned_by: str | None = None
    adapters: tuple[str, ...] = ()
    dpctl: str | None = None
    loaded: tuple[str, ...] = ()
    choices: dict[str, str] = {}  # The device that each built-in selector picks.

    def has_adapter(self, backend: str) -> bool:
        return any(f"_{backend}" in path.rpartition("/")[2] for path in self.adapters)


class Linkage(Fact, frozen=True, kw_only=True):
    """What the dynamic loader makes of one file, without running it."""

    path: str
    resolved: dict[str, str | None] = {}
    problems: tuple[str, ...] = ()
    refusal: str | None = None  # Why the loader could not go through with it, as for a damaged file.

    @property
    def files(self) -> list[str]:
        return [path for path in self.resolved.values() if path]
