"""What in an environment could be to blame, and how the environment looks without it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...knowledge import variables
from ...knowledge.systems import HERE, WINDOWS
from ...knowledge.variables import FORCED_ADAPTERS
from ...knowledge.vendors import VENDORS
from ...model.cure import Change, Goal
from ...model.results import VariableChanges
from ...model.runtime import Runtime
from ...model.snapshot import RuntimeFacts

# These keep a job off other jobs' devices. Their own checks know when it is safe to advise on them.
NEVER_UNSET = frozenset(variables.FILTERS).union(*(vendor.mask_variables for vendor in VENDORS.values()))
RUNTIME_PREFIXES = ("SYCL_", "ONEAPI_", "UR_", "UMF_", "XPTI_")
# 2026 has no file for it. Naming the adapters to load leaves it out, whichever they are.
BUILT_IN_ADAPTER = "for OpenCL"
# Variables that are lists, with what parts their entries.
LINUX_LISTS = {"LD_PRELOAD": "[: ]", "LD_LIBRARY_PATH": "[:;]", "OCL_ICD_FILENAMES": ":"}
LISTS = {"PATH": ";", "OCL_ICD_FILENAMES": ";"} if HERE is WINDOWS else LINUX_LISTS
# Without these, Windows' own libraries do not start.
OF_WINDOWS = frozenset({"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR"} if HERE is WINDOWS else ())


class Suspects(NamedTuple):
    """Only the order in which they are tried depends on their names."""

    of_the_runtime: list[Change]
    entries: list[Change]
    of_drivers: list[Change]
    other_variables: list[Change]
    last_resorts: list[Change]  # They work around a fault, where the others take it away.


def suspects_in(environment: Mapping[str, str], runtime: Runtime, facts: RuntimeFacts, goal: Goal) -> Suspects:
    found = Suspects([], list(_entries(environment)), [], [], list(_last_resorts(runtime, facts, goal)))
    for name in sorted(environment.keys() - NEVER_UNSET - OF_WINDOWS - LISTS.keys()):
        if name.isidentifier() and name.isascii():  # No shell can unset another.
            of_others = found.of_drivers if variables.is_a_drivers(name) else found.other_variables
            group = found.of_the_runtime if name.startswith(RUNTIME_PREFIXES) else of_others
            group.append(Change(action="unset", subject=name))
    return found


def _last_resorts(runtime: Runtime, facts: RuntimeFacts, goal: Goal) -> Iterator[Change]:
    """Taking a driver or an adapter away can end a crash, but cannot bring a device that nothing lists."""
    if facts.discovery.damaged_files:
        return
    for icd in facts.icds if facts.discovery.listing_fails or goal.working else ():
        if icd.state == "registered" and icd.source.endswith(".icd"):
            yield Change(action="unregister driver", subject=icd.source)
    adapters = [
        path
        for path in runtime.adapters
        if os.path.basename(path).startswith(f"{HERE.library_prefix}ur_") and facts.discovery.listing_fails
    ]
    if adapters and not runtime.has_adapter("opencl"):
        yield Change(action="leave out adapter", subject=BUILT_IN_ADAPTER)
    for path in sorted(adapters, key=lambda path: "level_zero" in os.path.basename(path)):
        yield Change(action="leave out adapter", subject=path)
    yield Change(action="add folder", subject=os.path.dirname(runtime.path))


def variables_after(changes: Sequence[Change], environment: Mapping[str, str], runtime: Runtime) -> VariableChanges:
    after: VariableChanges = dict.fromkeys(subjects_of(changes, "unset"))
    for name in LISTS:
        dropped = {change.subject for change in changes if change.variable == name}
        added = subjects_of(changes, "add folder") if name == HERE.library_path else []
        if dropped or added:
            kept = [entry for entry in _split(name, environment) if entry not in dropped and entry not in added]
            after[name] = HERE.separator.join([*added, *kept]) or None
    if left_out := subjects_of(changes, "leave out adapter"):
        kept = [path for path in runtime.adapters if path not in left_out]
        # Named like this, each of Level Zero's two adapters would list every GPU.
        doubles = [path for path in kept if "level_zero" in os.path.basename(path)][1:]
        after[FORCED_ADAPTERS] = ",".join(path for path in kept if path not in doubles)
    return after


def subjects_of(changes: Sequence[Change], action: str) -> list[str]:
    return [change.subject for change in changes if change.action == action]


def _entries(environment: Mapping[str, str]) -> Iterator[Change]:
    for name in LISTS:
        for entry in dict.fromkeys(_split(name, environment)):
            if name != HERE.library_path or os.path.isdir(entry):
                yield Change(action="drop entry", subject=entry, variable=name)


def _split(name: str, environment: Mapping[str, str]) -> list[str]:
    return list(filter(None, re.split(LISTS[name], environment.get(name, ""))))
