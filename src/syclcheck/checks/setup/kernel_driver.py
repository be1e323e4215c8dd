"""The first links of the chain: the kernel's driver, and how the card is set up on the bus."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ...advice.steps import Fix, fix, install_driver, run_as_root
from ...knowledge.distributions import UBUNTU_NEWEST_HWE_KERNEL, Part, distribution_of
from ...knowledge.gpus import BACKPORTED_I915, INTEL, Family, family_of
from ...knowledge.libraries import LEGACY_LEVEL_ZERO_DRIVER, LEVEL_ZERO_DRIVER
from ...knowledge.messages.message import Strength
from ...knowledge.systems import LINUX
from ...knowledge.vendors import VENDORS
from ...model.host import Host, PciGpu
from ...model.versions import version_numbers
from ...phrases import listed, size
from ..check import COMPUTE_RUNTIME, Check, Guess, Verdict, always, github
from ..listings import if_it_fails, intel_family, lacks_gpu
from ..lost_gpus import LostGpu
from ..scope import Scope
from .losses import lost

SMALL_BAR_SIZE = 256 * 2**20
GPU_DRIVERS = VENDORS[INTEL].kernel_drivers
CPU_WITH_OLD_GRAPHICS = r"i[3579]-([5-9]\d{3}|10\d{2,3})([A-EG-WYZ]\w*)?\b|(Celeron|Pentium).* [JN][3-5]\d{3}"
DISPLAY_ONLY_DRIVERS = ("nouveau", "radeon")  # The CUDA and HIP adapters cannot use these.
HANG_LINES_SHOWN = 3
LEGACY_FIX = (
    "Install the legacy1 packages of compute-runtime 24.35 (intel-opencl-icd-legacy1, intel-level-zero-gpu-legacy1)."
)


def kernel_too_old(scope: Scope) -> Iterator[Verdict]:
    """Says why no kernel driver has taken a GPU."""
    for gpu in scope.all_lost:
        if gpu.pci and not gpu.has_kernel_driver:
            yield why_no_kernel_would_take(scope, gpu, gpu.pci) or _not_taken(scope, gpu)
    all_have_nodes = not any(gpu.pci and not gpu.pci.nodes for gpu in scope.lost_gpus)
    if scope.has_intel_gpu and scope.host.gpus and all_have_nodes:
        yield Verdict("pass", "A kernel driver has taken each Intel GPU.")


def why_no_kernel_would_take(scope: Scope, gpu: LostGpu, pci: PciGpu) -> Verdict | None:
    """None if this kernel should drive it."""
    if gpu.has_kernel_driver:
        return None
    host, family, module = scope.host, gpu.family, _module_of(gpu)
    if pci.driver in DISPLAY_ONLY_DRIVERS:
        advice = fix(f"Install {gpu.vendor.software}, and reboot.")
        return lost([gpu], f"its kernel driver is {pci.driver}, and SYCL needs {module}", fixes=[advice])
    if pci.driver and pci.driver not in gpu.vendor.kernel_drivers:
        return replace(lost([gpu], f"it is set aside for {pci.driver}"), claim="note")
    # Before the version: no newer kernel helps while its driver is switched off.
    if blocking := [option for option in host.boot_options.split() if _blocks(option, module)]:
        advice = fix(f"Remove {listed(blocking)} from the boot options, and reboot.")
        return lost([gpu], f"a boot option keeps {module} from driving it", blocking, [advice])
    if family and family.kernel_needs:
        reason = f"no released Linux drives {family.name} by itself"
        return lost([gpu], reason, [f"Kernel {host.kernel}"], [_beyond_released_kernels(family, pci)])
    if family and family.first_kernel and _is_older(host, family.first_kernel):
        reason = f"it needs Linux {family.first_kernel} or later, and this is {host.kernel}"
        return lost([gpu], reason, fixes=[_newer_kernel(host, family.first_kernel)])
    return None


def _module_of(gpu: LostGpu) -> str:
    return gpu.family.kernel_driver if gpu.family else gpu.vendor.kernel_drivers[0]


def _not_taken(scope: Scope, gpu: LostGpu) -> Verdict:
    advice = fix(
        f"Install {gpu.vendor.software} if you have not. Load the module, and see what the kernel's log says of it:",
        run_as_root("modprobe", _module_of(gpu)),
        run_as_root("dmesg"),
    )
    return lost([gpu], "Linux has not started a driver for it", [f"Kernel {scope.host.kernel}"], [advice])


def _blocks(option: str, module: str) -> bool:
    name, _, value = option.partition("=")
    return option in ("nomodeset", f"{module}.modeset=0") or ("blacklist" in name and module in value.split(","))


def _is_older(host: Host, first_kernel: str) -> bool:
    distribution = distribution_of(host.distribution, host.releases)
    if distribution and distribution.backports_drivers:
        return False
    return version_numbers(host.kernel) < version_numbers(first_kernel)


def _beyond_released_kernels(family: Family, pci: PciGpu) -> Fix:
    if family.kernel_needs == "backported i915":
        return fix(f"Install Intel's own i915 module (DKMS), and reboot: {BACKPORTED_I915}")
    option = f"{family.kernel_driver}.force_probe={pci.device_id:04x}"
    return fix(f"Install the newest Linux with its firmware, add the boot option {option}, and reboot.")


def _newer_kernel(host: Host, first_kernel: str) -> Fix:
    sentence = f"Install Linux {first_kernel} or later with its firmware, and reboot."
    own_id, release = next(iter(host.distribution), ""), next(iter(host.releases), "")
    if own_id == "debian":
        return fix(sentence, "Debian has newer kernels and firmware in its backports.")
    is_ubuntu_lts = own_id == "ubuntu" and re.fullmatch(r"\d[02468]\.04", release)
    if not is_ubuntu_lts:
        return fix(sentence)
    newest = UBUNTU_NEWEST_HWE_KERNEL.get(release)
    if newest and version_numbers(newest) < version_numbers(first_kernel):
        return fix(sentence, f"Ubuntu {release} has nothing newer than {newest}, so that means a later Ubuntu.")
    return fix(sentence, run_as_root("apt", "install", f"linux-generic-hwe-{release}"))


def wrong_kernel_driver(scope: Scope) -> Iterator[Verdict]:
    """Intel's user-mode driver supports each family on one of the two kernel drivers."""
    options = [option for option in scope.host.boot_options.split() if "force_probe" in option]
    for pci, family in _driven_intel_gpus(scope):
        if pci.driver == family.kernel_driver:
            continue
        reason = f"Linux runs it on the driver {pci.driver}, and {family.name} GPUs need {family.kernel_driver}"
        advice = [fix(I915_VS_XE.fix)]
        # With no user-mode driver at all, the kernel's is not what keeps it away.
        if (gpu := _as_lost(scope, pci)) and LEVEL_ZERO_DRIVER in scope.host.libraries:
            yield lost([gpu], reason, options, advice)
        else:
            yield Verdict("note", f"{pci.label}: {reason}.", options, advice, [pci.address])


