"""Loads libraries as the tested environment would, and tells which ones are loaded."""

from __future__ import annotations

import ctypes
import os
from functools import cache

from . import channel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .protocol import Files, LoadRequest, Nothing

MEMORY_MAP = "/proc/self/maps"


@cache
def load(name: str) -> ctypes.CDLL:
    channel.announce("load", os.path.basename(name))
    try:
        return ctypes.CDLL(name)
    except OSError as error:
        raise channel.TaskFailed(str(error)) from None


def try_loading(request: LoadRequest) -> Nothing:
    load(request["library"])
    return {}


@cache
def preload() -> None:
    """Stands in for what a real program links. A failure here shows again when the library is needed."""
    for path in channel.libraries().get("preload", ()):
        try:
            ctypes.CDLL(path)
        except OSError:
            continue


def loaded(request: Nothing) -> Files:
    return {"paths": sorted({path for _, path in mapped_files()})}


def mapped_files() -> list[tuple[range, str]]:
    """The addresses and the path of each piece of a loaded library. Empty on a system that does not tell."""
    if not os.path.exists(MEMORY_MAP):
        return []
    with open(MEMORY_MAP, "rb") as lines:
        rows = [line.rstrip(b"\n").split(None, 5) for line in lines if b".so" in line]
    return [(range(*(int(end, 16) for end in row[0].split(b"-"))), os.fsdecode(row[-1])) for row in rows]


def flush_c_streams() -> None:
    ctypes.CDLL(None).fflush(None)
