"""The drivers that run inside a program, and the loaders that find them.

From the sources of intel/compute-runtime, oneapi-src/level-zero and intel/xpumanager, the strings in Intel's graphics
compiler, and CUDA's driver_types.h. The messages of ROCm and of Windows are as public reports show them.
"""

from __future__ import annotations

from ..traits import Trait
from .message import Maker, faint, likely, message, possible, remark

_ABORT = Trait.DRIVER_ABORT

COMPUTE_RUNTIME = Maker(
    (
        # The file that it names, on the next line, tells which part gave up.
        message(
            r"Abort was called at \d+ line",
            _ABORT,
            possible("wsl").given(Trait.WSL),
            possible("discovery-crash").given(Trait.LISTING_TOOL).unless(Trait.AT_WORK),
            possible("windows-driver").given(Trait.WINDOWS),
            faint("driver-parts-mismatch"),
        ),
        message(
            r"gmm_helper/|built_ins/|gmm_(interface|client_context)|compiler_interface\.(cpp|inl)",
            likely("driver-parts-mismatch").given(_ABORT),
        ),
        # Linux's build has the code for Windows' kernel driver only in order to run under WSL.
        message(
            r"os_interface/(os_interface\.h|windows/)",
            likely("wsl").given(_ABORT, Trait.WSL),
            possible("wsl").given(_ABORT),
        ),
        message(
            r"drm_neo\.cpp|drm_buffer_object\.cpp|(drm_command_stream|direct_submission|command_stream_receiver)\w*\.",
            possible("gpu-page-fault").given(_ABORT).unless(Trait.LISTING_TOOL),
            possible("gpu-hang").given(_ABORT).unless(Trait.LISTING_TOOL),
        ),
        message(r"Installed Compiler Library \S+ is incompatible", likely("driver-parts-mismatch")),
        message(r"Segmentation fault from GPU|Unexpected page fault from GPU", likely("gpu-page-fault")),
        message(r"GPU hang detected", likely("gpu-hang")),
        # On i915 the driver goes on after it, only more slowly.
        message(
            r"(Small BAR|Resizable BAR not) detected for device",
            likely("small-bar").given(Trait.NO_DEVICE),
            possible("small-bar").unless(Trait.GPU_LISTED, Trait.AT_WORK),
            remark("small-bar"),
        ),
        message(r"Unknown device: deviceId: (19|59|3e|9b|31|5a|8a|4e|16)[0-9a-f]{2}\b", likely("legacy-gpu")),
        message(r"FATAL: Unknown device: deviceId", possible("no-level-zero")),
        message(r"FATAL: Cannot query (device|EU|subslice)", possible("kernel-too-old"), possible("i915-vs-xe")),
        message(r"OverrideGpuAddressSpace", possible("kernel-6-8")),
        message(r"IGC_EnableDPEmulation|OverrideDefaultFP64Settings", faint("fp64").given(Trait.ERROR)),
        message(r"Cannot get HW Info for device|Could not determine device target", likely("ocloc-too-old")),
    ),
    shows=(Trait.SYCL, Trait.INTEL),
)

GRAPHICS_COMPILER = Maker(
    (
        message(r"Double type is not supported|requires (cl_khr_fp64|.?double.? type support)", likely("fp64")),
        message(r"access qualifier .read_write. can ?not be used", likely("ocloc-mixed-gpus")),
        message(
            r"IGC: Internal Compiler Error|Unresolved Symbol <|Invalid SPIR-V module|uses unknown extension .SPV"
            r"|Unexpected pattern!|total scratch space exceeds HW|Invalid SPIR-V magic",
            likely("jit-failure"),
        ),
        message(r"backend compiler failed build|Failed to build device program", possible("jit-failure")),
        # The SPIR-V reader says this in other makers' drivers too.
        message(
            r"InvalidBuiltinSetName",
            likely("foreign-opencl").given(Trait.AMD).unless(Trait.INTEL),
            possible("jit-failure"),
            possible("foreign-opencl"),
        ),
    ),
    shows=(Trait.SYCL,),
)

LEVEL_ZERO_LOADER = Maker(
    (
        message(r"\b0 Drivers Discovered", Trait.NO_DEVICE, likely("no-level-zero"), likely("windows-driver")),
        message(
            r"\bzeInit(Drivers)?\b ... fail|error|7800000?1|2013265921|UNINITIALIZED",
            Trait.NO_DEVICE,
        ),
        message(r"Level ?Zero ?Initialization ?(Error|Exception)|No device discovered", Trait.NO_DEVICE),
        message(
            r" in ze(Init|InitDrivers|DriverGet) \(|(loader|ze_lib)::context_t::(init|check_drivers)",
            likely("discovery-crash").given(Trait.CRASH).unless(Trait.AT_WORK),
        ),
    ),
    shows=(Trait.SYCL,),
)

