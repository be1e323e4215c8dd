"""The driver layer's two tasks, on whichever backend."""

from __future__ import annotations

from .. import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from ..protocol import BuildLog, DriverBuildRequest, DriverDevice, DriverLaunchRequest, Nothing

    class Backend(Protocol):
        def build(self, context: list[DriverDevice]) -> str:
            """Builds the probe kernel for every device of the context, and gives the compiler's log."""

        def launch(self, context: list[DriverDevice], device: DriverDevice, given: bytes) -> bytes:
            """Runs that kernel over a buffer, and gives the buffer's new bytes."""


def build(request: DriverBuildRequest) -> BuildLog:
    return {"log": _backend(request["backend"]).build(request["context"])}


def launch(request: DriverLaunchRequest) -> Nothing:
    given = pattern.fresh_input()
    pattern.verify(given, _backend(request["backend"]).launch(request["context"], request["device"], given))
    return {}


def _backend(name: str) -> Backend:
    """Only the one that is needed is imported: pyopencl brings numpy with it."""
    if name == "opencl":
        from . import opencl_build

        return opencl_build
    from . import cuda, level_zero

    return cuda if name == "cuda" else level_zero
