"""Faults of SYCL on other makers' drivers and in AdaptiveCpp, which syclcheck knows from text alone."""

from __future__ import annotations

from ..check import Check, github

ACPP_BACKEND = Check(
    id="acpp-backend",
    title="AdaptiveCpp lacks the backend for this device, or the program was not built for it",
    symptom="'Could not load backend plugin' or 'No kernel launcher is present'; acpp-info lists only the CPU.",
    cause="AdaptiveCpp reaches each kind of GPU through a plugin of its own, which is built against one SDK.",
    fix="Compile with --acpp-targets=generic. If acpp-info lacks the GPU, build AdaptiveCpp again with its SDK.",
    links=github("AdaptiveCpp/AdaptiveCpp#939", "AdaptiveCpp/AdaptiveCpp#1494"),
    confirm="acpp-info",
)
CUDA_DRIVER_TOO_OLD = Check(
    id="cuda-driver-too-old",
    title="NVIDIA's driver is older than the CUDA toolkit that built the program",
    symptom="CUDA_ERROR_UNSUPPORTED_PTX_VERSION, or 'CUDA driver version is insufficient'.",
    cause="The driver compiles the program's kernels as it starts, and cannot read those of a later toolkit.",
    fix="Update NVIDIA's driver, or build with a CUDA toolkit that is no newer than the version that nvidia-smi shows.",
    links=github("intel/llvm#5275"),
    confirm="nvidia-smi",
)
FOREIGN_OPENCL = Check(
    id="foreign-opencl",
    title="SYCL picked another maker's OpenCL driver, which cannot run its kernels",
    symptom="The first kernel fails to build on an AMD, NVIDIA or Mesa device that is listed under OpenCL.",
    cause="These drivers do not take SYCL's kernels. AMD and NVIDIA GPUs need the hip or cuda backend instead.",
    fix="Set ONEAPI_DEVICE_SELECTOR to a device that works, such as opencl:cpu, or install the hip or cuda adapter.",
    links=github("intel/llvm#4858"),
)
