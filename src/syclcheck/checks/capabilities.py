"""Things worth knowing about devices that work."""

from __future__ import annotations

from collections.abc import Iterator

from ..advice.steps import Fix, SetVariable, fix
from ..knowledge import traits, variables
from ..knowledge.messages.message import Strength
from ..knowledge.traits import Trait
from ..knowledge.variables import SELECTOR
from ..model.devices import Device
from ..model.physical import ids_of
from ..model.plan import Experiment
from ..phrases import size
from .check import LLVM, Check, Guess, Verdict, always, github
from .controls import against_controls
from .listings import if_it_fails, intel_gpus_sharing_a_context
from .scope import Scope
from .wording import device_names, what_happened

FOUR_GIB = 4 * 2**30
NEARLY_ALL = 0.85  # The desktop and other programs hold some of a GPU's memory.
FAMILIES_WITHOUT_FP64 = ("Alchemist", "Flex")


def _default_device(scope: Scope) -> Device | None:
    choice = scope.runtime.choices.get("default") if scope.runtime else None
    return scope.device(choice) if choice else None


def igpu_dgpu(scope: Scope) -> Iterator[Verdict]:
    """Work can land on the integrated GPU, which reports the most memory."""
    cards = [gpu for gpu in scope.gpus if gpu.is_discrete]
    integrated = [gpu for gpu in scope.gpus if gpu.is_discrete is False]
    if not cards or not integrated:
        return
    default = _default_device(scope)
    picks = f" By default, programs get {default.label}." if default else ""
    summary = f"Both a graphics card and the processor's own graphics are visible.{picks}"
    yield Verdict("note", summary, fixes=_choosing(cards), devices=ids_of([*cards, *integrated]))


def _choosing(cards: list[Device]) -> list[Fix]:
    only_cards = _selector_for(cards)
    return [fix("To use the card alone:", SetVariable(SELECTOR, only_cards))] if only_cards else []


def _selector_for(cards: list[Device]) -> str | None:
    """On one backend, and on OpenCL only if there is no other."""
    backend = min(cards, key=lambda gpu: gpu.backend == "opencl").backend
    numbers = [gpu.selector.partition(":")[2] for gpu in cards if gpu.backend == backend and gpu.selector]
    return f"{backend}:{','.join(numbers)}" if numbers else None


def igpu_dgpu_in_listing(scope: Scope) -> Iterator[Guess]:
    gpus = intel_gpus_sharing_a_context(scope)
    cards = [gpu for gpu in gpus if gpu.is_discrete]
    if cards and len(cards) < len(gpus):
        reason = f"An integrated GPU is listed beside {device_names(cards)}."
        yield Guess(if_it_fails(scope), reason, ids_of(gpus), _choosing(cards))


def opencl_fallback(scope: Scope) -> Iterator[Verdict]:
    """With Level Zero missing or hidden, programs quietly get the same GPU through OpenCL."""
    default = _default_device(scope)
    if not default or not default.is_intel_gpu:
        return
    if default.backend != "opencl":
        yield Verdict("pass", f"By default, programs get {default.label}.", devices=[default.id])
        return
    summary = f"Programs get the GPU through OpenCL ({default.id}), and not through its main driver, Level Zero."
    fixes = [fix("If your program needs Level Zero:", SetVariable(SELECTOR, "level_zero:*"))]
    hidden = [device for device in scope.hidden if device.backend == "level_zero"]
    if not hidden:
        yield Verdict("note", summary, [], fixes, [default.id], about=[gpu.problem for gpu in scope.lost_gpus])
        return
    evidence = [f"{hidden[0].hidden_by} hides it there."]
    if scope.serves_pytorch and not any(gpu.backend == "level_zero" for gpu in scope.gpus):
        yield Verdict(
            "latent", f"{summary} PyTorch uses Level Zero alone, so it sees no GPU.", evidence, fixes, [default.id]
        )
    else:
        yield Verdict("note", summary, evidence, fixes, [default.id])


