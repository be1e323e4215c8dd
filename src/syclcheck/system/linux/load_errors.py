"""Looks for the library that a load could not find."""

from __future__ import annotations

import glob
import os

from ...model.versions import version_numbers
from ..install import Install
from ..layout import toolkit_root


def folders_with_missing(install: Install, load_error: str) -> list[str]:
    """Of the runtime or its toolkit. With those that hold what that library needs in turn: UMF needs TCM's hwloc."""
    name = load_error.partition(": cannot open shared object file")[0]
    if "/" not in name and os.path.isfile(f"{install.folder}/{name}"):
        return [install.folder]  # Some wheels' libraries have no run path, and miss what lies beside them.
    if install.origin != "toolkit" or not load_error.startswith(("libumf", "libhwloc")):
        return []
    root, missing = glob.escape(toolkit_root(install.prefix)), glob.escape(load_error.partition(":")[0])
    copies = [glob.glob(pattern) for pattern in (f"{root}/umf/*/lib/{missing}", f"{root}/tcm/*/lib/libhwloc.so*")]
    return list(dict.fromkeys(os.path.dirname(max(paths, key=_release)) for paths in copies if paths))


def _release(library: str) -> tuple[int, ...]:
    """Of ROOT/COMPONENT/RELEASE/lib/LIBRARY."""
    return version_numbers(library.split("/")[-3])