def small_bar(scope: Scope) -> Iterator[Verdict]:
    """Without Resizable BAR, the CPU sees only a small window of a card's memory."""
    for pci, family in _driven_intel_gpus(scope):
        if not family.discrete or not pci.bar_size or pci.virtual_function:
            continue
        reason = f"the BIOS setting Resizable BAR is off, so the CPU sees only {size(pci.bar_size)} of its memory"
        if pci.bar_size > SMALL_BAR_SIZE:
            yield Verdict("pass", f"{pci.label} has a {size(pci.bar_size)} memory window.", devices=[pci.address])
        elif (gpu := _as_lost(scope, pci)) and pci.driver == "xe":
            yield lost([gpu], f"{reason}, and Intel's driver refuses that")
        else:
            yield Verdict("latent", f"{pci.label}: {reason}, which slows transfers.", devices=[pci.address])


def _driven_intel_gpus(scope: Scope) -> Iterator[tuple[PciGpu, Family]]:
    for pci in scope.host.gpus:
        if pci.vendor_id == INTEL and pci.driver in GPU_DRIVERS and (family := family_of(pci.device_id)):
            yield pci, family


def _as_lost(scope: Scope, pci: PciGpu) -> LostGpu | None:
    return next((gpu for gpu in scope.lost_gpus if gpu.id == pci.address), None)


