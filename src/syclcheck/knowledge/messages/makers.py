"""Every table of messages."""

from __future__ import annotations

from . import applications, drivers, kernel, libsycl, linking, pytorch, symptoms, unified_runtime

MAKERS = (
    kernel.LINUX,
    kernel.ACCESS,
    drivers.WINDOWS,
    drivers.COMPUTE_RUNTIME,
    drivers.GRAPHICS_COMPILER,
    drivers.LEVEL_ZERO_LOADER,
    drivers.OPENCL_LOADER,
    drivers.CUDA_AND_HIP,
    drivers.ROCM,
    linking.SYCL_LIBRARIES,
    linking.INTELS_LIBRARIES,
    linking.ANY_LIBRARY,
    unified_runtime.UNIFIED_RUNTIME,
    libsycl.LIBSYCL,
    pytorch.PYTORCH,
    pytorch.COLLECT_ENV,
    pytorch.ONEDNN,
    pytorch.TRITON,
    pytorch.ONECCL,
    applications.LLAMA_CPP,
    applications.VLLM,
    applications.DPCTL,
    applications.ADAPTIVECPP,
    applications.BLENDER,
    applications.ANY_PROGRAM,
    applications.REPORTERS,
)
EVERY_CAUSE = (
    *(cause for maker in MAKERS for message in maker.messages for cause in message.causes),
    *(cause for causes in symptoms.CAUSES_OF.values() for cause in causes),
)
