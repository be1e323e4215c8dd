"""OpenCL drivers that have devices, but that the runtime's OpenCL loader is not told about."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

from ...advice.steps import Fix, InstallFromCondaForge, WriteAsRoot, fix, install_driver, register_in_registry
from ...knowledge.distributions import Part
from ...knowledge.gpus import is_banned
from ...knowledge.libraries import SYSTEM_VENDORS
from ...knowledge.systems import LINUX, WINDOWS
from ...knowledge.traits import Trait
from ...model.devices import Device, Icd
from ...model.physical import ids_of
from ...model.results import VariableChanges
from ..check import Check, Guess, Verdict, github
from ..listings import if_it_fails, shows_every_backend
from ..scope import Scope
from ..wording import device_names

SYSTEM_LIBRARY_FOLDERS = ("/usr/", "/lib/", "/lib64/", "/opt/")
VENDORS_VARIABLES = ("OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH")


class UnseenDriver(NamedTuple):
    icd: Icd
    devices: list[Device]

    def verdict(
        self, summary: str, evidence: Sequence[str], fixes: Sequence[Fix], *remedies: VariableChanges
    ) -> Verdict:
        return Verdict("missing", summary, evidence, fixes, ids_of(self.devices), remedies=remedies)


def _unseen(scope: Scope, state: str) -> Iterator[UnseenDriver]:
    for icd in scope.icds:
        devices = [device for device in scope.driver_only if device.driver_library == icd.path]
        if icd.state == state and devices:
            yield UnseenDriver(icd, devices)


def conda_icd(scope: Scope) -> Iterator[Verdict]:
    """The system registers the driver, but a variable or conda's own loader reads another folder."""
    for unseen in _unseen(scope, "overlooked"):
        yield _overlooked(scope, unseen)
    if scope.icds and not any(icd.state == "overlooked" for icd in scope.icds):
        yield Verdict("pass", "No system OpenCL driver is hidden from the loader.")


def _overlooked(scope: Scope, unseen: UnseenDriver) -> Verdict:
    variable = next((name for name in VENDORS_VARIABLES if scope.variables.get(name)), None)
    in_conda = bool(scope.runtime and scope.runtime.origin == "conda")
    culprit = variable or "This environment's own OpenCL library"
    summary = f"{culprit} hides the system's OpenCL driver for {device_names(unseen.devices)}."
    evidence = [f"{unseen.icd.source} is not read.", f"{variable}={scope.variables[variable]}" if variable else ""]
    fixes = [fix("To fix the environment for good:", InstallFromCondaForge("ocl-icd-system"))] if in_conda else []
    # With the variable unset, conda's loader would go back to its own folder.
    remedy: VariableChanges = {variable: None} if variable and not in_conda else {"OCL_ICD_VENDORS": SYSTEM_VENDORS}
    return unseen.verdict(summary, evidence, fixes, remedy)


def missing_opencl_twin(scope: Scope) -> Iterator[Guess]:
    has_opencl = any(device.backend == "opencl" for device in scope.devices)
    gpus = [gpu.id for gpu in scope.gpus if gpu.backend == "level_zero"]
    if has_opencl and gpus and shows_every_backend(scope) and Trait.ON_OPENCL not in scope.traits:
        yield Guess(
            if_it_fails(scope), "The GPU is listed under Level Zero, but OpenCL lists other devices only.", gpus
        )


def unregistered_icd(scope: Scope) -> Iterator[Verdict]:
    """The driver is installed, but nothing names it. Or an Intel GPU has no OpenCL driver at all."""
    for unseen in _unseen(scope, "unregistered"):
        yield _unregistered(scope, unseen)
    level_zero = [gpu.id for gpu in scope.devices if gpu.backend == "level_zero"]
    has_opencl_gpu = any(device.backend == "opencl" and device.is_intel_gpu for device in scope.seen_by_any)
    if level_zero and not has_opencl_gpu and not any("igdrcl" in icd.library for icd in scope.icds):
        summary = "No OpenCL driver shows the GPU. PyTorch can need one, as well as Level Zero."
        yield Verdict("note", summary, fixes=[fix(install_driver(Part.OPENCL_DRIVER))], devices=level_zero)
    elif scope.icds and not any(icd.state == "unregistered" for icd in scope.icds):
        yield Verdict("pass", "Each OpenCL driver that was found is registered.")