def legacy_gpu(scope: Scope) -> Iterator[Verdict]:
    """A lost GPU may be one that Intel's current driver, or any, does not support."""
    has_legacy_driver = LEGACY_LEVEL_ZERO_DRIVER in scope.host.libraries
    for gpu in scope.lost_gpus:
        if gpu.family and gpu.family.support == "none":
            yield replace(lost([gpu], f"no SYCL driver supports {gpu.family.name} graphics"), claim="note")
        elif gpu.family and gpu.family.support == "legacy" and gpu.in_a_driver:
            advice = fix("Use it through OpenCL, and keep this driver: those after 24.35 do not support the GPU.")
            yield lost(
                [gpu], f"SYCL does not take the old driver of {gpu.family.name} graphics on Level Zero", fixes=[advice]
            )
        elif gpu.family and gpu.family.support == "legacy" and not has_legacy_driver:
            reason = f"Intel's drivers dropped {gpu.family.name} graphics after 24.35"
            yield lost([gpu], reason, fixes=[fix(install_driver(Part.LEGACY_DRIVER))])


def legacy_in_listing(scope: Scope) -> Iterator[Guess]:
    if (family := intel_family(scope)) and family.support == "legacy" and not scope.gpus:
        yield Guess(if_it_fails(scope, Strength.POSSIBLE), f"The text names {family.name} graphics.")
    for cpu in scope.devices if lacks_gpu(scope) and not family else ():
        if cpu.type == "cpu" and re.search(CPU_WITH_OLD_GRAPHICS, cpu.name or ""):
            yield Guess(Strength.POSSIBLE, f"The graphics in {cpu.name} are from before Gen12.", [cpu.id])


def kernel_in_text(scope: Scope) -> Iterator[Guess]:
    host, family, pasted = scope.host, intel_family(scope), scope.snapshot.pasted
    unclaimed = [gpu for gpu in host.gpus if gpu.vendor_id == INTEL and pasted and gpu.address in pasted.unclaimed_gpus]
    is_driven = any(gpu.driver in GPU_DRIVERS and family_of(gpu.device_id) == family for gpu in host.gpus)
    if family and family.first_kernel and host.kernel and not is_driven and _is_older(host, family.first_kernel):
        reason = f"{family.name} needs Linux {family.first_kernel} or later, and this is {host.kernel}."
        fixes = [_newer_kernel(host, family.first_kernel)]
        # Intel's backported driver makes some GPUs work on an older kernel.
        if unclaimed or lacks_gpu(scope):
            yield Guess(Strength.LIKELY if unclaimed else Strength.POSSIBLE, reason, fixes=fixes)
    yield from (Guess(Strength.LIKELY, f"lspci shows no kernel driver in use for {gpu.label}.") for gpu in unclaimed)


def early_6_8_in_text(scope: Scope) -> Iterator[Guess]:
    if lacks_gpu(scope) and version_numbers(scope.host.kernel)[:2] == (6, 8):
        yield Guess(Strength.FAINT, f"The kernel is {scope.host.kernel}.")


def wrong_driver_in_text(scope: Scope) -> Iterator[Guess]:
    for pci, family in _driven_intel_gpus(scope):
        if pci.driver != family.kernel_driver:
            reason = f"{pci.label} is bound to {pci.driver}, and {family.name} belongs on {family.kernel_driver}."
            yield Guess(Strength.LIKELY if lacks_gpu(scope) else if_it_fails(scope), reason, [pci.address])


def small_bar_in_text(scope: Scope) -> Iterator[Guess]:
    for pci in scope.host.gpus:
        family = family_of(pci.device_id, name=pci.name) if pci.vendor_id == INTEL else None
        if family and family.discrete and pci.bar_size == SMALL_BAR_SIZE:
            reason = f"lspci shows a memory window of only {size(pci.bar_size)} for {pci.label}."
            yield Guess(Strength.LIKELY if lacks_gpu(scope) else Strength.POSSIBLE, reason, [pci.address])


