"""Which file the dynamic loader would take for a library's name."""

from __future__ import annotations

import os
from functools import cache

from ..files import read_bytes, search_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

DYNAMIC_LOADER = "/lib64/ld-linux-x86-64.so.2"
DEFAULT_FOLDERS = ("/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib")
# From glibc's dl-cache.h: the magic is followed by the number of entries, and offsets count from its start.
CACHE_MAGIC = b"glibc-ld.so.cache1.1"
CACHE_HEADER_BYTES, CACHE_ENTRY_BYTES, PATH_FIELD = 48, 24, 8


@cache
def _cache() -> bytes:
    return read_bytes("/etc/ld.so.cache")


@cache
def _cached_paths() -> list[bytes]:
    """In the order of the entries, as the loader takes the first with a name. That of the strings is another."""
    _, magic, rest = _cache().partition(CACHE_MAGIC)
    table = magic + rest
    count = int.from_bytes(rest[:4], "little")
    starts = range(CACHE_HEADER_BYTES + PATH_FIELD, len(table), CACHE_ENTRY_BYTES)[:count]
    offsets = (int.from_bytes(table[start : start + 4], "little") for start in starts)
    return [table[offset : table.find(b"\0", offset)] for offset in offsets]


def cached(prefix: str) -> list[str]:
    """The 64-bit libraries in the loader's cache whose file names start with `prefix`."""
    wanted = b"/" + os.fsencode(prefix)
    entries = (entry for entry in _cached_paths() if wanted in entry) if wanted in _cache() else ()
    return [path for path in map(os.fsdecode, entries) if os.path.basename(path).startswith(prefix) and _fits(path)]


def find(name: str, environment: Mapping[str, str], run_path: Sequence[str] = ()) -> str | None:
    """The file that `dlopen(name)` takes when called from a library with this RUNPATH."""
    if "/" in name:
        return os.path.abspath(name) if os.path.isfile(name) else None
    first = (os.path.join(folder, name) for folder in (*search_path(environment.get("LD_LIBRARY_PATH")), *run_path))
    last = (os.path.join(folder, name) for folder in DEFAULT_FOLDERS)
    if found := next(filter(_fits, first), None):
        return found
    in_cache = (path for path in cached(name) if os.path.basename(path) == name)
    return next((path for group in (in_cache, last) for path in group if _fits(path)), None)


def _fits(path: str) -> bool:
    """The loader passes over 32-bit libraries, but not over damaged files."""
    try:
        with open(path, "rb") as file:
            return file.read(5) != b"\x7fELF\x01"
    except OSError:
        return False
