"""The probe kernel and the C++ reproducers."""

import os

KERNEL_NAME = "probe"
REPRODUCERS = {
    "device0-only-build": "device0_only_build.cpp",
    "ocloc-mixed-gpus": "ocloc_mixed_gpus.cpp",
    "link-duplicate-devices": "link_duplicate_devices.cpp",
    "multi-gpu-context-regression": "multi_gpu_context.cpp",
    "multi-gpu-buffer": "multi_gpu_buffer.cpp",
    "context-build": "context_build.cpp",
}
# A reproducer exits with 0 when all is well, 1 on its defect, and this when the machine cannot show the defect.
NOT_APPLICABLE = 77


def path(name: str) -> str:
    return os.path.join(os.path.dirname(__file__), name)


def read(name: str) -> bytes:
    with open(path(name), "rb") as file:
        return file.read()


def conda_flags(prefix: str) -> list[str]:
    """conda's icpx finds neither its own headers and libraries nor a C++ library without these."""
    return ["--gcc-toolchain=/usr", "--sysroot=/", f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
