"""Loads libraries as the tested environment would, and tells which ones are loaded."""

from __future__ import annotations

import ctypes
import os
import sys

from .serve import Refused, keep, settings, step


def load(name: str) -> ctypes.CDLL:
    return keep(name, lambda: _open(name))


def try_loading(name: str) -> None:
    load(name)


def _open(name: str) -> ctypes.CDLL:
    step(f"load {os.path.basename(name)}")
    try:
        return ctypes.CDLL(name)
    except OSError as error:
        raise Refused(str(error)) from None


def preload() -> None:
    """Stands in for what a real program links. A failure here shows again when the library is needed."""
    for path in settings["preload"]:
        try:
            ctypes.CDLL(path)
        except OSError:
            continue


def mapped_files() -> list[tuple[int, int, str]]:
    if sys.platform != "linux":
        return []
    with open("/proc/self/maps", "rb") as maps:
        rows = [line.rstrip(b"\n").split(None, 5) for line in maps if b".so" in line]
    spans = [(row[0].split(b"-"), os.fsdecode(row[-1])) for row in rows]
    return [(int(start, 16), int(end, 16), path) for (start, end), path in spans]


def flush_c_streams() -> None:
    ctypes.CDLL(None).fflush(None)
