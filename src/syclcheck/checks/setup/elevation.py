"""In a process that runs as administrator, the OpenCL loader reads no variable."""

from __future__ import annotations

from collections.abc import Iterator

from ...advice.steps import fix, register_in_registry
from ...knowledge.systems import WINDOWS
from ...model.devices import Icd
from ...model.physical import ids_of
from ..check import Check, Verdict
from ..problems import NO_DEVICE
from ..scope import Scope
from ..wording import device_names

REASON = "this terminal runs as administrator, where OpenCL ignores the drivers in OCL_ICD_FILENAMES"
AS_A_USER = "Use a terminal that is not run as administrator."


def elevated_process(scope: Scope) -> Iterator[Verdict]:
    active = {icd.stem for icd in scope.icds if icd.is_active and icd.path}
    ignored = [icd for icd in scope.icds if icd.state == "ignored" and icd.path and icd.stem not in active]
    yield from filter(None, (_ignored(scope, icd) for icd in ignored))
    if scope.host.is_root and scope.discovery.with_lent_cpu and not scope.stand_ins:
        summary = f"syclcheck could not lend its CPU driver to look for defects of two devices, because {REASON}."
        yield Verdict("note", summary, fixes=[fix(AS_A_USER)])


def _ignored(scope: Scope, icd: Icd) -> Verdict | None:
    fixes = [fix(AS_A_USER), fix("Or register the driver for every program:", register_in_registry(icd.path or ""))]
    if scope.runtime and scope.runtime.origin == "bundled" and icd.library not in scope.variables.get(icd.source, ""):
        summary = f"syclcheck cannot use its own CPU driver, because {REASON}. It changes nothing in the registry."
        return Verdict("note" if scope.devices else "unknown", summary, fixes=fixes, explains=[NO_DEVICE])
    if not (devices := [device for device in scope.driver_only if device.driver_library == icd.path]):
        return None
    summary = f"Programs miss {device_names(devices)}, because {REASON}."
    return Verdict("missing", summary, [f"That variable names {icd.library}."], fixes, ids_of(devices))


ELEVATED_PROCESS = Check(
    id="elevated-process",
    title="A terminal that runs as administrator hides an OpenCL driver",
    symptom="On Windows the CPU is listed in an ordinary terminal, but not as administrator or on a CI runner.",
    cause="OpenCL then ignores OCL_ICD_FILENAMES, by which setvars.bat and conda name Intel's CPU driver.",
    fix=f"{AS_A_USER} Or put the driver into the registry.",
    only_on=WINDOWS,
    on_machine=elevated_process,
)
