"""Whether a program holds code for this machine's devices."""

from __future__ import annotations

from collections.abc import Iterator

from ...knowledge.systems import LINUX
from ...model.devices import Device
from ...model.program import Program
from ...phrases import listed
from ..check import Check, Claim, Verdict, github
from ..scope import Scope

# The backend or type of device that each of the other -fsycl-targets is for.
OTHER_TARGETS = {"nvptx64": "cuda", "amdgcn": "hip", "native_cpu": "native_cpu", "spir64_fpga": "accelerator"}


def no_device_image(scope: Scope) -> Iterator[Verdict]:
    """Compares the targets that the program was compiled for with the devices that its runtime lists."""
    program = scope.snapshot.program
    if not program or not program.needs:
        return
    if not program.targets:
        yield Verdict(
            "note", "The file holds no device code of its own. If it has kernels, its last link lacked -fsycl."
        )
        return
    targets = listed(_described(program, target) for target in program.targets)
    unserved = [d for d in scope.devices if not any(_serves(program, target, d) for target in program.targets)]
    if not scope.devices:
        yield Verdict("skip", f"It holds code for {targets}, but its runtime lists no device to compare with.")
    elif not unserved:
        yield Verdict("pass", f"Its code for {targets} covers {listed(device.id for device in scope.devices)}.")
    else:
        summary = f"The program is compiled for {targets}, and not for {listed(device.label for device in unserved)}."
        yield Verdict(_claim(scope, unserved), summary, devices=[device.id for device in unserved])


def _described(program: Program, target: str) -> str:
    return f"{target} ({', '.join(program.ip_versions)})" if target == "spir64_gen" and program.ip_versions else target


def _serves(program: Program, target: str, device: Device) -> bool:
    if target == "spir64":
        return device.takes_spirv
    if target == "spir64_gen":
        return device.is_intel_gpu and _may_fit(program, device)
    if target == "spir64_x86_64":
        return device.type == "cpu" and device.backend == "opencl"
    return OTHER_TARGETS.get(target) in (device.backend, device.type)


def _may_fit(program: Program, gpu: Device) -> bool:
    """Revisions of one design share their code. Compressed images do not say which design they are for."""
    if not program.ip_versions or not gpu.ip_version:
        return True
    return gpu.ip_version.rpartition(".")[0] in {version.rpartition(".")[0] for version in program.ip_versions}


def _claim(scope: Scope, unserved: list[Device]) -> Claim:
    """A program chooses its own device, and may well choose one that it has code for."""
    if len(unserved) == len(scope.devices):
        return "broken"
    return "latent" if scope.gpus and all(gpu in unserved for gpu in scope.gpus) else "note"


NO_DEVICE_IMAGE = Check(
    id="no-device-image",
    title="The program holds no code for this device",
    symptom="'No kernel named ... was found', INVALID_BINARY or hipErrorNoBinaryForGpu.",
    cause="-fsycl-targets or the architecture is wrong for this device, or the last link was done without -fsycl.",
    fix="Add spir64 or the device's architecture to -fsycl-targets, and link with icpx -fsycl.",
    links=github("intel/llvm#21627"),
    examined_only_on=LINUX,
    on_program=no_device_image,
    confirm="syclcheck app PROGRAM",
)
