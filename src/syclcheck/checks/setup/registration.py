"""OpenCL drivers that are registered with the loader, and should not be."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ...advice.steps import Fix, SetVariable, Step, fix, register_in_registry, unregister
from ...knowledge.variables import SELECTOR
from ...knowledge.windows import OPENCL_VENDORS
from ...model.devices import Icd
from ...model.physical import group_by
from ...model.snapshot import DriverListing
from .. import dlls
from ..check import Check, Claim, Guess, Verdict, github
from ..listings import if_it_fails
from ..problems import LISTING_DIED, unloadable
from ..scope import Scope
from ..wording import what_happened

# oneAPI 2024's setvars.sh names these FPGA drivers whether or not they are installed.
OPTIONAL_DRIVERS = ("libalteracl", "libintelocl_emu", "intelocl64_emu")
# The loader passes over these in silence, and they serve other programs well.
FOR_OTHER_PROGRAMS = re.compile(r"wrong ELF class|^lib(svml|imf|intlc|irng|tbb\w*|common_clang)\.so[\d.]*: cannot open")


def _unregistering(scope: Scope, icds: list[Icd]) -> Iterator[Step]:
    for source, named in group_by(icds, lambda icd: icd.source).items():
        if source == OPENCL_VENDORS:
            yield from (register_in_registry(icd.library, is_wanted=False) for icd in named)
        elif source.endswith(".icd"):
            yield unregister(source)
        else:
            yield SetVariable(source, _without(scope, source, named))


def _getting_rid_of(scope: Scope, icd: Icd, or_else: str, tried: bool = False) -> list[Fix]:
    if icd.is_of_a_graphics_driver:
        return [fix("Reinstall that graphics driver.")]
    return [fix("Unregister it:", *_unregistering(scope, [icd]), tried=tried), fix(or_else)]


def _without(scope: Scope, variable: str, unwanted: list[Icd]) -> str | None:
    """Entries that lead nowhere go too, so that one finding's command does not bring back what another's removed."""
    kept = [icd.library for icd in scope.icds if icd.source == variable and icd.path]
    for icd in unwanted:
        if icd.library in kept:
            kept.remove(icd.library)
    return scope.host.conventions.separator.join(kept) or None


def icd_crash(scope: Scope) -> Iterator[Verdict]:
    """The loader starts every registered driver, so one that dies by itself takes every listing down."""
    registered = {icd.path: icd for icd in scope.icds if icd.is_active}
    # A listing with no library is that of the system's own loader, where drivers cannot be told apart.
    dying = [d for d in scope.discovery.opencl_drivers if d.died and (d.library in registered or not d.library)]
    for driver in dying:
        yield _takes_listings_down(scope, driver, registered.get(driver.library))
    if registered and not dying and not (scope.listing and scope.listing.died):
        yield Verdict("pass", "No OpenCL driver crashes or hangs when asked for its devices.")


def _takes_listings_down(scope: Scope, driver: DriverListing, icd: Icd | None) -> Verdict:
    is_avoided = bool(scope.listing and scope.listing.ok and (scope.devices or SELECTOR in scope.variables))
    without_it = scope.discovery.without_dying_drivers
    works_without = bool(without_it and without_it.as_set.ok)
    is_the_only_one = sum(load.died for load in scope.driver_loads) == 1 and bool(scope.devices)
    evidence = [
        f"On its own it {what_happened(driver.failure)}",
        f"{SELECTOR} keeps SYCL from loading it here." if is_avoided and SELECTOR in scope.variables else "",
        "The other results are from runs without it." if works_without else "",
    ]
    fixes = [fix("Reinstall that driver, or uninstall it.")]
    if icd:
        fixes = _getting_rid_of(scope, icd, "Or reinstall it.", tried=works_without and is_the_only_one)
    verb = "hangs" if driver.failure and driver.failure.kind == "hung" else "crashes"
    summary = (
        f"The OpenCL driver {driver.library or 'of this system'} {verb} every program that asks OpenCL for devices."
    )
    claim: Claim = "latent" if is_avoided else "broken"
    return Verdict(claim, summary, evidence, fixes, about=unloadable([driver]), explains=[LISTING_DIED])


def duplicate_icd(scope: Scope) -> Iterator[Verdict]:
    """Registrations that lead nowhere, and drivers that are registered more than once."""
    registered = [icd for icd in scope.icds if icd.state == "registered"]
    copies = group_by((icd for icd in registered if icd.path), lambda icd: icd.stem).values()
    verdicts = [verdict for icd in registered if (verdict := _stale(scope, icd))]
    verdicts += [_repeated(scope, same) for same in copies if len(same) > 1]
    yield from verdicts
    if scope.icds and not verdicts:
        yield Verdict("pass", "Each OpenCL driver is registered once.")


def _stale(scope: Scope, icd: Icd) -> Verdict | None:
    was_the_only_hope = scope.no_usable_device and not scope.driver_only and not scope.lost_gpus
    claim: Claim = "broken" if was_the_only_hope else "latent"
    fixes = _getting_rid_of(scope, icd, "Or reinstall that driver.")
    if not icd.path:
        what = f"names {_quoted(icd.library)}, which does not exist" if icd.library else "is empty or unreadable"
        return (
            None
            if icd.stem in OPTIONAL_DRIVERS
            else Verdict(claim, f"{icd.source} is meant to register an OpenCL driver, but {what}.", fixes=fixes)
        )
    for driver in scope.discovery.opencl_drivers:
        if driver.library == icd.path and driver.failure and driver.failure.kind == "failed":
            summary = f"{icd.source} registers an OpenCL driver that does not load."
            why = f"{icd.library}: {dlls.cause(driver.missing)}." if driver.missing else driver.failure.message
            verdict = Verdict(claim, summary, [why], fixes, about=unloadable([driver]))
            return _for_other_programs(icd, verdict) if FOR_OTHER_PROGRAMS.search(driver.failure.message) else verdict
    return None


def _quoted(library: str) -> str:
    """repr shows a stray space or carriage return, but would double a Windows path's backslashes."""
    return repr(library).replace("\\\\", "\\")


