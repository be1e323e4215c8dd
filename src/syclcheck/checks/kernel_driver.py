"""The first links of the chain: the kernel's driver, and how the card is set up on the bus."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ..model.expectations import version_numbers
from ..model.facts import INTEL
from ..model.hardware import family_of
from ..model.libraries import LEGACY_LEVEL_ZERO_DRIVER, LEVEL_ZERO_DRIVER
from .base import COMPUTE_RUNTIME, Check, Guess, Layer, Verdict, github
from .listings import if_no_gpu, lacks_gpu
from .scope import Scope
from .wording import lost, size

SMALL_BAR = 256 * 2**20
GPU_DRIVERS = ("i915", "xe")


def kernel_too_old(scope: Scope) -> Iterator[Verdict]:
    kernel = scope.host.kernel
    for gpu in scope.lost_gpus:
        if not gpu.pci or (gpu.pci.driver in GPU_DRIVERS and gpu.pci.nodes):
            continue
        first, module = (gpu.family.first_kernel, gpu.family.kernel_driver) if gpu.family else (None, "i915")
        if gpu.pci.driver and gpu.pci.driver not in GPU_DRIVERS:
            yield replace(lost(scope, [gpu], f"it is set aside for {gpu.pci.driver}"), status="info")
        elif first and version_numbers(kernel) < version_numbers(first):
            ubuntu = " On Ubuntu LTS: sudo apt install linux-generic-hwe-$(lsb_release -rs)"
            backports = " On Debian, take linux-image-amd64 and the firmware from backports."
            hint = {"ubuntu": ubuntu, "debian": backports}.get(next(iter(scope.host.distribution), ""), "")
            fix = f"Install Linux {first} or later with its firmware, and reboot.{hint}"
            yield lost(scope, [gpu], f"it needs Linux {first} or later, and this is {kernel}", fix=fix)
        elif blocks := [o for o in scope.host.boot_options.split() if _blocks(o, module)]:
            fix = f"Remove {' and '.join(blocks)} from the boot options, and reboot."
            yield lost(scope, [gpu], f"a boot option keeps {module} from driving it", blocks, fix)
        else:
            fix = (
                f"Run `sudo modprobe {module}`, "
                f"then see `sudo dmesg | grep -i {module}` for missing firmware or force_probe."
            )
            yield lost(scope, [gpu], "no kernel driver has taken it", [f"Kernel {kernel}"], fix)
    if scope.has_intel_gpu and not any(gpu.pci and not gpu.pci.nodes for gpu in scope.lost_gpus) and scope.host.gpus:
        yield Verdict("pass", "A kernel driver has taken each Intel GPU.")


def _blocks(option: str, module: str) -> bool:
    name, _, value = option.partition("=")
    return option in ("nomodeset", f"{module}.modeset=0") or ("blacklist" in name and module in value.split(","))


def wrong_kernel_driver(scope: Scope) -> Iterator[Verdict]:
    missing = {gpu.id: gpu for gpu in scope.lost_gpus}
    for gpu in scope.host.gpus:
        family = family_of(gpu.device_id) if gpu.vendor_id == INTEL else None
        if not family or gpu.driver not in GPU_DRIVERS or gpu.driver == family.kernel_driver:
            continue
        reason = f"it is bound to {gpu.driver}, and {family.name} belongs on {family.kernel_driver}"
        options = [option for option in scope.host.boot_options.split() if "force_probe" in option]
        fix = "Remove the force_probe options from the boot options and /etc/modprobe.d, and reboot."
        # With no user-mode driver at all, the kernel's is not what keeps it away.
        if gpu.address in missing and LEVEL_ZERO_DRIVER in scope.host.libraries:
            yield lost(scope, [missing[gpu.address]], reason, options, fix)
        else:
            yield Verdict("info", f"{gpu.label}: {reason}.", options, fix, [gpu.address])


def small_bar(scope: Scope) -> Iterator[Verdict]:
    missing = {gpu.id: gpu for gpu in scope.lost_gpus}
    for gpu in scope.host.gpus:
        family = family_of(gpu.device_id) if gpu.vendor_id == INTEL else None
        if not (family and family.discrete and gpu.bar_size) or gpu.virtual_function or gpu.driver not in GPU_DRIVERS:
            continue
        reason = f"Resizable BAR is off (its memory window is {size(gpu.bar_size)})"
        if gpu.bar_size > SMALL_BAR:
            yield Verdict("pass", f"{gpu.label} has a {size(gpu.bar_size)} memory window.", devices=[gpu.address])
        elif gpu.address in missing and gpu.driver == "xe":
            yield lost(scope, [missing[gpu.address]], f"{reason}, which Intel's driver refuses on xe")
        else:
            yield Verdict("warn", f"{gpu.label}: {reason}, which slows transfers.", devices=[gpu.address])


def legacy_gpu(scope: Scope) -> Iterator[Verdict]:
    has_legacy_driver = LEGACY_LEVEL_ZERO_DRIVER in scope.host.libraries
    for gpu in scope.lost_gpus:
        if gpu.family and gpu.family.support == "none":
            reason = f"no SYCL driver supports {gpu.family.name} graphics"
            yield replace(lost(scope, [gpu], reason), status="info")
        elif gpu.family and gpu.family.support == "legacy" and not has_legacy_driver:
            reason = f"Intel's drivers dropped {gpu.family.name} graphics after 24.35"
            yield lost(scope, [gpu], reason, fix=LEGACY_FIX)


def legacy_in_listing(scope: Scope) -> Iterator[Guess]:
    old_cpu = re.compile(r"i[3579]-([5-9]\d{3}|10\d{2,3})([A-EG-WYZ]\w*)?\b|(Celeron|Pentium).* [JN][3-5]\d{3}")
    for cpu in scope.devices if lacks_gpu(scope) else ():
        if cpu.type == "cpu" and old_cpu.search(cpu.name or ""):
            yield Guess(45, f"No GPU is listed, and the graphics in {cpu.name} are from before Gen12.", [cpu.id])


def hang_log(scope: Scope) -> Iterator[Verdict]:
    dumps = [f"/sys/bus/pci/devices/{gpu.address}/devcoredump" for gpu in scope.host.gpus if gpu.has_core_dump]
    if dumps or scope.host.hang_log:
        fix = "If it was your job, attach this to its bug report. It does not mean that the GPU is broken now."
        yield Verdict(
            "info", "The kernel has recorded a GPU hang since boot.", [*scope.host.hang_log[-3:], *dumps], fix
        )


LEGACY_FIX = (
    "Install the legacy1 packages of compute-runtime 24.35 (intel-opencl-icd-legacy1, intel-level-zero-gpu-legacy1)."
)

CHECKS = (
    Check(
        id="kernel-too-old",
        layer=Layer.KERNEL,
        title="No kernel driver has taken the GPU",
        symptom="lspci shows the card, but /dev/dri has no node for it. dmesg may mention force_probe.",
        cause="The kernel is older than the GPU, or its driver is switched off. Battlemage needs xe and Linux 6.12.",
        fix="Install a newer kernel and firmware, and reboot.",
        links=github("intel/compute-runtime#811", "intel-gpu/intel-gpu-i915-backports#209"),
        on_machine=kernel_too_old,
        on_listing=if_no_gpu(22),
        signs={
            r"graphics device \w+ is not (properly|officially) supported": 90,
            r"(use|using|with) (i915|xe)\.force_probe": 75,
            r"force_probe": 45,
            r"display.* UNCLAIMED": 70,
            r"(i915|xe) .*(probe .*failed with error|firmware .*(failed|not found))": 60,
            r"cannot access .?/dev/dri": 40,
        },
        hints={r"e2[012][0-9a-f]\b|battlemage|\bB5[78]0|lunar lake": 15, r"\b(5\.\d+|6\.[0-9]|6\.1[01])\.\d+-": 12},
    ),
    Check(
        id="kernel-6-8",
        layer=Layer.KERNEL,
        title="Early Linux 6.8 hides the GPU from older drivers",
        symptom="The GPU vanishes from clinfo and sycl-ls right after an update to Linux 6.8.",
        cause="i915 in early 6.8 reports an address-space size that drivers from before spring 2024 reject.",
        fix="Update the GPU driver or the kernel.",
        links=github("intel/compute-runtime#710", "intel/compute-runtime#714"),
        on_listing=if_no_gpu(15),
        signs={r"OverrideGpuAddressSpace": 80, r"Number of platforms 0": 20, r"(kernel|linux).*\b6\.8\b": 14},
        hints={r"\b6\.8\.[0-9]\b|kernel 6\.8\b": 40},
        confirm="NEOReadDebugKeys=1 OverrideGpuAddressSpace=48 syclcheck list",
    ),
    Check(
        id="i915-vs-xe",
        layer=Layer.KERNEL,
        title="The GPU is bound to the other kernel driver",
        symptom="No platforms, and zeInit returns 0x78000001, with an Alchemist card forced onto xe.",
        cause="Intel's user-mode driver supports each family on one kernel driver: i915 up to Arrow Lake, then xe.",
        fix="Remove the force_probe options from the boot options and /etc/modprobe.d, and reboot.",
        links=github("intel/compute-runtime#905"),
        project=COMPUTE_RUNTIME,
        on_machine=wrong_kernel_driver,
        signs={r"i915\.force_probe=.?!": 85, r"xe\.force_probe=.?(56|46|a7|9a|7d)": 80, r"driver in use: xe": 25},
        hints={r"\bA[357][1578]0\b|DG2|alchemist": 35, r"ERROR_UNINITIALIZED|Number of platforms 0": 10},
    ),
    Check(
        id="small-bar",
        layer=Layer.KERNEL,
        title="Resizable BAR is off",
        symptom="'Small BAR detected' or 'Resizable BAR not detected', and on xe no platforms.",
        cause=(
            "The CPU sees only 256 MB of the card's memory. Intel's driver refuses that on xe, and is slower on i915."
        ),
        fix="Turn on Resizable BAR and Above 4G Decoding in the firmware's settings, and turn off CSM.",
        links=github("intel/compute-runtime#872", "intel/compute-runtime#997"),
        on_machine=small_bar,
        signs={
            r"small.?BAR": 95,
            r"Re-?siz(e?able|e).?BAR .*(not (detected|enabled|supported)|disabled)": 95,
            r"Failed to resize BAR": 80,
            r"BAR 2: current size: 256MB": 60,
        },
    ),
    Check(
        id="legacy-gpu",
        layer=Layer.HARDWARE_SUPPORT,
        title="Current drivers have dropped this GPU",
        symptom="UHD 600, 620 or 630 graphics vanish after a driver update, or in a new container image.",
        cause="Support for Gen8, Gen9 and Gen11 ended with compute-runtime 24.35.",
        fix=LEGACY_FIX,
        links=github("intel/compute-runtime#773", "intel/compute-runtime#797"),
        on_machine=legacy_gpu,
        on_listing=legacy_in_listing,
        signs={
            r"unknown device.*deviceId.*(19|59|3e|9b|31|5a|8a|4e|16)[0-9a-f]{2}\b": 80,
            r"(VGA|Display).*(HD Graphics [56]\d\d|(Gemini|Coffee|Comet|Kaby|Sky|Jasper|Whiskey) ?Lake)": 40,
            r"libigc\.so\.1\b.*(cannot open|not found)": 45,
            r"legacy1": 30,
        },
        hints={r"Number of platforms 0|No device of requested type|ERROR_UNINITIALIZED": 20},
    ),
    Check(
        id="gpu-hang",
        layer=Layer.ADVICE,
        title="The GPU hung and was reset",
        symptom="DEVICE_LOST or an endless wait; 'Engine reset', 'GPU HANG' or 'Timedout job' in dmesg.",
        cause="A faulty or very long kernel. On xe it may keep running for as long as its process lives.",
        fix="End the process, then find the kernel at fault. Attach dmesg and the device coredump to the report.",
        links=github("intel/compute-runtime#962", "ggml-org/llama.cpp#25692"),
        project=COMPUTE_RUNTIME,
        on_machine=hang_log,
        signs={
            r"Engine reset|(?-i:GPU HANG)|Timedout job|Fence expiration time out": 90,
            r"Resetting \w+ for (preemption|stopped)": 90,
            r"device coredump has been created|context reset due to|device .*wedged|Engine memory CAT error": 85,
            r"(RESULT|PI)_ERROR_DEVICE_(LOST|REQUIRES_RESET)": 55,
            r"(Segmentation|page) fault from GPU": 60,
        },
    ),
)
