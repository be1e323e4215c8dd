"""Which OpenCL drivers are installed, and which of them the runtime's OpenCL loader is told about."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from ...knowledge.libraries import CPU_DRIVER, OPENCL_LOADER, SYSTEM_VENDORS
from ...model.devices import Icd
from ..files import children, read_bytes, read_text
from ..install import Install
from . import loader

FOLDERS_FOR_32_BITS = ("/usr/lib/i386-linux-gnu", "/usr/lib32", "/usr/lib")
VENDOR_LIBRARIES = (
    "libnvidia-opencl.so.1",
    "libamdocl64.so",
    "libpocl.so.2",
    CPU_DRIVER,
    *(f"{folder}/intel-opencl/libigdrcl.so" for folder in (*loader.DEFAULT_FOLDERS, "/usr/local/lib")),
)


def survey(environment: Mapping[str, str], install: Install | None) -> list[Icd]:
    run_path = [install.folder] if install else []
    bundled = f"{install.folder}/{CPU_DRIVER}" if install and install.is_bundled else None

    def entry(library: str, source: str) -> Icd:
        path = (loader.find(library, environment, run_path) or _for_32_bits(library)) if library else None
        icd = Icd(library=library, path=path and os.path.realpath(path), source=source, state="registered")
        return replace(icd, state="bundled") if library == bundled else icd

    found = [entry(*named) for named in _registrations(environment, run_path)]
    others = [replace(entry(*named), state="overlooked") for named in _in_folder(SYSTEM_VENDORS)]
    others += [replace(entry(library, ""), state="unregistered") for library in VENDOR_LIBRARIES]
    for icd in others:
        # Another copy of a driver that is registered is not a lost one.
        if icd.path and icd.stem not in {known.stem for known in found if known.path}:
            found.append(icd)
    return found


def _for_32_bits(name: str) -> str | None:
    """All programs share one folder of .icd files, so it can name a driver that is for 32-bit ones alone."""
    paths = (f"{folder}/{name}" for folder in FOLDERS_FOR_32_BITS)
    return next(filter(os.path.isfile, paths), None)


def _registrations(environment: Mapping[str, str], run_path: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Follows the rules of the loader that would load: Khronos's and ocl-icd differ, and conda moves the folder."""
    code = read_bytes(loader.find(OPENCL_LOADER, environment, run_path) or "")
    is_ocl_icd = b"OPENCL_VENDOR_PATH" in code
    if not code or b"OCL_ICD_FILENAMES" in code:
        libraries = environment.get("OCL_ICD_FILENAMES", "").split(":")
        yield from ((library, "OCL_ICD_FILENAMES") for library in libraries if library)
    built_in = re.search(rb"(?<=\0)(/[^\0]*)?/etc/OpenCL/vendors", code)
    folder = os.fsdecode(built_in[0]) if built_in else SYSTEM_VENDORS
    if is_ocl_icd:
        folder = environment.get("OPENCL_VENDOR_PATH") or folder
    chosen = environment.get("OCL_ICD_VENDORS") or folder
    names_a_file = (".so" in os.path.basename(chosen) or chosen.endswith(".icd")) and not os.path.isdir(chosen)
    if not names_a_file or (code and not is_ocl_icd):
        yield from _in_folder(chosen)
    elif chosen.endswith(".icd"):
        yield _named_in(os.path.join(folder, chosen))
    else:
        yield chosen, "OCL_ICD_VENDORS"


def _in_folder(folder: str) -> list[tuple[str, str]]:
    return [_named_in(path) for path in children(folder) if path.endswith(".icd")]


def _named_in(icd_file: str) -> tuple[str, str]:
    # Loaders strip the line feed alone, so a carriage return or a space breaks the name for them too.
    return os.fsdecode(read_bytes(icd_file).partition(b"\n")[0]) if read_text(icd_file) else "", icd_file
