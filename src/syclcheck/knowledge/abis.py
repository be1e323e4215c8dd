"""What differs between libsycl's binary interfaces, from the releases' headers and exports.

The number of an ABI is the one in the library's name, libsycl.so.N or syclN.dll. Mangled names are in worker/libsycl,
and aspects in aspects.py. These are plain classes because every worker imports them; see fast_start.py.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Literal


class Abi:
    number: int
    year: int
    device_words: int  # The size of sycl::device.
    device_types: Mapping[str, int]  # sycl::info::device_type
    image_version: int
    image_has_manifest: bool
    strings: Literal["std::string", "pointer", "pointer and length"]  # How text is passed to exported functions.
    handler_offsets: Mapping[str, int]  # Of the members of sycl::handler that no exported function sets.
    trace_variable: str
    adapter_prefix: str
    adapters_in_files: tuple[str, ...] = ("level_zero", "opencl")
    adapters_have_run_path = True
    ocloc_takes_device_list = False
    reads_device_filter = False  # SYCL_DEVICE_FILTER
    selects_fpga = True
    tells_architecture = True
    takes_buffers = True  # Whether the binding can use a sycl::buffer.
    # A later release could drop a repeated device by itself, which would look like the device-0 defect.
    keeps_repeated_device = True


class _Abi7(Abi):
    number, year = 7, 2024
    device_words = 2
    device_types = {"cpu": 2, "gpu": 4, "accelerator": 8, "all": 0xFFFFFFFF}
    image_version, image_has_manifest = 1, True
    strings = "std::string"
    handler_offsets = {"arguments": 200, "nd_range": 248, "kernel_name": 352, "kernel": 384, "command_type": 400}
    trace_variable = "SYCL_PI_TRACE"
    adapter_prefix = "pi_"
    adapters_have_run_path = False
    ocloc_takes_device_list = True
    reads_device_filter = True
    tells_architecture = False
    takes_buffers = False


class _Abi8(Abi):
    number, year = 8, 2025
    device_words = 2
    device_types = {"cpu": 4, "gpu": 3, "accelerator": 5, "all": 2}
    image_version, image_has_manifest = 1, True
    strings = "pointer"
    handler_offsets = {"kernel_name": 80, "kernel": 88}
    trace_variable = "SYCL_UR_TRACE"
    adapter_prefix = "ur_adapter_"


class _Abi9(Abi):
    number, year = 9, 2026
    device_words = 1
    device_types = {"cpu": 4, "gpu": 3, "accelerator": 0x10000, "all": 2}
    image_version, image_has_manifest = 3, False
    strings = "pointer and length"
    handler_offsets = {}
    trace_variable = "SYCL_UR_TRACE"
    adapter_prefix = "ur_adapter_"
    adapters_in_files = ("level_zero",)
    selects_fpga = False
    keeps_repeated_device = False


# The binding is known to work on every release up to this one; see docs/releases.md.
NEWEST_VERIFIED_RELEASE = (2026, 3)
ABIS: Mapping[int | None, Abi] = {abi.number: abi for abi in (_Abi7(), _Abi8(), _Abi9())}


def abi_in_name(library: str) -> int | None:
    """From a path or a name such as libsycl.so.8.0.0, sycl8.dll, or libsycl-1a2b3c4d.so.8 from auditwheel."""
    name = library.replace("\\", "/").rpartition("/")[2].lower()
    if name.startswith("sycl") and name.endswith(".dll"):
        number = name.removeprefix("sycl").removesuffix(".dll")
    else:
        stem, _, numbers = name.partition(".so.")
        number = numbers.partition(".")[0] if stem.partition("-")[0] == "libsycl" and stem != "libsycl-preview" else ""
    return int(number) if number.isdecimal() and len(number) < 4 else None
