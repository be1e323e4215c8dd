"""Works out what the dynamic loader would load, from the files alone.

Asking the loader itself, as linkage.py does for one program, would take a second for a package with fifty extensions.
"""

from __future__ import annotations

import os
import struct
from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...knowledge.variables import LIBRARY_PATH
from ..files import search_path
from . import loader
from .segments import Segment, whole_segments

# From the System V ABI and its AMD64 supplement.
IDENTITY = struct.Struct("<6s12xH")  # e_ident, e_machine
DYNAMIC_ENTRY = struct.Struct("<qQ")
MAGIC, EM_X86_64 = b"\x7fELF\x02\x01", 62
PT_LOAD, PT_DYNAMIC = 1, 2
DT_NEEDED, DT_STRTAB, DT_RPATH, DT_RUNPATH = 1, 5, 15, 29
LONGEST_TEXT = 2**16


class Dynamic(NamedTuple):
    needed: tuple[str, ...] = ()
    rpath: tuple[str, ...] = ()  # It serves the file's dependencies too.
    runpath: tuple[str, ...] = ()
    is_whole: bool = True


class Need(NamedTuple):
    needed_by: str
    searched: tuple[str, ...]  # The folders that the loader is told to look in.


class Closure(NamedTuple):
    found: dict[str, str]  # By the name that was asked for.
    missing: dict[str, Need]


class Loader:
    """It remembers what it has read, so make one for each survey."""

    def __init__(self, environment: Mapping[str, str], interpreter: str | None) -> None:
        self._files: dict[str, Dynamic | None] = {}
        self._places: dict[tuple[str, tuple[str, ...]], str | None] = {}
        self._library_path = tuple(search_path(environment.get(LIBRARY_PATH)))
        preloaded = environment.get("LD_PRELOAD", "").replace(":", " ").split()
        self._preloaded = {os.path.basename(path): path for path in preloaded if os.path.isfile(path)}
        own = self.read(os.path.realpath(interpreter)) if interpreter else None
        self._interpreters_rpath = own.rpath if own else ()

    def read(self, path: str) -> Dynamic | None:
        """None unless it is an x86-64 ELF file."""
        if path not in self._files:
            self._files[path] = _read(path)
        return self._files[path]

    def closure(self, root: str) -> Closure:
        """Breadth first, as the loader goes. A name that is loaded already is not looked for again."""
        closure = Closure(dict(self._preloaded), {})
        pending = deque([(root, self._interpreters_rpath)])
        while pending:
            path, inherited = pending.popleft()
            file = self.read(path) or Dynamic()
            rpath = (*file.rpath, *inherited)
            folders = (*(() if file.runpath else rpath), *self._library_path, *file.runpath)
            for name in file.needed:
                if name in closure.found or name.startswith("libpython"):
                    continue
                found = self._find(name, folders)
                if found and (self.read(found) or Dynamic(is_whole=False)).is_whole:
                    closure.found[name] = found
                    closure.missing.pop(name, None)
                    pending.append((found, rpath))
                else:
                    closure.missing.setdefault(name, Need(path, folders))
        return closure

    def _find(self, name: str, folders: tuple[str, ...]) -> str | None:
        if (name, folders) not in self._places:
            self._places[name, folders] = loader.find(name, {}, folders)
        return self._places[name, folders]


def _read(path: str) -> Dynamic | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return _parsed(file.fileno(), os.path.dirname(path))
    except OSError:
        return None
    except (struct.error, StopIteration, KeyError, OverflowError):
        return Dynamic(is_whole=False)


def _parsed(file: int, origin: str) -> Dynamic | None:
    start = os.pread(file, IDENTITY.size, 0)
    if not start.startswith(MAGIC) or IDENTITY.unpack(start) != (MAGIC, EM_X86_64):
        return None
    segments = whole_segments(file)
    if segments is None:
        return Dynamic(is_whole=False)
    dynamic = next((segment for segment in segments if segment.kind == PT_DYNAMIC), None)
    if not dynamic:
        return Dynamic()
    entries = list(DYNAMIC_ENTRY.iter_unpack(os.pread(file, dynamic.size, dynamic.offset)))
    strings = _offset_of(dict(entries)[DT_STRTAB], segments)

    def texts(tag: int) -> list[str]:
        return [_text_at(file, strings + value) for each, value in entries if each == tag]

    runpath = _folders(texts(DT_RUNPATH), origin)
    return Dynamic(
        needed=tuple(texts(DT_NEEDED)),
        rpath=() if runpath else _folders(texts(DT_RPATH), origin),
        runpath=runpath,
    )


def _offset_of(address: int, segments: Sequence[Segment]) -> int:
    """Where in the file the loader takes that address from."""
    home = next(each for each in segments if each.kind == PT_LOAD and 0 <= address - each.address < each.size)
    return home.offset + address - home.address


def _text_at(file: int, offset: int) -> str:
    short = os.pread(file, 256, offset)
    return os.fsdecode((short if b"\0" in short else os.pread(file, LONGEST_TEXT, offset)).partition(b"\0")[0])


def _folders(paths: Sequence[str], origin: str) -> tuple[str, ...]:
    entries = (entry for path in paths for entry in path.split(":") if entry)
    expanded = (entry.replace("${ORIGIN}", origin).replace("$ORIGIN", origin) for entry in entries)
    return tuple(dict.fromkeys(os.path.realpath(folder) for folder in expanded if os.path.isdir(folder)))
