"""How OpenCL drivers are registered with the loader."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from msgspec.structs import replace

from ..model.facts import Device, Icd
from ..model.findings import Status
from ..model.hardware import is_banned
from ..model.libraries import SYSTEM_VENDORS
from ..model.physical import group_by
from ..model.variables import SELECTOR
from .base import Check, Guess, Layer, Verdict, github
from .listings import NO_GPU, ONLY_CLINFO, lacks_gpu
from .problems import LISTING_DIED, NO_DEVICE, unloadable
from .scope import Scope
from .wording import device_names, install, tried, what_happened

# oneAPI 2024's setvars.sh names these FPGA drivers whether or not they are installed.
OPTIONAL_DRIVERS = ("libalteracl", "libintelocl_emu")


def _removal(icd: Icd) -> str:
    if icd.source.endswith(".icd"):
        return f"{'sudo ' if icd.source.startswith('/etc/') else ''}rm {shlex.quote(icd.source)}"
    return f"Take {icd.library} out of {icd.source}"


def icd_crash(scope: Scope) -> Iterator[Verdict]:
    active = {icd.path: icd for icd in scope.icds if icd.is_active}
    crashes = [t for t in scope.trials("list-opencl") if t.died and (t.subject in active or not t.subject)]
    retried = any(trial.ok for trial in scope.trials("list-sycl-without-culprits"))
    avoided = scope.listing and scope.listing.ok and SELECTOR in scope.variables
    for trial in crashes:
        icd, deed = active.get(trial.subject), "hangs" if trial.outcome == "hung" else "crashes"
        removal = _removal(icd) if icd else "see its own uninstaller"
        evidence = [f"On its own it {what_happened(trial)}"]
        if avoided:
            evidence.append(f"{SELECTOR} keeps SYCL from loading it here.")
        if retried:
            evidence.append("The other results are from runs without it.")
        yield Verdict(
            "warn" if avoided else "fail",
            f"The OpenCL driver {trial.subject or 'of this system'} {deed} every program that asks OpenCL for devices.",
            evidence,
            f"Reinstall it, or unregister it:\n{tried(removal) if retried else removal}",
            about=unloadable([trial]),
            explains=[LISTING_DIED],
        )
    if active and not crashes and not (scope.listing and scope.listing.died):
        yield Verdict("pass", "No OpenCL driver crashes or hangs when asked for its devices.")


def duplicate_icd(scope: Scope) -> Iterator[Verdict]:
    registered = [
        icd for icd in scope.icds if icd.state == "registered" and (icd.path or icd.stem not in OPTIONAL_DRIVERS)
    ]
    refused = {t.subject: t for t in scope.trials("list-opencl") if t.outcome == "failed"}
    status: Status = "fail" if scope.starved and not scope.driver_only and not scope.lost_gpus else "warn"
    verdicts = []
    for icd in registered:
        fix = f"Reinstall that driver, or:\n{_removal(icd)}"
        if not icd.path:
            what = f"names {icd.library!r}, which does not exist" if icd.library else "is empty or unreadable"
            verdicts.append(Verdict(status, f"{icd.source} {what}.", fix=fix))
        elif trial := refused.get(icd.path):
            summary = f"{icd.source} names a library that does not load."
            verdicts.append(Verdict(status, summary, [trial.message], fix, about=unloadable([trial])))
    for name, (first, *others) in group_by((icd for icd in registered if icd.path), lambda icd: icd.stem).items():
        if others:
            evidence = [f"{icd.source}: {icd.path}" for icd in (first, *others)]
            summary = f"{name} is registered {len(others) + 1} times, which can repeat devices and shift their numbers."
            # A toolkit installed by root does this, and the loader that reads the variable loads one file only once.
            stock = first.source == "OCL_ICD_FILENAMES" and all(icd.path == first.path for icd in others)
            fix = "\n".join(["Keep one:", *map(_removal, others)])
            verdicts.append(Verdict("info", summary, evidence) if stock else Verdict("warn", summary, evidence, fix))
    yield from verdicts or ([Verdict("pass", "Each OpenCL driver is registered once.")] if scope.icds else [])


def duplicates_in_listing(scope: Scope) -> Iterator[Guess]:
    others = [device for device in scope.devices if device.backend == "opencl" and not device.is_gpu and device.name]
    for name, same in group_by(others, lambda device: device.name).items():
        # One platform may really have several; the verbose listing shows that.
        if len({device.platform_index for device in same}) > 1:
            yield Guess(65, f"{name} is listed {len(same)} times under OpenCL.", [device.id for device in same])


def _unseen(scope: Scope, state: str) -> Iterator[tuple[Icd, list[Device], Verdict]]:
    """Drivers that have devices but that the loader is not told about, each with a verdict to be completed."""
    for icd in scope.icds:
        devices = [device for device in scope.driver_only if device.driver_library == icd.path]
        if icd.state != state or not devices:
            continue
        wanted = not any(is_banned(device.platform) for device in devices)
        has_gpu = any(device.is_intel_gpu for device in devices)
        nothing_usable = scope.starved or not (scope.tests_sycl or any(not d.hidden_by for d in scope.driver_only))
        status: Status = "info" if not wanted else "fail" if nothing_usable else "warn" if has_gpu else "info"
        yield (
            icd,
            devices,
            Verdict(
                status, "", devices=[device.id for device in devices], about=[NO_DEVICE] if status == "fail" else []
            ),
        )


def conda_icd(scope: Scope) -> Iterator[Verdict]:
    for icd, devices, verdict in _unseen(scope, "overlooked"):
        by_variable = next(
            (name for name in ("OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH") if scope.variables.get(name)), None
        )
        culprit = by_variable or "This environment's own OpenCL loader"
        in_conda = bool(scope.runtime and scope.runtime.origin == "conda")
        remedy = {by_variable: None} if by_variable and not in_conda else {"OCL_ICD_VENDORS": SYSTEM_VENDORS}
        yield replace(
            verdict,
            summary=f"{culprit} hides the system's OpenCL driver for {device_names(devices)}.",
            evidence=[
                f"{icd.source} is not read.",
                f"{by_variable}={scope.variables[by_variable]}" if by_variable else "",
            ],
            fix="To mend the environment:\nconda install -c conda-forge ocl-icd-system" if in_conda else "",
            remedy=None if verdict.status == "info" else remedy,
        )
    if scope.icds and not any(icd.state == "overlooked" for icd in scope.icds):
        yield Verdict("pass", "No system OpenCL driver is hidden from the loader.")


def missing_opencl_twin(scope: Scope) -> Iterator[Guess]:
    has_opencl = any(device.backend == "opencl" for device in scope.devices)
    gpus = [gpu for gpu in scope.gpus if gpu.backend == "level_zero"]
    is_whole = scope.snapshot.pasted and scope.snapshot.pasted.complete and not scope.variables
    if has_opencl and gpus and is_whole and not any(gpu.backend == "opencl" for gpu in scope.gpus):
        yield Guess(
            35, "The GPU is listed under Level Zero, but OpenCL lists other devices only.", [g.id for g in gpus]
        )
    elif lacks_gpu(scope):
        yield Guess(42 if scope.driver_only else 8, ONLY_CLINFO if scope.driver_only else NO_GPU)


def unregistered_icd(scope: Scope) -> Iterator[Verdict]:
    for icd, devices, verdict in _unseen(scope, "unregistered"):
        name = icd.stem.removeprefix("lib")
        library = icd.library if is_banned(devices[0].platform) else icd.path or ""
        target = shlex.quote(f"{SYSTEM_VENDORS}/{name}.icd")
        register = f"sudo mkdir -p {SYSTEM_VENDORS} && echo {shlex.quote(library)} | sudo tee {target}"
        named = ":".join(filter(None, [scope.variables.get("OCL_ICD_FILENAMES"), library]))
        in_environment = bool(scope.runtime and library.startswith(scope.runtime.prefix + "/"))
        yield replace(
            verdict,
            summary=f"No .icd file names {icd.library}, so OpenCL programs miss {device_names(devices)}.",
            evidence=[f"Loaded directly, {icd.path} lists {device_names(devices)}."],
            fix=f"Or register it for everyone:\n{register}" if in_environment else register,
            remedy={"OCL_ICD_FILENAMES": named} if in_environment else None,
        )
    level_zero = [gpu for gpu in scope.known if gpu.backend == "level_zero"]
    has_twin = any(d.backend == "opencl" and d.is_intel_gpu for d in (*scope.known, *scope.driver_only))
    if level_zero and not has_twin and not any("igdrcl" in icd.library for icd in scope.icds):
        summary = "The GPU has no OpenCL driver, which oneDNN and oneMKL can need even on Level Zero."
        yield Verdict("info", summary, fix=install(scope.host, "opencl-driver"), devices=[gpu.id for gpu in level_zero])
    elif scope.icds and not any(icd.state == "unregistered" for icd in scope.icds):
        yield Verdict("pass", "Each OpenCL driver that was found is registered.")


CHECKS = (
    Check(
        id="icd-crash",
        layer=Layer.DRIVER,
        title="One OpenCL driver crashes or hangs every device listing",
        symptom="clinfo, sycl-ls and every SYCL program die or hang before they print anything.",
        cause="The loader starts every registered driver, so one broken driver takes the process down.",
        fix="Reinstall that driver, or remove its .icd file.",
        on_machine=icd_crash,
        signs={
            r"(segmentation fault|SIGSEGV).*clinfo|clinfo.*\s+segmentation fault": 50,
            r"#\d+ .*(clIcdGetPlatformIDsKHR|khrIcdVendorAdd|_initClIcd)": 60,
        },
    ),
    Check(
        id="duplicate-icd",
        layer=Layer.REGISTRATION,
        title="Stale or repeated OpenCL registrations",
        symptom="The same CPU or FPGA emulator is listed twice, device numbers shift, or some programs crash.",
        cause="An old .icd file stayed behind, or OCL_ICD_FILENAMES repeats one. One GPU under two backends is normal.",
        fix="Remove the stale entries from /etc/OpenCL/vendors and OCL_ICD_FILENAMES.",
        links=github("IntelPython/dpctl#1283"),
        on_machine=duplicate_icd,
        on_listing=duplicates_in_listing,
        signs={
            r"(multiple|duplicated?) (OpenCL )?(platforms|ICDs?|drivers installed)": 65,
            r"(platform|device) .*(listed|appears|shows up) twice": 65,
            r"CommandLine Error: Option .* registered more than once": 60,
        },
    ),
    Check(
        id="conda-icd",
        layer=Layer.REGISTRATION,
        title="The environment hides the system's OpenCL drivers",
        symptom="'could not create an engine' on a matrix product; clinfo -l is empty only inside the environment.",
        cause="OCL_ICD_VENDORS, or conda's own loader, reads another folder than /etc/OpenCL/vendors.",
        fix="Unset OCL_ICD_VENDORS, or install conda-forge's ocl-icd-system.",
        links=github("intel/ipex-llm#12085", "IntelPython/dpctl#1006"),
        affects="OpenCL programs, and oneDNN and oneMKL, which need the OpenCL GPU even on Level Zero.",
        on_machine=conda_icd,
        on_listing=missing_opencl_twin,
        signs={
            r"could not create an engine": 50,
            r"OCL_ICD_VENDORS=\S*(conda|envs|forge|venv)": 70,
            r"PLATFORM_NOT_FOUND": 40,
            r"onednn.*(opencl|ocl).*(not found|no .*devices|bad engine)": 60,
        },
        hints={r"/(ana|mini)?(conda|forge)\d?/|OCL_ICD_VENDORS|CONDA_PREFIX": 15},
    ),
    Check(
        id="unregistered-icd",
        layer=Layer.REGISTRATION,
        title="An OpenCL driver is installed but not registered",
        symptom="The vendor's library is there, but clinfo lists no platform for it.",
        cause="No .icd file names it. NVIDIA's container images and Intel's CPU driver wheel both come that way.",
        fix="Write the library's name into a file in /etc/OpenCL/vendors whose name ends in .icd.",
        on_machine=unregistered_icd,
        signs={r"PLATFORM_NOT_FOUND": 42, r"cannot access .?/etc/OpenCL/vendors": 60},
    ),
)
