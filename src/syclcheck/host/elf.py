"""What a compiled SYCL program says about itself."""

from __future__ import annotations

import mmap
import re
from typing import Any

from elftools.common.exceptions import ELFError
from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile

from ..errors import BadInput
from ..model.facts import Program
from ..worker.identifiers import ip_version
from .runtime_facts import contains

IMAGE_SECTION = "__CLANG_OFFLOAD_BUNDLE__sycl-"
# A GPU binary's note of type 6 holds the IP version that it was compiled for (compute-runtime, zebin_elf.h).
PRODUCT_NOTE = re.compile(rb"\x08\0\0\0\x04\0\0\0\x06\0\0\0IntelGT\0(....)", re.DOTALL)
ONEDPL_POLICY = b"9execution5__dpl13dpcpp_defaultE"
# From 2022.7 the policy holds this function in place of a queue.
ONEDPL_LAZY_QUEUE = b"19__get_default_queue"


def builds_onedpl_queue(path: str) -> bool:
    return contains(path, ONEDPL_POLICY) is not None and contains(path, ONEDPL_LAZY_QUEUE) is None


def is_elf(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"


def describe(path: str) -> Program:
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        try:
            elf = ELFFile(file)
            if elf["e_machine"] != "EM_X86_64" or elf["e_type"] not in ("ET_EXEC", "ET_DYN"):
                raise BadInput(f"{path} is not an x86-64 executable or shared library")
            if any(segment["p_offset"] + segment["p_filesz"] > len(content) for segment in elf.iter_segments()):
                raise BadInput(f"{path} is cut short")
            tags, stripped = _dynamic_tags(elf), not any(elf.iter_sections("SHT_SYMTAB"))
            images = [section for section in elf.iter_sections() if section.name.startswith(IMAGE_SECTION)]
        except (ELFError, ValueError, OverflowError) as error:
            raise BadInput(f"{path} is a damaged ELF file: {error}") from None
        if any(tag["d_tag"] in ("DT_AUDIT", "DT_DEPAUDIT") for tag in tags):
            raise BadInput(f"{path} names an audit library, which the loader would run even while only tracing it")
        spans = [(s["sh_offset"], s["sh_offset"] + s["sh_size"]) for s in images if "spir64_gen" in s.name]
        numbers = [int.from_bytes(note, "little") for span in spans for note in PRODUCT_NOTE.findall(content, *span)]
        needed = [tag.needed for tag in tags if tag["d_tag"] == "DT_NEEDED"]
        return Program(
            path=path,
            stripped=stripped,
            needs=next((name for name in needed if re.fullmatch(r"libsycl\.so\.\d+", name)), None),
            targets=tuple(dict.fromkeys(section.name.removeprefix(IMAGE_SECTION).split("-")[0] for section in images)),
            ip_versions=tuple(dict.fromkeys(filter(None, map(ip_version, numbers)))),
        )


def soname(path: str) -> str | None:
    with open(path, "rb") as file:
        return next((str(tag.soname) for tag in _dynamic_tags(ELFFile(file)) if tag["d_tag"] == "DT_SONAME"), None)


def _dynamic_tags(elf: ELFFile) -> list[Any]:
    return [
        tag for segment in elf.iter_segments() if isinstance(segment, DynamicSegment) for tag in segment.iter_tags()
    ]