OPENCL_LOADER = Maker(
    (
        message(r"Number of platforms 0\b", possible("unregistered-icd").given(Trait.NVIDIA).unless(Trait.INTEL)),
        # AdaptiveCpp says so on every machine that does without OpenCL.
        message(
            r"PLATFORM_NOT_FOUND",
            possible("conda-icd").given(Trait.CONDA).unless(Trait.ADAPTIVECPP),
            possible("unregistered-icd").unless(Trait.ADAPTIVECPP),
            faint("render-permission").unless(Trait.ADAPTIVECPP),
        ),
        message(r"CL_(INVALID_BUFFER_SIZE)", possible("alloc-4gb").given(Trait.SYCL), faint("alloc-4gb")),
        message(r"CL_(BUILD|COMPILE|LINK)_PROGRAM_FAILURE", possible("jit-failure").given(Trait.SYCL)),
        message(r"CL_(OUT_OF_RESOURCES|MEM_OBJECT_ALLOCATION_FAILURE)", possible("out-of-memory").given(Trait.SYCL)),
        # Intel's driver gives this for many faults, and in a build when its compiler did not load.
        message(r"CL_OUT_OF_HOST_MEMORY", faint("out-of-memory").given(Trait.SYCL)),
        message(r"clBuildProgram ... CL_OUT_OF_HOST_MEMORY", possible("driver-parts-mismatch").given(Trait.INTEL)),
        message(
            r"#\d+ ... clIcdGetPlatformIDsKHR|khrIcdVendorAdd|_initClIcd|clGetPlatformIDs",
            possible("icd-crash").given(Trait.CRASH),
        ),
        message(r"(segmentation fault|SIGSEGV) ... clinfo", possible("icd-crash")),
        message(r"clinfo( -+\w+)? Segmentation fault|clinfo\S* terminated by signal SIGSEGV", possible("icd-crash")),
        # Two drivers that each bring LLVM.
        message(
            r"CommandLine Error: Option ... registered more than once",
            possible("icd-crash").given(Trait.LISTING_TOOL),
            possible("duplicate-icd").given(Trait.SYCL),
        ),
        message(r"mesa: CommandLine Error: Option", possible("icd-crash")),
        message(r"(multiple|duplicated?) OpenCL (platforms|ICDs?|drivers)", possible("duplicate-icd")),
        message(r"Running at a high integrity level", possible("elevated-process")),
        message(r"cannot access .?/etc/OpenCL/vendors", possible("unregistered-icd")),
        message(r"OCL_ICD_VENDORS=\S*(conda|envs|forge|venv)", faint("conda-icd").given(Trait.ERROR)),
        message(r"OpenCLOn12|D3DMappingLayers|Compatibility Pack", possible("windows-compat-pack").given(Trait.ERROR)),
    )
)

CUDA_AND_HIP = Maker(
    (
        message(
            r"UNSUPPORTED_PTX_VERSION|UnsupportedPtxVersion|PTX was compiled with an unsupported toolchain"
            r"|driver version is insufficient|InsufficientDriver|\bCUDA:(35|222)\b|\bCU:222\b|Unsupported \.version \d",
            likely("cuda-driver-too-old"),
        ),
        message(r"SYSTEM_DRIVER_MISMATCH|CUDA_ERROR_(NO_DEVICE|NOT_INITIALIZED)", possible("cuda-hip-adapter")),
        message(
            r"NoBinaryForGpu|NO_BINARY_FOR_GPU|no kernel image is available|\b(CUDA|CU|HIP):209\b",
            likely("no-device-image"),
        ),
        message(r"ILLEGAL_ADDRESS|illegal memory access|\b(CUDA|CU|HIP):700\b", likely("gpu-page-fault")),
        message(r"CUDA_ERROR_OUT_OF_MEMORY|hipErrorOutOfMemory|\b(CUDA|HIP):2\b", possible("out-of-memory")),
        message(r"LAUNCH_OUT_OF_RESOURCES|LaunchOutOfResources", possible("device-limits")),
    ),
    needs=(Trait.SYCL,),
)

# A SYCL program on an AMD GPU dies with this line and no other.
ROCM = Maker(
    (message(r"Memory access fault by GPU", likely("gpu-page-fault").given(Trait.SYCL), possible("gpu-page-fault")),)
)

WINDOWS = Maker(
    (
        message(
            r"WinError (1114|998)|Visual C\+\+ Redistributable is not installed",
            possible("old-visual-cpp").unless(Trait.CUDA, Trait.ROCM),
        ),
        message(r"Microsoft Basic Display Adapter", possible("windows-driver")),
        message(r"Windows has stopped this device|This device is disabled", possible("windows-driver")),
        message(
            r"Faulting module name: msvcp140\.dll",
            likely("old-visual-cpp").given(Trait.SYCL),
            possible("old-visual-cpp"),
        ),
        message(
            r"Faulting module name: (ze_intel_gpu|igc|igdrcl|igdgmm|ze_loader)", Trait.SYCL, possible("windows-driver")
        ),
    )
)