def _for_other_programs(icd: Icd, verdict: Verdict) -> Verdict:
    if "wrong ELF class" in verdict.evidence[0]:
        return Verdict("note", f"{icd.source} names a driver for 32-bit programs, which others pass over.")
    summary = f"{icd.source} names a driver that loads only once its own libraries are on the library path."
    advice = fix("To use that driver, source the setvars.sh of the oneAPI toolkit that it belongs to.")
    return replace(verdict, claim="broken" if verdict.claim == "broken" else "note", summary=summary, fixes=[advice])


def _repeated(scope: Scope, copies: list[Icd]) -> Verdict:
    first, *others = copies
    summary = f"The OpenCL driver {first.stem} is registered {len(copies)} times, so devices can be listed twice."
    evidence = [f"{icd.source}: {icd.path}" for icd in copies]
    # A toolkit installed by root does this, and the loader that reads the variable loads one file only once.
    is_one_file = all(icd.path == first.path for icd in others)
    # On Windows each GPU brings a copy of its own, and setvars.bat names one that the installer has registered.
    if (first.source == "OCL_ICD_FILENAMES" and is_one_file) or (scope.host.is_windows and _is_usual(copies)):
        return Verdict("note", summary, evidence)
    return Verdict(
        "latent",
        summary,
        evidence,
        [fix("Keep one:", *_unregistering(scope, [icd for icd in others if not icd.is_of_a_graphics_driver]))],
    )


def _is_usual(copies: list[Icd]) -> bool:
    return len({icd.path for icd in copies if not icd.is_of_a_graphics_driver}) <= 1


def duplicates_in_listing(scope: Scope) -> Iterator[Guess]:
    others = [device for device in scope.devices if device.backend == "opencl" and not device.is_gpu and device.name]
    for name, same in group_by(others, lambda device: device.name).items():
        # One platform may really have several; the verbose listing shows that.
        if len({device.platform_index for device in same}) > 1:
            yield Guess(
                if_it_fails(scope), f"{name} is listed {len(same)} times under OpenCL.", [device.id for device in same]
            )


ICD_CRASH = Check(
    id="icd-crash",
    title="One OpenCL driver crashes or hangs every device listing",
    symptom="clinfo, sycl-ls and every SYCL program die or hang before they print anything.",
    cause="Looking for devices starts every registered OpenCL driver, so a broken one takes any program down.",
    fix="Reinstall that driver, or rename the file in /etc/OpenCL/vendors that registers it.",
    fix_on_windows="Reinstall or uninstall that driver.",
    on_machine=icd_crash,
)

DUPLICATE_ICD = Check(
    id="duplicate-icd",
    title="An OpenCL driver is registered twice, or is registered but gone",
    symptom="The same CPU or FPGA emulator is listed twice, device numbers shift, or some programs crash.",
    cause="The .icd file that registers an old driver stayed behind, or OCL_ICD_FILENAMES repeats a driver.",
    fix="Remove the stale entries from /etc/OpenCL/vendors and OCL_ICD_FILENAMES.",
    fix_on_windows=f"Remove the stale entries from {OPENCL_VENDORS} and OCL_ICD_FILENAMES.",
    links=github("IntelPython/dpctl#1283"),
    on_machine=duplicate_icd,
    on_text=duplicates_in_listing,
)