def fp64(scope: Scope) -> Iterator[Verdict]:
    """Which GPUs have no double precision, or only claim it."""
    if lacking := [gpu for gpu in scope.gpus if gpu.aspects and "fp64" not in gpu.aspects]:
        advice = fix("Use float32 there, or require it with --expect fp64.")
        yield Verdict("note", f"No double precision on {device_names(lacking)}.", [], [advice], ids_of(lacking))
    elif scope.gpus and scope.variables.get("OverrideDefaultFP64Settings") == "1":
        summary = "OverrideDefaultFP64Settings=1 makes GPUs claim fp64 that may be emulated, slow and unstable."
        yield Verdict("note", summary)
    elif scope.gpus:
        yield Verdict("pass", "Every GPU has double precision.")


def fp64_in_listing(scope: Scope) -> Iterator[Guess]:
    if lacking := list(filter(_seems_to_lack_fp64, scope.gpus)):
        yield Guess(Strength.REMARK, f"No double precision on {device_names(lacking)}.", ids_of(lacking))


def _seems_to_lack_fp64(gpu: Device) -> bool:
    if gpu.aspects:
        return "fp64" not in gpu.aspects
    return bool(gpu.family and gpu.family.name in FAMILIES_WITHOUT_FP64)


def alloc_4gb(scope: Scope) -> Iterator[Verdict]:
    """A GPU can have more memory than one allocation may take."""
    gpus = [gpu for gpu in scope.gpus if gpu.is_intel_gpu]
    if limited := [gpu for gpu in gpus if 0 < (gpu.max_allocation or 0) <= FOUR_GIB < (gpu.global_memory or 0)]:
        summary = f"One allocation on {device_names(limited)} can be {size(limited[0].max_allocation)} at most."
        yield Verdict("note", summary, fixes=[fix("Split larger buffers.")], devices=ids_of(limited))


def alloc_4gb_in_text(scope: Scope) -> Iterator[Guess]:
    """PyTorch calls it out of memory, though its own figures show that the block would fit."""
    request, capacity = (float(scope.details.get(name, 0)) for name in (traits.REQUEST, traits.CAPACITY))
    amount, _, unit = scope.details.get(traits.IN_USE, "").partition(" ")
    in_use = float(amount) if unit == "GiB" else 0
    if Trait.SYCL in scope.traits and amount and 4 <= request < (capacity - in_use) * NEARLY_ALL:
        yield Guess(Strength.LIKELY, f"One block of {request:g} GiB was refused, with {capacity - in_use:g} GiB free.")


def persistent_cache(scope: Scope) -> Iterator[Verdict]:
    """The control is the same launch with the cache off, without which this one is not tried."""
    if scope.variables.get(variables.PERSISTENT_CACHE) != "1":
        if scope.tests_sycl:
            yield Verdict("pass", "The persistent cache is off.")
        return
    unsetting = SetVariable(variables.PERSISTENT_CACHE, None)
    summary = "SYCL_CACHE_PERSISTENT is on, which crashes some programs at their first kernel."
    if not (attempt := scope.experiments.cached_bundle):
        yield Verdict("note", summary, fixes=[fix("If that happens:", unsetting)])
        return
    evidence = ["The probe kernel runs with it on, but one kernel may not be enough to show the crash."]
    yield against_controls(
        scope,
        attempt,
        controls=(),
        passed=Verdict("note", summary, evidence, [fix("If that happens:", unsetting)]),
        failed=lambda fault: Verdict(
            "broken",
            f"With SYCL_CACHE_PERSISTENT on, the test {what_happened(fault)}",
            fixes=[fix(unsetting, tried=True)],
            devices=attempt.targets,
        ),
    )


IGPU_DGPU = Check(
    id="igpu-dgpu",
    title="An integrated and a discrete GPU are visible together",
    symptom="'could not create an engine', INVALID_DEVICE or error -999 on one of the two; work lands on the iGPU.",
    cause="Programs assume that their GPUs are alike. The integrated one can come first, and reports the most memory.",
    fix=f"Set {SELECTOR}=level_zero:N to the card; `syclcheck list` shows N.",
    links=github("pytorch/pytorch#143914", "intel/llvm#10982"),
    on_machine=igpu_dgpu,
    on_text=igpu_dgpu_in_listing,
)

