"""Unified Runtime, the layer between libsycl and the drivers: its loader, its adapters and their errors.

From source/loader and source/adapters of oneapi-src/unified-runtime. Before 2025 the same errors had PI's names.
An error that stands as a bare number is given its name before these patterns see it.
"""

from __future__ import annotations

from ..traits import Trait
from .message import Maker, faint, likely, message, possible, remark

_ERROR = r"(PI|UR_RESULT|ZE_RESULT)_ERROR_"
_OF_A_PAIR = possible("igpu-dgpu").given(Trait.CARD, Trait.IGPU)

_RESULTS = (
    message(
        rf"{_ERROR}DEVICE_(LOST|REQUIRES_RESET)", possible("gpu-hang"), faint("out-of-memory"), faint("gpu-page-fault")
    ),
    # PI had no name for a lost device, and gave one of these.
    message(
        r"Native API returns: -[12]\b",
        possible("gpu-hang").unless(Trait.NO_DEVICE),
        faint("out-of-memory"),
    ),
    message(r"opencl backend failed ... DEVICE_NOT_AVAILABLE", faint("space-in-path")),
    message(rf"{_ERROR}OUT_OF_DEVICE_MEMORY", possible("out-of-memory"), faint("alloc-4gb")),
    message(
        rf"{_ERROR}(OUT_OF_(HOST_MEMORY|RESOURCES)|MEM_OBJECT_ALLOCATION_FAILURE|COMMAND_EXECUTION_FAILURE)",
        possible("out-of-memory"),
        faint("gpu-hang"),
    ),
    message(
        rf"{_ERROR}OUT_OF_DEVICE_MEMORY|{_ERROR}UNKNOWN\b",
        possible("multi-gpu-context-regression").given(Trait.SEVERAL_GPUS).unless(Trait.IGPU),
    ),
    message(rf"{_ERROR}(INVALID_(BUFFER|USM)_SIZE|UNSUPPORTED_SIZE)", possible("alloc-4gb"), faint("out-of-memory")),
    message(
        rf"{_ERROR}(BUILD_PROGRAM|(PROGRAM|MODULE)_(BUILD|LINK)|(LINK|COMPILE)_PROGRAM)_FAILURE"
        rf"|{_ERROR}INVALID_MODULE_UNLINKED",
        possible("jit-failure"),
    ),
    message(
        rf"{_ERROR}INVALID_((NATIVE_)?BINARY|KERNEL_NAME)",
        possible("no-device-image").unless(Trait.TRITON),
        possible("jit-failure").given(Trait.TRITON),
        faint("jit-failure"),
    ),
    message(rf"{_ERROR}INVALID_(WORK_(GROUP|ITEM)_SIZE|GROUP_SIZE_DIMENSION)", likely("device-limits")),
    message(rf"{_ERROR}INVALID_QUEUE\b", possible("device0-only-build")),
    message(rf"{_ERROR}INVALID_DEVICE\b", _OF_A_PAIR, faint("igpu-dgpu")),
    message(rf"{_ERROR}UNKNOWN\b|Unknown PI error", _OF_A_PAIR, faint("out-of-memory"), faint("gpu-hang")),
    message(rf"{_ERROR}(UNKNOWN|UNSUPPORTED_FEATURE)\b", faint("level-zero-v2").given(Trait.V2_ADAPTER)),
    message(
        rf"{_ERROR}UNINITIALIZED|UR adapter initialization failed",
        Trait.NO_DEVICE,
        likely("no-level-zero").given(Trait.ON_OPENCL).unless(Trait.ON_LEVEL_ZERO),
    ),
    message(rf"{_ERROR}UNSUPPORTED_VERSION", possible("level-zero-too-old"), possible("windows-driver")),
    message(rf"{_ERROR}INSUFFICIENT_PERMISSIONS", possible("render-permission")),
    message(
        rf"{_ERROR}(DEPENDENCY_UNAVAILABLE|COMPILER_NOT_AVAILABLE)",
        possible("driver-parts-mismatch"),
        possible("windows-driver"),
    ),
    message(rf"{_ERROR}SURVIVABILITY_MODE_DETECTED", likely("gpu-firmware")),
)

_ADAPTERS = (
    message(r"Level Zero Uninitialized|No Valid L0 Drivers found|zeInit(Drivers)? failed with", Trait.NO_DEVICE),
    message(r"Level Zero Loader version older than|adapter due to the loader version", likely("level-zero-too-old")),
    message(r"Level Zero Loader version is older than", remark("level-zero-too-old")),
    message(r"Skipping Level Zero driver due to the driver version", likely("no-level-zero"), likely("windows-driver")),
    message(r"could not parse ONEAPI_DEVICE_SELECTOR|missing backend, format of filter", likely("device-selector")),
    message(r"load adapter ... lib(OpenCL|svml|imf|intlc|irng)\.so[\d.]*: cannot open", likely("adapter-dependency")),
    # A trace names every plugin that the runtime knows, and most machines have only some.
    message(
        r"Failed to load plugin: (lib)?pi_(opencl|level_zero)",
        possible("adapter-dependency").unless(Trait.GPU_LISTED),
        possible("no-level-zero").unless(Trait.GPU_LISTED),
    ),
    message(
        r"Failed to load plugin: (lib)?pi_(cuda|hip)",
        possible("cuda-hip-adapter").unless(Trait.INTEL, Trait.GPU_LISTED),
    ),
    message(
        r"OpenCL API failed|opencl backend failed",
        possible("foreign-opencl").given(Trait.NVIDIA).unless(Trait.INTEL),
        possible("foreign-opencl").given(Trait.AMD).unless(Trait.INTEL),
    ),
    message(r"p2p is not accessible", likely("multi-gpu-buffer")),
    message(
        r"level_zero/v2/|\bv2::ur_|ur_queue_immediate_in_order|USE_LEVEL_ZERO_V2.{0,3}0",
        possible("level-zero-v2").given(Trait.ERROR),
        remark("level-zero-v2"),
    ),
    message(r"#\d+ ... level_zero_v2", possible("level-zero-v2")),
    message(
        r"(cuda|hip) backend failed|<(CUDA|HIP)>.?\[ERROR\]|(PI|UR) (CUDA|HIP) ERROR|pi_die: (cuda|hip)",
        possible("cuda-hip-adapter"),
    ),
    message(r"lib(pi|ur_adapter)_(cuda|hip)\.so[\d.]*: (undefined symbol|version)", likely("cuda-hip-adapter")),
)

UNIFIED_RUNTIME = Maker((*_RESULTS, *_ADAPTERS), shows=(Trait.SYCL,))
