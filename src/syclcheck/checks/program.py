"""Checks of a user's own program."""

from __future__ import annotations

from collections.abc import Iterator

from ..model.facts import Device, Program, ProgramRun
from ..model.findings import Status
from .base import Check, Layer, Verdict, github
from .scope import Scope
from .wording import listed

ONEDPL_FIX = "Compile with -DONEDPL_USE_PREDEFINED_POLICIES=0, or use oneDPL 2022.7.0 or later."
QUEUE_FIX = "Make the queue in main, or as a static inside a function, so that it is built on first use."
OUTPUT_LINES_SHOWN = 3


def _serves(program: Program, target: str, device: Device) -> bool:
    if target == "spir64":
        return device.takes_spirv
    if target == "spir64_gen":
        families = {version.rpartition(".")[0] for version in program.ip_versions}
        return device.is_intel_gpu and (
            not (families and device.ip_version) or device.ip_version.rpartition(".")[0] in families
        )
    if target == "spir64_x86_64":
        return device.type == "cpu" and device.backend == "opencl"
    kinds = {"nvptx64": "cuda", "amdgcn": "hip", "native_cpu": "native_cpu", "spir64_fpga": "accelerator"}
    return kinds.get(target) in (device.backend, device.type)


def no_device_image(scope: Scope) -> Iterator[Verdict]:
    program = scope.snapshot.program
    if not program or not program.needs:
        return
    if not program.targets:
        summary = "The file holds no device code of its own. If it has kernels, its last link lacked -fsycl."
        yield Verdict("info", summary)
        return
    targets = listed(
        t + (f" ({', '.join(program.ip_versions)})" if t == "spir64_gen" and program.ip_versions else "")
        for t in program.targets
    )
    if not scope.devices:
        yield Verdict("skip", f"It holds code for {targets}, but its runtime lists no device to compare with.")
        return
    unserved = [d for d in scope.devices if not any(_serves(program, target, d) for target in program.targets)]
    if not unserved:
        yield Verdict("pass", f"Its code for {targets} covers {listed(device.id for device in scope.devices)}.")
        return
    served_gpu = any(gpu not in unserved for gpu in scope.gpus)
    status: Status = (
        "fail" if len(unserved) == len(scope.devices) else "info" if served_gpu or not scope.gpus else "warn"
    )
    summary = f"It holds code for {targets}, and none for {listed(device.label for device in unserved)}."
    yield Verdict(status, summary, devices=[device.id for device in unserved])


def _ending(run: ProgramRun) -> str:
    if run.status is None:
        return "was still running at the time limit"
    return f"was killed by {run.signal}" if run.signal else f"exited with status {run.status}"


def global_queue(scope: Scope) -> Iterator[Verdict]:
    program = scope.snapshot.program
    if not program or not program.runs:
        yield Verdict("skip", "It takes a run to tell: add --run.")
        return
    run, *control = program.runs
    evidence = [f"With no device visible it {_ending(run)}.", *run.output.splitlines()[-OUTPUT_LINES_SHOWN:]]
    if not run.loaded_sycl:
        yield Verdict("skip", "The command never loaded libsycl.", evidence)
    elif run.reached_main is None:
        yield Verdict("error", "The loader's log does not show whether main was reached.", evidence)
    elif run.reached_main and run.drivers_loaded:
        summary = (
            f"syclcheck could not hide every device: the command loaded {listed(run.drivers_loaded)}. "
            "It may set OCL_ICD_FILENAMES, OCL_ICD_VENDORS or ZE_ENABLE_ALT_DRIVERS itself, as setvars.sh does."
        )
        yield Verdict("error", summary, fix="Set up the environment first, and give syclcheck the program itself.")
    elif run.reached_main and run.signal:
        fix = "Catch sycl::exception where the queue is made, to exit with a message."
        yield Verdict("info", "With no device it reaches main, and dies later: not at start-up.", evidence, fix)
    elif run.reached_main:
        yield Verdict("pass", f"With no device visible it reaches main and {_ending(run)}.", evidence[1:])
    elif "No device of requested type" not in run.output and not (control and control[0].reached_main):
        yield Verdict("error", "It stops before main with or without devices, so the cause is another.", evidence)
    else:
        evidence += [f"With devices visible it {'reaches main' if c.reached_main else 'stops too'}." for c in control]
        cause = (
            "oneDPL's predefined policy dpcpp_default builds"
            if program.has_onedpl_policy
            else "static initialisation builds"
        )
        summary = f"With no device it {'hangs' if run.status is None else 'aborts'} before main: {cause} a queue."
        unknown = f" The file is stripped, so the queue may be oneDPL's. {ONEDPL_FIX}" if program.stripped else ""
        yield Verdict("fail", summary, evidence, ONEDPL_FIX if program.has_onedpl_policy else QUEUE_FIX + unknown)


CHECKS = (
    Check(
        id="no-device-image",
        layer=Layer.LIBSYCL,
        title="The program holds no code for this device",
        symptom="'No kernel named ... was found', INVALID_BINARY or hipErrorNoBinaryForGpu.",
        cause="-fsycl-targets or the architecture is wrong for this device, or the last link was done without -fsycl.",
        fix="Add spir64 or the device's architecture to -fsycl-targets, and link with icpx -fsycl.",
        links=github("intel/llvm#21627"),
        on_program=no_device_image,
        signs={
            r"No kernel named|No (device|kernel) image (is )?(compatible|available|found)": 92,
            r"NoBinaryForGpu|NO_BINARY_FOR_GPU": 92,
            r"kernel .*not compatible with .*device|no kernel (found|with the specified)": 70,
            r"_INVALID_(NATIVE_)?BINARY|INVALID_KERNEL_NAME": 70,
        },
        confirm="syclcheck app PROGRAM",
    ),
    Check(
        id="global-queue",
        layer=Layer.LIBSYCL,
        title="A global queue aborts the program before main when there is no device",
        symptom="'No device of requested type available' even for --help; dpcpp_default in the backtrace.",
        cause=(
            "A queue is built during static initialisation. "
            "oneDPL before 2022.7 does so in every file that includes it."
        ),
        fix=f"{QUEUE_FIX} For oneDPL: {ONEDPL_FIX}",
        links=github("uxlfoundation/oneDPL#1060"),
        affects="Runs on machines with no device, such as --help and CMake's test discovery on a build server.",
        on_program=global_queue,
        signs={r"dpcpp_default|ONEDPL_USE_PREDEFINED_POLICIES": 90, r"No device of requested type|select_device": 25},
        hints={
            r"__cxx_global_var_init|_GLOBAL__sub_I|__static_initialization|__libc_csu_init|before main": 55,
            r"--help|gtest_list_tests|discover_tests|GoogleTestAddTests|oneapi/dpl|onedpl": 35,
        },
        confirm="syclcheck app --run -- PROGRAM --help",
    ),
)
