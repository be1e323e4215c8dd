"""The names of the driver stack's files on Linux, as the packages of Debian and Intel install them."""

SYSTEM_VENDORS = "/etc/OpenCL/vendors"
OPENCL_LOADER = "libOpenCL.so.1"
LEVEL_ZERO_LOADER = "libze_loader.so.1"
LEVEL_ZERO_DRIVER = "libze_intel_gpu.so.1"
LEGACY_LEVEL_ZERO_DRIVER = "libze_intel_gpu_legacy1.so.1"
GPU_COMPILER = ("libigc.so.2", "libigc.so.1", "libigdfcl.so.2", "libigdfcl.so.1")
OCLOC = "libocloc.so"
CUDA_DRIVER = "libcuda.so.1"
CPU_DRIVER = "libintelocl.so"
CXX_LIBRARY = "libstdc++.so.6"
# A library built by icpx links these, and some wheels' adapters and OpenCL loader rely on that. In load order.
COMPILER_LIBRARIES = ("libintlc.so.5", "libimf.so", "libsvml.so", "libirng.so")
UR_LOADER = "libur_loader.so.0"

DRIVER_STACK = (
    LEVEL_ZERO_LOADER,
    LEVEL_ZERO_DRIVER,
    LEGACY_LEVEL_ZERO_DRIVER,
    "libigdgmm.so.12",
    *GPU_COMPILER,
    OCLOC,
    OPENCL_LOADER,
)