def hang_log(scope: Scope) -> Iterator[Verdict]:
    """The kernel keeps a record of GPU hangs, whosever job caused them."""
    dumps = [f"/sys/bus/pci/devices/{gpu.address}/devcoredump" for gpu in scope.host.gpus if gpu.has_core_dump]
    if evidence := [*scope.host.hang_log[-HANG_LINES_SHOWN:], *dumps]:
        advice = fix("If it was your job, attach this to its bug report. It does not mean that the GPU is broken now.")
        yield Verdict("note", "Linux has recorded a GPU hang since it started.", evidence, [advice])


KERNEL_TOO_OLD = Check(
    id="kernel-too-old",
    title="Linux has not started a driver for the GPU",
    symptom="lspci shows the card, but /dev/dri has no node for it. dmesg may mention force_probe.",
    cause="Linux is older than the GPU, or its driver is switched off. Arc B-series cards need Linux 6.12.",
    fix="Install a newer Linux kernel and its firmware, and reboot.",
    links=github("intel/compute-runtime#811", "intel-gpu/intel-gpu-i915-backports#209"),
    only_on=LINUX,
    on_machine=kernel_too_old,
    on_text=kernel_in_text,
)

KERNEL_6_8 = Check(
    id="kernel-6-8",
    title="Early Linux 6.8 hides the GPU from older drivers",
    symptom="The GPU vanishes from clinfo and sycl-ls right after an update to Linux 6.8.",
    cause="i915 in early 6.8 reports an address-space size that drivers from before spring 2024 reject.",
    fix="Update the GPU driver or the kernel.",
    links=github("intel/compute-runtime#710", "intel/compute-runtime#714"),
    only_on=LINUX,
    on_text=early_6_8_in_text,
    confirm="NEOReadDebugKeys=1 OverrideGpuAddressSpace=48 syclcheck list",
)

I915_VS_XE = Check(
    id="i915-vs-xe",
    title="Linux runs the GPU on the wrong one of its two Intel drivers",
    symptom="No platforms, and zeInit returns 0x78000001, with an Alchemist card forced onto xe.",
    cause="For computing, GPUs up to Arc A-series and Arrow Lake need the driver i915, and later ones need xe.",
    fix="Remove the force_probe options from the boot options and /etc/modprobe.d, and reboot.",
    links=github("intel/compute-runtime#905"),
    project=COMPUTE_RUNTIME,
    only_on=LINUX,
    on_machine=wrong_kernel_driver,
    on_text=wrong_driver_in_text,
)

SMALL_BAR = Check(
    id="small-bar",
    title="Resizable BAR is off",
    symptom="'Small BAR detected' or 'Resizable BAR not detected', and on xe no platforms.",
    cause=("The CPU sees only 256 MB of the card's memory. Intel's driver refuses that on xe, and is slower on i915."),
    fix="Turn on Resizable BAR and Above 4G Decoding in the computer's BIOS or UEFI settings, and turn off CSM.",
    links=github("intel/compute-runtime#872", "intel/compute-runtime#997"),
    on_machine=small_bar,
    on_text=small_bar_in_text,
)

LEGACY_GPU = Check(
    id="legacy-gpu",
    title="Current drivers have dropped this GPU",
    symptom="UHD 600, 620 or 630 graphics vanish after a driver update, or in a new container image.",
    cause="Intel's driver supports Gen8 to Gen11 graphics, such as UHD 630, only up to its release 24.35.",
    fix=LEGACY_FIX,
    advice=always(install_driver(Part.LEGACY_DRIVER)),
    links=github("intel/compute-runtime#773", "intel/compute-runtime#797"),
    only_on=LINUX,
    on_machine=legacy_gpu,
    on_text=legacy_in_listing,
)

GPU_HANG = Check(
    id="gpu-hang",
    title="The GPU hung and was reset",
    symptom="DEVICE_LOST or an endless wait; 'Engine reset', 'GPU HANG' or 'Timedout job' in dmesg.",
    cause="A program gave the GPU work that was faulty or ran too long. It may go on until that process ends.",
    fix="End the process, then find the kernel at fault. Attach dmesg and the device coredump to the report.",
    fix_on_windows="End the process, then find the kernel at fault.",
    links=github("intel/compute-runtime#962", "ggml-org/llama.cpp#25692"),
    project=COMPUTE_RUNTIME,
    on_machine=hang_log,
)
