"""PyTorch for Intel GPUs, and the libraries that it computes with.

From c10/xpu, torch/xpu and torch/_inductor in PyTorch 2.14, the strings of the oneDNN in it, and the sources of
intel-xpu-backend-for-triton and oneCCL. The messages of IPEX, Intel's older extension, are as public reports show them.
"""

from __future__ import annotations

from ..traits import Trait
from .message import Maker, faint, likely, message, possible, remark

_WRONG_BUILD = likely("wrong-torch-wheel").given(Trait.OTHER_TORCH_BUILD)

PYTORCH = Maker(
    (
        message(
            r"XPU device count is zero|No XPU devices|you might not have an XPU device|Failed to initialize XPU devices"
            r"|XPU (device )?is not available",
            Trait.NO_DEVICE,
            _WRONG_BUILD,
        ),
        message(
            r"torch\.xpu\.is_available\(\)\)?.{0,4}( (is|returns|gives|prints|=+>?|->))? ?.?False",
            Trait.NO_DEVICE,
            _WRONG_BUILD,
        ),
        message(
            r"Torch not compiled with XPU enabled|PyTorch was compiled without XPU support"
            r"|not linked with support for xpu|module .torch. has no attribute .xpu.",
            likely("wrong-torch-wheel"),
        ),
        message(r"Extension for PyTorch\S* needs to work with PyTorch", likely("wheel-mismatch")),
        message(r"XPU out of memory", likely("out-of-memory")),
        message(r"XPU out of memory ... allocate ([4-9]|\d\d)\.\d+ Gi?B", possible("alloc-4gb").unless(Trait.XE2)),
        message(r"allocate memory block with size larger than 4 ?GB", likely("alloc-4gb")),
        message(r"support querying the available free memory", likely("free-memory-query")),
        message(r"xpu.memory\.py., line \d+, in mem_get|_xpu_getMemoryInfo", possible("free-memory-query")),
        # With no comma it is Python's fault handler that writes the frame, and so after a crash.
        message(r"xpu.__init__\.py., line \d+ in (device_count|is_available|_lazy_init)", possible("discovery-crash")),
        message(r"is not officially supported by PyTorch XPU", faint("legacy-gpu").given(Trait.ERROR)),
        message(r"Unsupported ZE_AFFINITY_MASK format|narrow device affinity mask", likely("affinity-mask")),
        # Before 2025.1 libsycl said no more than this of any error.
        message(
            r"RuntimeError: UR error\s*\n",
            possible("mixed-runtimes").given(Trait.TOOLKIT),
            possible("device0-only-build").given(Trait.SEVERAL_GPUS),
            faint("mixed-runtimes"),
            faint("out-of-memory"),
        ),
        message(r"Detected different sycl devices", likely("igpu-dgpu")),
        message(r"FP64 data type is unsupported on current platform", likely("fp64")),
    ),
    shows=(Trait.SYCL, Trait.PYTORCH, Trait.INTEL),
)

# Every build of PyTorch has this line in its collect_env.
COLLECT_ENV = Maker(
    (message(r"Is XPU available ?: False", Trait.NO_DEVICE, Trait.SYCL, Trait.INTEL),), needs=(Trait.XPU_BUILD,)
)

ONEDNN = Maker(
    (
        # oneDNN builds its kernels through OpenCL, even for a GPU that the program reaches through Level Zero.
        message(
            r"could not create an engine",
            Trait.SYCL,
            possible("conda-icd").given(Trait.CONDA),
            possible("igpu-dgpu"),
            possible("conda-icd"),
            faint("windows-driver"),
        ),
        message(
            r"could not create a primitive\s*(\n|$|['\"`])",
            possible("igpu-dgpu"),
            faint("windows-driver"),
            faint("jit-failure"),
            faint("conda-icd"),
        ),
        message(r"could not (execute a primitive|create a memory)", faint("out-of-memory").given(Trait.SYCL)),
        message(r"onednn_verbose ... error,(ocl|opencl) ... not.found|no \w+ devices|-1001", possible("conda-icd")),
    )
)

TRITON = Maker(
    (
        message(
            r"level_zero/ze_api\.h.?:? (file not found|No such file)|sycl headers not found|cannot find -lze_loader"
            r"|include file: .level_zero/ze_api\.h|open (input )?file .ze_loader\.lib",
            Trait.SYCL,
            likely("triton-build-deps").given(Trait.TRITON),
            possible("triton-build-deps"),
        ),
        # Only Intel's Triton compiles its launcher as C++.
        message(r"Failed to find C\+\+ compiler\. Please specify via CXX", Trait.SYCL, likely("triton-build-deps")),
        message(
            r"Failed to find C compiler\. Please|Python\.h.?:? (file not found|No such file)|Compiler: \S+ is not found"
            r"|Cannot find a working triton installation|No working C\+\+ compiler found",
            likely("triton-build-deps").given(Trait.SYCL, Trait.TRITON),
            possible("triton-build-deps").unless(Trait.CUDA, Trait.ROCM, Trait.NVIDIA, Trait.AMD),
        ),
        message(
            r"sycl/sycl\.hpp.?:? (file not found|No such file)|cannot find -lsycl",
            possible("triton-build-deps").given(Trait.TRITON),
        ),
        message(
            r"Command .\[ ... -lze_loader|ze_loader\.lib",
            possible("triton-build-deps"),
        ),
        message(r"0 active drivers \(", faint("triton-build-deps").given(Trait.SYCL).unless(Trait.NO_DEVICE)),
        message(r"Error during Intel load_?Binary", Trait.SYCL, possible("jit-failure")),
    )
)

ONECCL = Maker(
    (
        message(r"opendir failed: could not open device directory", likely("container-by-path")),
        message(r"fill_device_fds ... open failed", likely("container-by-path"), possible("oneccl-ipc")),
        message(
            r"device_fd is invalid value|device_fd != ccl|pidfd_(getfd|open) failed|mem_handle_to_fd: invalid fd"
            r"|convertation failed: invalid mem_handle|ze error at zeMem(Open|Get)IpcHandle|remote_pid is invalid",
            likely("oneccl-ipc"),
            possible("container-by-path").given(Trait.CONTAINER),
        ),
        message(
            r"CCL_ERROR|oneCCL: ... ze_(handle|fd|ipc)|socket|atl_ofi|atl_mpi|transport|suitable provider|_kvs|comm_",
            possible("oneccl-ipc"),
        ),
        message(r"pidfd is not supported, fallbacks", faint("oneccl-ipc").given(Trait.ERROR), remark("oneccl-ipc")),
    ),
    shows=(Trait.SYCL, Trait.INTEL),
)
