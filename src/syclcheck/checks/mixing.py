"""Recognises a libsycl that is loaded together with parts of another install."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from ..advice.steps import fix
from ..model.devices import library_stem
from ..model.results import VariableChanges
from .check import Verdict
from .scope import Scope

RUNTIME_PART = re.compile(r"lib(ur_loader|ur_adapter_\w+|pi_\w+)\.so")
LIBRARY_PATH = "LD_LIBRARY_PATH"
FORCING_VARIABLES = ("LD_PRELOAD", "UR_ADAPTERS_FORCE_LOAD")


def foreign_parts(libsycl: str, loaded: Iterable[str]) -> list[str]:
    parts = [path for path in loaded if RUNTIME_PART.match(os.path.basename(path))]
    return [path for path in parts if os.path.dirname(path) != os.path.dirname(libsycl)]


def mixed(scope: Scope, libsycl: str, foreign: list[str]) -> Verdict:
    remedy = _parting_them(scope, foreign)
    culprit = next(iter(remedy), "The loader")
    return Verdict(
        "fail",
        f"{culprit} gives libsycl the {os.path.basename(foreign[0])} of another install.",
        [libsycl, *foreign],
        [fix("A wheel or conda runtime needs no setvars.sh: use a shell where it was not sourced.")],
        remedy=remedy or None,
    )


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