OPENCL_FALLBACK = Check(
    id="opencl-fallback",
    title="The program runs on OpenCL where it expects Level Zero",
    symptom="'Experimental P2P feature is not implemented for OpenCL adapter', or crashes with GPU-aware MPI.",
    cause="Level Zero, the main driver of Intel's GPUs, is missing or hidden, so SYCL took their OpenCL driver.",
    fix=f"Run `syclcheck probe --select no-level-zero` to see why Level Zero is missing. Then set "
    f"{SELECTOR}='level_zero:*'.",
    links=github("ggml-org/llama.cpp#27168"),
    on_machine=opencl_fallback,
)

FP64 = Check(
    id="fp64",
    title="The GPU has no double precision",
    symptom="'Required aspect fp64 is not supported on the device' or 'Double type is not supported'.",
    cause="Arc A-series cards and Gen12 integrated graphics cannot compute in float64.",
    fix="Use float32. Emulation is experimental, and has hung GPUs.",
    links=github("intel/torch-xpu-ops#1742"),
    on_machine=fp64,
    on_text=fp64_in_listing,
)

ALLOC_4GB = Check(
    id="alloc-4gb",
    title="One allocation cannot exceed 4 GB",
    symptom="'can NOT allocate memory block with size larger than 4GB', or INVALID_BUFFER_SIZE.",
    cause=(
        "Arc A-series cards and integrated graphics limit each allocation. A full card gives OUT_OF_DEVICE_MEMORY too."
    ),
    fix="Split the buffer, or set UR_L0_ENABLE_RELAXED_ALLOCATION_LIMITS=1 and build with "
    "-cl-intel-greater-than-4GB-buffer-required. One without the other gives wrong results.",
    links=github("intel/compute-runtime#627"),
    on_machine=alloc_4gb,
    on_text=alloc_4gb_in_text,
)

PERSISTENT_CACHE = Check(
    id="persistent-cache",
    advice=always(SetVariable(variables.PERSISTENT_CACHE, None)),
    title="SYCL_CACHE_PERSISTENT=1 crashes the first build",
    symptom="SIGSEGV in getSortedImages at the first kernel, even with an empty cache.",
    cause="It is a bug in the SYCL runtime's cache of compiled code, which some programs meet.",
    fix="Unset SYCL_CACHE_PERSISTENT.",
    links=github("intel/llvm#22853"),
    project=LLVM,
    experiments=(Experiment.CACHE,),
    on_machine=persistent_cache,
)

FREE_MEMORY_QUERY = Check(
    id="free-memory-query",
    fix_on_windows="Set ZES_ENABLE_SYSMAN=1, or update the graphics driver.",
    advice=always(SetVariable("ZES_ENABLE_SYSMAN", "1"), "If that does not help, update the GPU's driver."),
    title="The free-memory query is not supported",
    symptom="'does not have the ext_intel_free_memory aspect'. In llama.cpp it is a warning, and seldom the fault.",
    cause="The driver's monitoring part (Sysman) is off, or the GPU is integrated and reports no memory.",
    fix="Set ZES_ENABLE_SYSMAN=1, or update the driver to 26.18 or later.",
    links=github("intel/torch-xpu-ops#1384"),
    confirm="ZES_ENABLE_SYSMAN=1 syclcheck probe --expect ext_intel_free_memory",
)

DEVICE_LIMITS = Check(
    id="device-limits",
    title="The kernel exceeds the device's work-group or sub-group limits",
    symptom="INVALID_WORK_GROUP_SIZE, or 'Sub-group size 8 is not supported on the device'.",
    cause=("Limits differ: Gen12 graphics allow 512 work-items against Arc's 1024, and a B580 has no sub-groups of 8."),
    fix="Choose another device, or change the kernel's sizes.",
    links=github("ggml-org/llama.cpp#5467"),
    confirm="syclcheck list -v",
)
