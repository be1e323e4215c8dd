"""A worker's main loop: runs one task at a time for the parent."""

from __future__ import annotations

import gc
import marshal
import os
import sys

from . import channel, libraries

if sys.platform == "win32":
    from .windows import exceptions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .protocol import Nothing


def serve(first_task: Callable[[Nothing], object] | None = None) -> None:
    """`first_task` is answered without being asked for; see fast_start.py."""
    gc.disable()  # A worker's life is short, and collections would only slow the import of pyopencl.
    requests = channel.connect()
    if sys.platform == "win32":
        exceptions.watch()
    if first_task:
        _answer(lambda: first_task({}))
    while requests.peek(1):  # type: ignore[attr-defined]
        function, request = marshal.load(requests)
        _answer(lambda: function_named(function)(request))  # noqa: B023
    os._exit(0)  # Drivers' exit handlers are slow, and some crash.


def function_named(function: str) -> Callable[[object], object]:
    module, name = f"{__package__}.{function}".split(":")
    __import__(module)
    found: Callable[[object], object] = getattr(sys.modules[module], name)
    return found


def _answer(task: Callable[[], object]) -> None:
    channel.begin_task()
    try:
        # Before any import: pyopencl would bring the system's libstdc++ in place of the tested environment's.
        libraries.preload()
        channel.send("reply", task())
    except channel.TaskFailed as failure:
        channel.send("failure", (failure.kind, str(failure), failure.log))
    except Exception as fault:
        _tell_of(fault)


def _tell_of(fault: Exception) -> None:
    if sys.platform == "win32" and isinstance(fault, OSError) and (death := exceptions.death_behind(fault)):
        libraries.flush_c_streams()
        channel.send("death", (str(death), death.signal))
    else:
        channel.send("failure", ("error", f"{type(fault).__name__}: {fault}", ""))