def _unregistered(scope: Scope, unseen: UnseenDriver) -> Verdict:
    icd, names = unseen.icd, device_names(unseen.devices)
    evidence = [f"Loaded directly, {icd.path} lists {names}."]
    if scope.host.is_windows:
        return _not_in_the_registry(scope, unseen, evidence)
    summary = f"The OpenCL driver {icd.library} is not registered, so OpenCL programs miss {names}."
    # NVIDIA's and AMD's libraries are named without their folder, so that the entry outlives a driver update.
    library = icd.library if is_banned(unseen.devices[0].platform) else icd.path or ""
    is_in_environment = scope.runtime and library.startswith(f"{scope.runtime.prefix}/")
    if is_in_environment or ("/" in library and not library.startswith(SYSTEM_LIBRARY_FOLDERS)):
        # It belongs to one person, so it is not registered for everyone.
        named = ":".join(filter(None, [scope.variables.get("OCL_ICD_FILENAMES"), library]))
        return unseen.verdict(summary, evidence, [], {"OCL_ICD_FILENAMES": named})
    return unseen.verdict(summary, evidence, [fix(WriteAsRoot(_free_icd_file(scope, icd), library))])


def _not_in_the_registry(scope: Scope, unseen: UnseenDriver, evidence: Sequence[str]) -> Verdict:
    """The loader ignores the variable in a process that runs as administrator."""
    path = unseen.icd.path or ""
    summary = f"The OpenCL driver {path} is not registered, so programs miss {device_names(unseen.devices)}."
    fixes = [fix("To register it for every program:", register_in_registry(path))]
    named = ";".join(filter(None, [scope.variables.get("OCL_ICD_FILENAMES"), path]))
    remedies: list[VariableChanges] = [] if scope.host.is_root else [{"OCL_ICD_FILENAMES": named}]
    return unseen.verdict(summary, evidence, fixes, *remedies)


def _free_icd_file(scope: Scope, icd: Icd) -> str:
    stem, taken = f"{SYSTEM_VENDORS}/{icd.stem.removeprefix('lib')}", {other.source for other in scope.icds}
    names = chain([f"{stem}.icd"], (f"{stem}-{number}.icd" for number in count(2)))
    return next(name for name in names if name not in taken)


WINDOWS_COMPAT_PACK = Check(
    id="windows-compat-pack",
    title="Microsoft's OpenCL compatibility pack hides devices",
    symptom="On Windows the device list is empty, or llama.cpp asserts main_gpu_id<g_all_sycl_device_count.",
    cause="The Store's 'OpenCL, OpenGL, and Vulkan Compatibility Pack' blocks device discovery on some laptops.",
    fix="Uninstall the pack in Settings, Apps.",
    only_on=WINDOWS,
    links=github("intel/ipex-llm#11774"),
    confirm="Get-AppxPackage *D3DMappingLayers*",
)

CONDA_ICD = Check(
    id="conda-icd",
    title="The environment hides the system's OpenCL drivers",
    symptom="'could not create an engine' on a matrix product; clinfo -l is empty only inside the environment.",
    cause="Drivers are registered in /etc/OpenCL/vendors, and OCL_ICD_VENDORS or conda has programs look elsewhere.",
    fix="Unset OCL_ICD_VENDORS, or install conda-forge's ocl-icd-system.",
    links=github("intel/ipex-llm#12085", "IntelPython/dpctl#1006"),
    affects="OpenCL programs, and oneDNN and oneMKL, which need the OpenCL GPU even on Level Zero.",
    only_on=LINUX,
    on_machine=conda_icd,
    on_text=missing_opencl_twin,
)

UNREGISTERED_ICD = Check(
    id="unregistered-icd",
    title="An OpenCL driver is installed but not registered",
    symptom="The vendor's library is there, but clinfo lists no platform for it.",
    cause="Programs find only registered drivers. NVIDIA's container images and Intel's CPU wheel register none.",
    fix="Write the library's name into a file in /etc/OpenCL/vendors whose name ends in .icd.",
    fix_on_windows="Put the driver's path into the variable OCL_ICD_FILENAMES, or into the registry.",
    on_machine=unregistered_icd,
)
