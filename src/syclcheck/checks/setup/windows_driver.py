"""The first links of the chain on Windows: the GPU's state in Device Manager, and its graphics driver."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ...advice.steps import Fix, fix, run
from ...knowledge import windows
from ...knowledge.gpus import INTEL, Family, family_of
from ...knowledge.messages.message import Strength
from ...knowledge.systems import WINDOWS
from ...knowledge.traits import Trait
from ...model.host import DisplayDriver
from ...model.versions import version_numbers
from .. import dlls
from ..check import Check, Guess, Verdict
from ..listings import if_it_fails, intel_family
from ..lost_gpus import LostGpu
from ..problems import LISTING_DIED
from ..scope import Scope
from ..wording import message_of
from .losses import lost

DEVICE_MANAGER = run("devmgmt.msc")


def windows_driver(scope: Scope) -> Iterator[Verdict]:
    causes = (_cause(scope, gpu, gpu.pci.display) for gpu in scope.all_lost if gpu.pci and gpu.pci.display)
    yield from filter(None, causes)
    lost_ids = {gpu.id for gpu in scope.all_lost}
    for pci in scope.host.gpus:
        if pci.vendor_id != INTEL or not pci.display or pci.address in lost_ids:
            continue
        family, version = family_of(pci.device_id), pci.display.driver_version
        if _is_old(family, version):
            yield Verdict(
                "note", f"{pci.label}: {_too_old(version)}.", fixes=[updating_driver(family)], devices=[pci.address]
            )
        else:
            yield Verdict("pass", f"{pci.label} runs its maker's driver, {version}.", devices=[pci.address])


def _cause(scope: Scope, gpu: LostGpu, display: DisplayDriver) -> Verdict | None:
    if gpu.family and gpu.family.support == "none":
        return replace(lost([gpu], f"no SYCL driver supports {gpu.family.name} graphics"), claim="note")
    if not gpu.has_kernel_driver:
        return _not_running(gpu, display)
    is_in_level_zero = any(device.backend == "level_zero" for device in scope.driver_only)
    if gpu.vendor_id != INTEL or (is_in_level_zero and not scope.discovery.loader_is_too_old):
        return None
    return _without_level_zero(scope, gpu, display)


def _not_running(gpu: LostGpu, display: DisplayDriver) -> Verdict:
    code = display.problem_code
    evidence = [f"Device Manager gives it the code {code}." if code else ""]
    installing = updating_driver(gpu.family) if gpu.vendor_id == INTEL else fix(f"Install {gpu.vendor.software}.")
    if code == windows.DISABLED:
        advice = fix(
            "In Device Manager, right-click it under Display adapters and choose Enable device:", DEVICE_MANAGER
        )
        return lost([gpu], "it is disabled in Device Manager", evidence, [advice])
    if code == windows.DISABLED_IN_FIRMWARE:
        advice = fix("Enable it in the computer's firmware settings (UEFI or BIOS).")
        return lost([gpu], "the computer's firmware has disabled it", evidence, [advice])
    if code == windows.NEEDS_RESTART:
        return lost([gpu], "its driver waits for a restart", evidence, [fix("Restart Windows.")])
    if display.is_basic:
        reason = "it runs on Microsoft's Basic Display Adapter driver, which draws the desktop and cannot compute"
        return lost([gpu], reason, evidence, [installing])
    if code in (windows.NO_DRIVER, None):
        return lost([gpu], "it has no driver", evidence, [installing])
    reason = windows.DEVICE_PROBLEMS.get(code or 0, "Windows has not started it")
    return lost([gpu], reason, evidence, [fix("Restart Windows. If that does not help:", *installing.steps)])


def _without_level_zero(scope: Scope, gpu: LostGpu, display: DisplayDriver) -> Verdict | None:
    """None unless the driver shows a reason."""
    version, listing = display.driver_version, scope.discovery.level_zero
    evidence, fixes = [f"Its driver is {version}."], [updating_driver(gpu.family)]
    if display.level_zero and not display.level_zero.exists:
        return lost([gpu], f"its driver is registered as {display.level_zero.path}, which is gone", evidence, fixes)
    if not display.level_zero:
        reason = f"its driver, {version}, is too old or incomplete: it has no Level Zero, by which SYCL reaches a GPU"
        return lost([gpu], reason, fixes=fixes)
    if WINDOWS.level_zero_loader not in scope.host.libraries:
        return lost([gpu], f"its driver's {WINDOWS.level_zero_loader} is gone from System32", evidence, fixes)
    if listing and listing.missing:
        return lost([gpu], dlls.cause(listing.missing), evidence, fixes)
    if scope.discovery.loader_is_too_old and scope.listing and scope.listing.died:
        verdict = lost([gpu], f"its driver's {WINDOWS.level_zero_loader} is too old for this runtime", evidence, fixes)
        return replace(verdict, explains=[LISTING_DIED])
    if scope.variables.get("ZE_ENABLE_ALT_DRIVERS") or not _is_old(gpu.family, version):
        return None
    return lost([gpu], _too_old(version), [message_of(listing.failure) if listing else ""], fixes)


def _is_old(family: Family | None, version: str | None) -> bool:
    """Older GPUs get no newer driver."""
    numbers, oldest = version_numbers(version), version_numbers(windows.OLDEST_DRIVER_FOR_PYTORCH)
    return len(numbers) == len(oldest) and numbers[2:] < oldest[2:] and (not family or family.support == "current")


def _too_old(version: str | None) -> str:
    return f"its driver, {version}, is older than the {windows.OLDEST_DRIVER_FOR_PYTORCH} that PyTorch 2.8 asks for"


def updating_driver(family: Family | None) -> Fix:
    return fix(f"Install Intel's latest graphics driver for it, and restart Windows: {windows.driver_page(family)}")


def old_driver_in_listing(scope: Scope) -> Iterator[Guess]:
    """Under OpenCL a GPU shows the graphics driver's own version."""
    for gpu in scope.gpus:
        if (
            gpu.is_intel_gpu
            and re.fullmatch(r"\d+\.\d+\.10\d\.\d+", gpu.driver_version or "")
            and _is_old(gpu.family, gpu.driver_version)
        ):
            strength = Strength.FAINT if Trait.ON_LEVEL_ZERO in scope.traits else Strength.POSSIBLE
            yield Guess(if_it_fails(scope, strength), f"{gpu.name}: {_too_old(gpu.driver_version)}.", [gpu.id])


def _for_a_guess(scope: Scope) -> list[Fix]:
    if Trait.INTEL not in scope.traits:
        return [fix(WINDOWS_DRIVER.fix)]
    return [updating_driver(intel_family(scope)), fix("If Device Manager shows the GPU as disabled, enable it.")]


WINDOWS_DRIVER = Check(
    id="windows-driver",
    title="The GPU is disabled on Windows, or its graphics driver is missing, too old or broken",
    symptom="No GPU is listed. Device Manager shows a warning sign, or 'Microsoft Basic Display Adapter'.",
    cause="On Windows, everything that SYCL needs of a GPU comes with its maker's graphics driver.",
    fix="Install the latest graphics driver from the GPU's maker, and restart Windows.",
    only_on=WINDOWS,
    on_machine=windows_driver,
    on_text=old_driver_in_listing,
    advice=_for_a_guess,
)
