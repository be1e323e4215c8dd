"""What a worker starts with. A plain class, because it is needed first of all; see fast_start.py."""

from __future__ import annotations

import os

from ..knowledge import variables
from ..knowledge.abis import ABIS
from ..knowledge.systems import HERE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from ..worker.protocol import Libraries


class WorkerSpec:
    def __init__(self, environment: Mapping[str, str], libraries: Libraries) -> None:
        self.environment = dict(environment)
        self.libraries = libraries

    def __eq__(self, other: object) -> bool:
        return isinstance(other, WorkerSpec) and vars(self) == vars(other)

    def with_variables(self, changes: Mapping[str, str | None]) -> WorkerSpec:
        """None unsets a variable."""
        merged = {**self.environment, **changes}
        return WorkerSpec({name: value for name, value in merged.items() if value is not None}, self.libraries)

    def with_libraries(self, changes: Libraries) -> WorkerSpec:
        return WorkerSpec(self.environment, self.libraries | changes)

    def with_library_folder(self, folder: str) -> WorkerSpec:
        """A program then takes its libraries from there before any other folder that the variable names."""
        environment = dict(self.environment)
        prepend(environment, HERE.library_path, [folder])
        return self.with_variables(environment)

    def preloading(self, libraries: Sequence[str]) -> WorkerSpec:
        return self.with_libraries({"preload": list(libraries)})

    @property
    def preload(self) -> list[str]:
        return self.libraries.get("preload", [])


def workers_environment(changes: Mapping[str, str | None] | None = None) -> dict[str, str]:
    """The user's own, after the changes. pyopencl has no use for its cache, nor its numpy for threads."""
    merged = {**os.environ, **(changes or {}), "PYOPENCL_NO_CACHE": "1", "OPENBLAS_NUM_THREADS": "1"}
    return {name: value for name, value in merged.items() if value is not None}


def for_experiments(abi_number: int, environment: dict[str, str]) -> None:
    """Elimination and the cache's own experiment show whether any of these changes the outcome."""
    if abi := ABIS.get(abi_number):
        environment.setdefault(abi.trace_variable, "2")
    if environment.get(variables.PERSISTENT_CACHE) == "1":  # One build would answer for the next.
        environment[variables.PERSISTENT_CACHE] = "0"
    # Like GPUs then share one compilation. Each worker's cache starts empty, so its first build is a real one.
    if environment.get(variables.DRIVER_CACHE) == "0":
        environment[variables.DRIVER_CACHE] = "1"


def prepend(environment: dict[str, str], name: str, entries: Sequence[str]) -> None:
    environment[name] = HERE.separator.join(filter(None, [*entries, environment.get(name)]))
