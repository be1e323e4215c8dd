"""Recognises a libsycl that is loaded with parts of another install, and says how to give it its own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from ..advice.steps import fix
from ..knowledge.variables import FORCED_ADAPTERS
from ..model.devices import library_stem
from ..model.paths import file_name, folder_of
from ..model.results import VariableChanges
from .check import Verdict
from .scope import Scope

RUNTIME_PART = re.compile(r"(lib)?(ur_loader|ur_adapter_\w+|pi_\w+)\.(so|dll)")
FORCING_VARIABLES = ("LD_PRELOAD", FORCED_ADAPTERS)


def foreign_parts(libsycl: str, loaded: Iterable[str]) -> list[str]:
    parts = [path for path in loaded if RUNTIME_PART.match(file_name(path))]
    return [path for path in parts if folder_of(path) != folder_of(libsycl)]


def mixed(scope: Scope, libsycl: str, foreign: list[str]) -> Verdict:
    remedy = _parting_them(scope, foreign)
    culprit = next(iter(remedy), "The search for libraries")
    folder, name, setvars = folder_of(foreign[0]), file_name(foreign[0]), scope.host.conventions.setvars
    return Verdict(
        "broken",
        f"{culprit} mixes two installations of SYCL: {name} is loaded from the other one, in {folder}.",
        [libsycl, *foreign],
        [fix(f"A runtime from pip or conda needs no {setvars}: use a shell where it was not run.")],
        remedies=[remedy] if remedy else [],
    )


def with_library_folders(scope: Scope, folders: Sequence[str]) -> list[VariableChanges]:
    """The remedy for libraries that are there but are not found. The folders go last, to displace nothing."""
    conventions = scope.host.conventions
    return [{conventions.library_path: conventions.joined([*scope.host.library_path, *folders])}] if folders else []


def _parting_them(scope: Scope, foreign: list[str]) -> VariableChanges:
    folders = {folder_of(path) for path in foreign}
    kept = [entry for entry, real_folder in scope.host.library_path.items() if real_folder not in folders]
    if len(kept) < len(scope.host.library_path):
        return {scope.host.conventions.library_path: scope.host.conventions.joined(kept) or None}
    names = {library_stem(path) for path in foreign}
    for variable in FORCING_VARIABLES:
        entries = re.findall(r"[^,]+" if scope.host.is_windows else r"[^:,\s]+", scope.variables.get(variable, ""))
        others = [entry for entry in entries if library_stem(entry) not in names]
        if others != entries:
            return {variable: (":".join(others) or None) if variable == "LD_PRELOAD" else None}
    return {}
