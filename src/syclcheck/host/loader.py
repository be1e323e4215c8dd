"""Which library would load."""

from __future__ import annotations

import os
from functools import cache

from ..model.libraries import LOADER_GAVE_UP
from .files import read_bytes, search_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from ..model.facts import Linkage

DYNAMIC_LOADER = "/lib64/ld-linux-x86-64.so.2"
DEFAULT_FOLDERS = ("/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib")
TRACE_SECONDS = 30


@cache
def _cache() -> bytes:
    return read_bytes("/etc/ld.so.cache")


def cached(prefix: str) -> list[str]:
    """The 64-bit libraries in the loader's cache whose file names start with `prefix`."""
    wanted = b"/" + os.fsencode(prefix)
    entries = (entry for entry in _cache().split(b"\0") if wanted in entry) if wanted in _cache() else ()
    return [path for path in map(os.fsdecode, entries) if os.path.basename(path).startswith(prefix) and _fits(path)]


def find(name: str, environment: Mapping[str, str], run_path: Sequence[str] = ()) -> str | None:
    """The file that `dlopen(name)` takes when called from a library with this RUNPATH."""
    if "/" in name:
        return os.path.abspath(name) if os.path.isfile(name) else None
    first = (os.path.join(folder, name) for folder in (*search_path(environment.get("LD_LIBRARY_PATH")), *run_path))
    last = (os.path.join(folder, name) for folder in DEFAULT_FOLDERS)
    in_cache = (path for path in cached(name) if os.path.basename(path) == name)
    return next((path for group in (first, in_cache, last) for path in group if _fits(path)), None)


def trace(path: str, environment: Mapping[str, str]) -> Linkage:
    """Asks the system's loader, as `ldd -r` does, so that every search rule holds. None of the file's code runs."""
    import re

    from ..model.facts import Linkage
    from ..processes import commands
    from ..processes.supervisor import signal_name

    tracing = {**environment, "LD_TRACE_LOADED_OBJECTS": "1", "LD_WARN": "1", "LD_BIND_NOW": "1"}
    try:
        ended = commands.ask([DYNAMIC_LOADER, path], tracing, TRACE_SECONDS)
    except (FileNotFoundError, PermissionError) as error:
        return Linkage(path=path, problems=(f"{LOADER_GAVE_UP}: {error}",))
    resolved: dict[str, str | None] = {}
    problems = []
    for line in ended.output.splitlines():
        if found := re.fullmatch(r"\t(\S+) => (?:not found|(.*) \(0x\w+\))", line):
            resolved.setdefault(found[1], found[2] and os.path.realpath(found[2]))
        elif not line.startswith("\t") and "no version information" not in line:
            problems.append(" ".join(line.removeprefix(f"{path}: ").split()))
    if ended.status != 0:
        ending = signal_name(ended.status) or (problems.pop() if problems else "it gave no answer")
        problems.append(f"{LOADER_GAVE_UP}: {ending}")
    return Linkage(path=path, resolved=resolved, problems=tuple(dict.fromkeys(problems)))


def files_tried(path: str, environment: Mapping[str, str]) -> list[str]:
    """For a file on which the loader crashes before it can list anything: the libraries that it had found by then."""
    import re

    from ..processes import commands

    tracing = {name: value for name, value in environment.items() if name != "LD_DEBUG_OUTPUT"}
    tracing |= {"LD_TRACE_LOADED_OBJECTS": "1", "LD_DEBUG": "libs"}
    ended = commands.run([DYNAMIC_LOADER, path], tracing, TRACE_SECONDS, "/", commands.ANSWER_BYTES_KEPT)
    return list(dict.fromkeys(filter(os.path.isfile, re.findall("trying file=(.+)", ended.output))))


def _fits(path: str) -> bool:
    """The loader passes over 32-bit libraries, but not over damaged files."""
    try:
        with open(path, "rb") as file:
            return file.read(5) != b"\x7fELF\x01"
    except OSError:
        return False
