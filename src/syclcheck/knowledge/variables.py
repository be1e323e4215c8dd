"""The environment variables that syclcheck records. Besides PATH on Windows, no other's value enters a report.

From intel/llvm's EnvironmentVariables.md, and the docs of Unified Runtime, Level Zero and the OpenCL loaders.
"""

SELECTOR = "ONEAPI_DEVICE_SELECTOR"
DEVICE_FILTER = "SYCL_DEVICE_FILTER"
ALLOWLIST = "SYCL_DEVICE_ALLOWLIST"
AFFINITY_MASK = "ZE_AFFINITY_MASK"
USE_V2 = "SYCL_UR_USE_LEVEL_ZERO_V2"
HIERARCHY = "ZE_FLAT_DEVICE_HIERARCHY"
PERSISTENT_CACHE = "SYCL_CACHE_PERSISTENT"
DRIVER_CACHE = "NEO_CACHE_PERSISTENT"  # Intel's GPU driver keeps what it compiles, unless this is 0.
LIBRARY_PATH = "LD_LIBRARY_PATH"
FORCED_ADAPTERS = "UR_ADAPTERS_FORCE_LOAD"

# These pick from the devices that the other filters leave, and so do not change their numbers.
SELECTORS = (SELECTOR, DEVICE_FILTER)
SYCL_FILTERS = (*SELECTORS, ALLOWLIST)
# Outermost first: each numbers the devices that the next has left.
FILTERS = (*SYCL_FILTERS, AFFINITY_MASK)

# Each holds a path, or several joined by colons.
PATHS = tuple(
    """
    SYCL_CACHE_DIR UR_ADAPTERS_FORCE_LOAD UR_ADAPTERS_SEARCH_PATH ZE_ENABLE_ALT_DRIVERS OCL_ICD_VENDORS
    OCL_ICD_FILENAMES OPENCL_VENDOR_PATH LD_LIBRARY_PATH LD_PRELOAD VIRTUAL_ENV CONDA_PREFIX ONEAPI_ROOT CMPLR_ROOT
    """.split()  # noqa: SIM905
)
RECORDED = (
    *FILTERS,
    USE_V2,
    *"""
    SYCL_BE SYCL_CACHE_PERSISTENT SYCL_PI_TRACE SYCL_UR_TRACE SYCL_PROGRAM_COMPILE_OPTIONS
    SYCL_PI_LEVEL_ZERO_USE_IMMEDIATE_COMMANDLISTS UR_L0_USE_IMMEDIATE_COMMANDLISTS UR_LOADER_USE_LEVEL_ZERO_V2
    UR_L0_ENABLE_RELAXED_ALLOCATION_LIMITS
    ZE_FLAT_DEVICE_HIERARCHY ZE_ENABLE_PCI_ID_DEVICE_ORDER ZEL_DRIVERS_ORDER ZES_ENABLE_SYSMAN
    ZEX_NUMBER_OF_CCS NEOReadDebugKeys NEO_CACHE_PERSISTENT OverrideDefaultFP64Settings IGC_EnableDPEmulation
    OverrideGpuAddressSpace SetCommandStreamReceiver POCL_DEVICES
    CUDA_VISIBLE_DEVICES HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES GPU_DEVICE_ORDINAL
    """.split(),  # noqa: SIM905
    *PATHS,
)
# Drivers have hundreds of debugging variables and add more with each release, so they are known by their names' words.
DRIVER_PREFIXES = tuple(
    """
    SYCL ONEAPI UR UMF XPTI PTI ZE ZEL ZES ZET NEO IGC INTEL L0 TBB TCM CL CLI OCL VOLCANO POCL MESA RUSTICL CLOVER
    CUDA AMD HIP HSA GPU HWLOC LLVM LD MALLOC GMON ASAN LSAN MSAN TSAN UBSAN
    """.split()  # noqa: SIM905
)


def is_a_drivers(name: str) -> bool:
    """Whether a variable's name looks like one that a runtime, a driver or the loader reads."""
    is_debug_key = "_" not in name and not name.isupper()  # Of Intel's GPU driver, such as ForceLoggingDirectory.
    return is_debug_key or name.upper().partition("_")[0] in DRIVER_PREFIXES
