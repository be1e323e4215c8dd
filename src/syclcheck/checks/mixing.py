"""Recognises a libsycl that is loaded with parts of another install, and says how to give it its own."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence

from ..advice.steps import fix
from ..knowledge.variables import FORCED_ADAPTERS, LIBRARY_PATH
from ..model.devices import library_stem
from ..model.results import VariableChanges
from .check import Verdict
from .scope import Scope

RUNTIME_PART = re.compile(r"lib(ur_loader|ur_adapter_\w+|pi_\w+)\.so")
FORCING_VARIABLES = ("LD_PRELOAD", FORCED_ADAPTERS)


def foreign_parts(libsycl: str, loaded: Iterable[str]) -> list[str]:
    parts = [path for path in loaded if RUNTIME_PART.match(os.path.basename(path))]
    return [path for path in parts if os.path.dirname(path) != os.path.dirname(libsycl)]


def mixed(scope: Scope, libsycl: str, foreign: list[str]) -> Verdict:
    remedy = _parting_them(scope, foreign)
    culprit = next(iter(remedy), "The loader")
    folder, name = os.path.split(foreign[0])
    return Verdict(
        "broken",
        f"{culprit} gives libsycl the {name} of another install, in {folder}.",
        [libsycl, *foreign],
        [fix("A wheel or conda runtime needs no setvars.sh: use a shell where it was not sourced.")],
        remedies=[remedy] if remedy else [],
    )


def with_library_folders(scope: Scope, folders: Sequence[str]) -> list[VariableChanges]:
    """The remedy for libraries that are there but are not found. The folders go last, to displace nothing."""
    return [{LIBRARY_PATH: ":".join(dict.fromkeys([*scope.host.library_path, *folders]))}] if folders else []


def _parting_them(scope: Scope, foreign: list[str]) -> VariableChanges:
    folders = {os.path.dirname(path) for path in foreign}
    kept = [entry for entry, real_folder in scope.host.library_path.items() if real_folder not in folders]
    if len(kept) < len(scope.host.library_path):
        return {LIBRARY_PATH: ":".join(kept) or None}
    names = {library_stem(path) for path in foreign}
    for variable in FORCING_VARIABLES:
        entries = re.findall(r"[^:,\s]+", scope.variables.get(variable, ""))
        others = [entry for entry in entries if library_stem(entry) not in names]
        if others != entries:
            return {variable: (":".join(others) or None) if variable == "LD_PRELOAD" else None}
    return {}
