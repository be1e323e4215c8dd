"""Programs and libraries that are built on SYCL.

From the sources of ggml-sycl in llama.cpp, vLLM, dpctl, AdaptiveCpp and Blender's Cycles.
"""

from __future__ import annotations

from ..traits import Trait
from .message import Maker, faint, likely, message, possible, remark

LLAMA_CPP = Maker(
    (
        message(r"can not find preferred GPU platform|found 0 SYCL devices", Trait.NO_DEVICE),
        # It makes its context of Level Zero's GPUs alone.
        message(r"DeviceList is empty", Trait.NO_DEVICE, possible("no-level-zero")),
        message(r"main_gpu_id ?< ?g_all_sycl", Trait.NO_DEVICE, possible("windows-compat-pack")),
        message(r"dev_mgr::dev_mgr|7dev_mgrC", possible("discovery-crash").unless(Trait.NO_DEVICE)),
        message(
            r"can.t (allocate|malloc) \d+ Bytes|(failed|unable) to allocate SYCL\d+ buffer"
            r"|SYCL\d+: cannot allocate \d+",
            likely("out-of-memory"),
        ),
        message(r"can.t (allocate|malloc) (4[3-9]\d{8}|[5-9]\d{9}|\d{11}) Bytes", possible("alloc-4gb")),
        message(r"in function dev2dev_memcpy", likely("peer-copy")),
        message(r".double. is not supported in .", likely("fp64")),
        message(r"ext_intel_free_memory is not supported", remark("free-memory-query")),
        message(r"SYCL GPU device \d+ does not use Level Zero backend", remark("opencl-fallback")),
    ),
    shows=(Trait.SYCL,),
)

DPCTL = Maker(
    (
        message(
            r"(Default|[CG]PU|Accelerator) device is unavailable|Could not create a SyclDevice|SyclDeviceCreationError"
            r"|SYCL Device \S+ could not be created",
            Trait.NO_DEVICE,
        ),
        message(r"Device filter selector string \S+ is not understood", likely("device-selector")),
        message(r"USMAllocationError", possible("out-of-memory"), faint("alloc-4gb")),
        message(r"SyclKernelInvalidRangeError", possible("device-limits")),
    ),
    shows=(Trait.SYCL,),
)

ADAPTIVECPP = Maker(
    (
        message(
            r"No kernel launcher is present|Could not obtain backend kernel launcher|No CPU backend has been loaded"
            r"|backend_manager: (Requested backend is not available|Backend creation failed)"
            r"|SSCP kernel launch was requested, but",
            likely("acpp-backend"),
        ),
        # An installation may hold backends for hardware that this machine does not have.
        message(
            r"Could not load (backend plugin|library): \S*librt-backend",
            likely("acpp-backend").given(Trait.NO_DEVICE),
            possible("acpp-backend"),
        ),
        message(
            r"_hardware_manager: Could not obtain number of devices",
            possible("acpp-backend").unless(Trait.GPU_LISTED),
        ),
        message(
            r"acpp fatal error: Required command line argument|libacpp-rt\S* cannot open", possible("acpp-backend")
        ),
        message(
            r"jit::compile: Encountered errors|Code object construction failed|could not (load|create) module",
            # It compiles with its own LLVM and the SDK that it was built against, not with the driver's compiler.
            possible("acpp-backend").given(Trait.ADAPTIVECPP),
            faint("jit-failure").given(Trait.ADAPTIVECPP),
        ),
        message(r"what\(\): No matching device", Trait.NO_DEVICE),
    ),
    shows=(Trait.SYCL, Trait.ADAPTIVECPP),
)

BLENDER = Maker(
    (
        message(r"Requires Intel GPU with", Trait.NO_DEVICE),
        message(r"Driver version for device ... is too old", likely("windows-driver"), likely("no-level-zero")),
        message(r"encountered while enumerating SYCL devices", possible("discovery-crash")),
    ),
    shows=(Trait.SYCL, Trait.INTEL),
)

VLLM = Maker(
    (
        message(
            r"No available memory for the cache blocks|less than desired GPU memory|larger than the available KV cache",
            possible("out-of-memory"),
        ),
        message(r"Failed to infer device type", Trait.NO_DEVICE),
    ),
    needs=(Trait.SYCL,),
)

# Many programs word these for themselves.
ANY_PROGRAM = Maker(
    (
        message(
            r"(double|fp64|float64).{0,2} (data )?(type |precision )?(is |are )?(not |un)supported"
            r"|(not|n.t) (support|have) .?(fp64|float64|double.precision)",
            possible("fp64"),
        ),
        message(r"oneAPI (toolkit |environment )?is not (activated|initiali[sz]ed)", possible("runtime-not-found")),
        message(
            r"Make sure that ZES_ENABLE_SYSMAN=1|Can.t initialize Level Zero Sysman", possible("free-memory-query")
        ),
        message(
            r"\bno (SYCL|oneAPI|Intel|level.zero) (GPU )?(devices?|GPUs?|platforms?|drivers?)"
            r" (were |was )?(found|avail|detec)"
            r"|Failed to initialize oneAPI|no compatible (SYCL|oneAPI|level.zero) (driver|device)",
            Trait.NO_DEVICE,
        ),
    ),
    needs=(Trait.SYCL,),
)

# Wrong numbers print no error, so only people's own words tell of them.
REPORTERS = Maker((message(r"garbled|gibberish", possible("peer-copy").given(Trait.SEVERAL_GPUS, Trait.CARD)),))
