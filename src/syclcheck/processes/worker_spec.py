"""What a worker starts with. A plain class, because it is needed first of all; see fast_start.py."""

from __future__ import annotations

import os

from .scratch_variables import CACHES_OFF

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

    def preloading(self, libraries: Sequence[str]) -> WorkerSpec:
        return self.with_libraries({"preload": list(libraries)})

    @property
    def preload(self) -> list[str]:
        return self.libraries.get("preload", [])


def workers_environment() -> dict[str, str]:
    """The user's own, with nothing left to write to a cache."""
    return {**os.environ, **CACHES_OFF, "OPENBLAS_NUM_THREADS": "1"}  # pyopencl's numpy has no use for its threads.
