"""The causes of symptoms that many messages share, and what a text can rule out."""

from __future__ import annotations

from ..traits import Trait
from .message import faint, likely, possible

CAUSES_OF = {
    # The commonest first, after those that the text gives a reason for.
    Trait.NO_DEVICE: (
        likely("wrong-torch-wheel").given(Trait.OTHER_TORCH_BUILD, Trait.WANTS_XPU),
        possible("flatpak").given(Trait.FLATPAK),
        possible("wsl").given(Trait.WSL),
        possible("acpp-backend").given(Trait.ADAPTIVECPP),
        possible("legacy-gpu").given(Trait.OLD_IGPU).unless(Trait.CARD),
        possible("device-selector").given(Trait.FILTERED),
        possible("cuda-hip-adapter").given(Trait.NVIDIA).unless(Trait.INTEL, Trait.ADAPTIVECPP),
        possible("cuda-hip-adapter").given(Trait.AMD).unless(Trait.INTEL, Trait.ADAPTIVECPP),
        possible("render-permission").given(Trait.CONTAINER),
        possible("no-level-zero").given(Trait.ON_OPENCL),
        faint("render-permission"),
        faint("no-level-zero").unless(Trait.WINDOWS),
        faint("windows-driver"),
        faint("old-libstdcxx").given(Trait.CONDA),
        faint("kernel-too-old").given(Trait.XE2),
        faint("small-bar").given(Trait.CARD).unless(Trait.WINDOWS),
        faint("device-selector"),
        faint("windows-compat-pack").given(Trait.WINDOWS),
        faint("adapter-dependency"),
        faint("kernel-too-old"),
    ),
    # With no sign of work, it died in its first call, which is the search for devices.
    Trait.CRASH: (
        possible("discovery-crash").given(Trait.SYCL).unless(Trait.AT_WORK, Trait.GPU_LISTED, Trait.NO_DEVICE),
        possible("discovery-crash").given(Trait.OIDN).unless(Trait.AT_WORK),
        faint("old-visual-cpp").given(Trait.SYCL, Trait.WINDOWS),
        faint("mixed-runtimes").given(Trait.SYCL, Trait.PYTORCH, Trait.TOOLKIT),
    ),
}

_BELOW_THE_DRIVER = "kernel-too-old", "kernel-6-8", "i915-vs-xe", "gpu-firmware", "small-bar", "render-permission"
# Unless a message states the cause outright: a text may be of two machines, or of before and after a change.
RULED_OUT_BY = {
    Trait.WSL: (*_BELOW_THE_DRIVER, "container-by-path", "flatpak"),
    Trait.ON_LEVEL_ZERO: ("kernel-too-old", "kernel-6-8", "i915-vs-xe", "no-level-zero", "legacy-gpu", "wsl"),
    Trait.ON_OPENCL: ("kernel-too-old", "kernel-6-8", "i915-vs-xe", "render-permission", "wsl"),
    Trait.KERNEL_DRIVES_GPU: ("kernel-too-old",),
    Trait.ADAPTIVECPP: ("cuda-hip-adapter", "device-selector", "adapter-dependency", "level-zero-v2", "mixed-runtimes"),
}
# A text that shows only another maker's GPU rules these out.
OF_INTELS_GPUS = (
    *("kernel-too-old", "kernel-6-8", "i915-vs-xe", "gpu-firmware", "small-bar", "legacy-gpu", "no-level-zero"),
    *("level-zero-too-old", "level-zero-v2", "driver-parts-mismatch", "render-permission", "windows-compat-pack"),
    *("igpu-dgpu", "alloc-4gb", "affinity-mask", "multi-gpu-context-regression", "wrong-torch-wheel", "conda-icd"),
    *("old-libstdcxx", "wsl", "gpu-hang"),
)

# Lines that state an error, the most telling first. One is quoted where no cause is known.
ERROR_LINES = (
    r"what\(\):|backend failed with error|Native API failed|UR backend failed|Triton Error \[|SYCL exception"
    r"|Abort was called|GGML_ASSERT|\[(AdaptiveCpp|hipSYCL) Error\]|CCL_ERROR",
    r"(?-i:\w(Error|Exception)(:| \[)|Exception Message:)",
    r"SYCL error|Exception caught|(UR|ZE)_RESULT_ERROR_|PI_ERROR_|VK_ERROR_|CUDA error|cudaError[A-Z]|hipError[A-Z]"
    r"|Segmentation fault|SIG(SEGV|ABRT|BUS|ILL)\b|access violation|fatal error|0xc0000[0-4]\w\w\b|Bus error"
    r"|Assertion \S+ failed|terminate called|core dumped|uncaught.exception|__cxa_throw|could not create a"
    r"|print_backtrace|invalid pointer|double free",
    r"(?-i:\b(error|Error|ERROR|FATAL)\b ?[:\]*!]|\bFAILED\b|level=ERROR|\[E\]|Traceback \(most|\bAborted\b)",
    # People cut a traceback short, or paste its middle.
    r"\.py., line \d+,? in \S|#\d+ 0x[0-9a-f]{6,} in ",
)
