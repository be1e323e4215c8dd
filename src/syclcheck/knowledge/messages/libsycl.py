"""libsycl and its headers. From the strings in Intel's releases 2024.2, 2025.3 and 2026.2, and their backtraces."""

from __future__ import annotations

from ..traits import Trait
from .message import Maker, faint, likely, message, possible, remark

_DEVICES = (
    message(
        r"No device of (requested|forced) type|Could not find a device that matches the specified filter"
        r"|what\(\): No device\b|No platforms found|No devices in passed context",
        Trait.NO_DEVICE,
        likely("global-queue").given(Trait.AT_START),
    ),
    message(r"dpcpp_default", likely("global-queue").given(Trait.AT_START), possible("global-queue")),
    message(
        r"Too many colons|Incomplete selector|ONEAPI_DEVICE_SELECTOR.{0,3} parsing error|Error parsing selector"
        r"|error parsing (sub-)*device|Invalid value for ONEAPI_DEVICE_SELECTOR|Backend is required but missing"
        r"|negative.{0,14} filters must appear|Only two levels of sub-devices|sub-devices? can(.t| only) be requested"
        r"|Unrecognized key in SYCL_DEVICE_ALLOWLIST|ALLOWLIST has incorrect format"
        r"|not (valid|allowed) in SYCL_DEVICE_ALLOWLIST"
        r"|Possible (backend values|device types) are \{|Invalid filter string",
        likely("device-selector"),
    ),
    message(r"device is not partitionable", possible("device-selector"), possible("flat-hierarchy")),
    message(r"SYCL_DEVICE_FILTER is deprecated", possible("device-filter")),
    message(r"conjunction with SYCL_DEVICE_FILTER|Invalid device filter: ", likely("device-filter")),
    message(r"Can.t add devices across platforms|peer access between different platforms", likely("igpu-dgpu")),
    message(
        r"context::context\(|3_V17contextC[12]|ext_oneapi_get_default_context|khr_get_default_context\(",
        possible("multi-gpu-context-regression").given(Trait.ERROR),
    ),
    message(
        r"get_platforms(\(|E)|device::get_devices|3_V16device11get_devices|ur::initializeUr|pi::initialize",
        possible("discovery-crash").given(Trait.ERROR).unless(Trait.NO_DEVICE),
    ),
    message(
        r"removeDuplicateDevices",
        likely("link-duplicate-devices").given(Trait.ERROR),
        possible("link-duplicate-devices"),
    ),
)

_KERNELS = (
    message(
        r"No kernel named|has no image for the selected device|No kernel found with the specified name"
        r"|Kernel is incompatible with all devices|Invalid binary image or device",
        likely("no-device-image"),
    ),
    # It only heads the compiler's log, which may say more.
    message(r"The program was built for \d+ devices|Build program log for", possible("jit-failure")),
    message(
        r"Build program log for .(AMD|NVIDIA|gfx|pthread|cpu-|Mesa|llvmpipe|Microsoft)",
        possible("foreign-opencl").unless(Trait.CUDA, Trait.ROCM, Trait.NVIDIA),
    ),
    message(r"OpenCL platform found but is not compatible|SPIR-V online compilation is not", likely("foreign-opencl")),
    message(r"kernel_bundle not built for device", possible("device0-only-build")),
    message(
        r"getSortedImages|PersistentDeviceCodeCache|getItemFromDisc",
        likely("persistent-cache").given(Trait.CRASH),
        possible("persistent-cache"),
    ),
    message(r"SYCL_CACHE_PERSISTENT.{0,4}1", possible("persistent-cache").given(Trait.CRASH)),
    message(
        r"kernel_bundle creation from source not supported|(Unable to|Cannot) load ocloc|incompatible version of ocloc",
        likely("ocloc-too-old"),
    ),
    message(r"ocloc tool could not be found and is required|gen compiler command failed", possible("ocloc-too-old")),
    message(r"ocloc reported (compilation )?errors", possible("ocloc-mixed-gpus"), possible("jit-failure")),
    message(r"Enqueue process failed ... UNSUPPORTED_FEATURE", possible("multi-gpu-buffer")),
    message(r"not (implemented|supported) (for|by|on|in) (the )?OpenCL (adapter|backend)", likely("opencl-fallback")),
    message(r"Backends? mismatch", possible("opencl-fallback")),
)

_LIMITS = (
    message(r"aspect(::| ).?fp64 ... not supported|unsupported", likely("fp64")),
    message(r"does not have the ext_intel_free_memory aspect", likely("free-memory-query")),
    message(
        r"Sub-group size \d+ is not supported|work-items in (a|each dimension of a) work-group (cannot )?exceed"
        r"|Non-uniform work-groups are not|Exceeded the number of registers|Number of work-groups exceed limit"
        r"|total number of work-items in the work-group|Required work-group size (\S+ )?is not supported",
        likely("device-limits"),
    ),
    message(r"Allocation error : not enough memory|Failed to allocate physical memory", possible("out-of-memory")),
    message(
        r"(Device does not support|No device in this context supports) (shared )?USM",
        possible("foreign-opencl"),
        faint("device-limits"),
    ),
    message(
        r"\bSYCL_DEVICE_FILTER=|\bSYCL_BE=", possible("device-filter").given(Trait.NO_DEVICE), remark("device-filter")
    ),
    message(r"ZE_FLAT_DEVICE_HIERARCHY ?=", remark("flat-hierarchy")),
    message(r"ZE_AFFINITY_MASK", faint("affinity-mask").given(Trait.NO_DEVICE), remark("affinity-mask")),
)

LIBSYCL = Maker((*_DEVICES, *_KERNELS, *_LIMITS), shows=(Trait.SYCL,))
