"""What a compiled SYCL program says about itself."""

from __future__ import annotations

import mmap
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile

from ...errors import BadInput
from ...knowledge.identifiers import ip_version
from ...model.program import Program
from ..files import children, contains
from .segments import is_cut_short

MAGIC = b"\x7fELF"
LIBSYCL = re.compile(r"libsycl\.so\.[0-9]{1,3}")
IMAGE_SECTION = "__CLANG_OFFLOAD_BUNDLE__sycl-"
# A GPU binary's note of type 6 holds the IP version that it was compiled for (compute-runtime, zebin_elf.h).
PRODUCT_NOTE = re.compile(rb"\x08\0\0\0\x04\0\0\0\x06\0\0\0IntelGT\0(....)", re.DOTALL)
ONEDPL_POLICY = b"9execution5__dpl13dpcpp_defaultE"
# From 2022.7 the policy holds this function in place of a queue.
ONEDPL_LAZY_QUEUE = b"19__get_default_queue"
LIBRARY_NAME = re.compile(r"\.so(\.[\d.+]+)?$")


def builds_onedpl_queue(path: str) -> bool:
    return contains(path, ONEDPL_POLICY) is not None and contains(path, ONEDPL_LAZY_QUEUE) is None


def is_elf(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def describe(path: str) -> Program:
    with _reading(path) as (elf, content):
        if elf["e_machine"] != "EM_X86_64" or elf["e_type"] not in ("ET_EXEC", "ET_DYN"):
            raise BadInput(f"{path} is not an x86-64 executable or shared library")
        tags = _dynamic_tags(elf)
        if any(tag["d_tag"] in ("DT_AUDIT", "DT_DEPAUDIT") for tag in tags):
            raise BadInput(f"{path} names an audit library, which the loader would run even while only tracing it")
        needed = [tag.needed for tag in tags if tag["d_tag"] == "DT_NEEDED"]
        images = [section for section in elf.iter_sections() if section.name.startswith(IMAGE_SECTION)]
        spans = [(s["sh_offset"], s["sh_offset"] + s["sh_size"]) for s in images if "spir64_gen" in s.name]
        numbers = [int.from_bytes(note, "little") for span in spans for note in PRODUCT_NOTE.findall(content, *span)]
        return Program(
            path=path,
            stripped=not any(elf.iter_sections("SHT_SYMTAB")),
            needs=next((name for name in needed if LIBSYCL.fullmatch(name)), None),
            targets=tuple(dict.fromkeys(section.name.removeprefix(IMAGE_SECTION).split("-")[0] for section in images)),
            ip_versions=tuple(dict.fromkeys(filter(None, map(ip_version, numbers)))),
        )


def is_static(path: str) -> bool:
    with _reading(path) as (elf, _):
        return not _dynamic_tags(elf)


def is_whole(path: str) -> bool:
    """Whether it has all that the loader maps of it."""
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC and not is_cut_short(file.fileno())


def cut_short(files_and_folders: Sequence[str]) -> list[str]:
    """The libraries among and in them. A linker script can have a library's name, and is no ELF file at all."""
    paths = [path for place in files_and_folders for path in (children(place) if os.path.isdir(place) else [place])]
    libraries = dict.fromkeys(os.path.realpath(path) for path in paths if LIBRARY_NAME.search(path))
    readable = (path for path in libraries if os.path.isfile(path) and os.access(path, os.R_OK))
    return [path for path in readable if (is_elf(path) or not os.path.getsize(path)) and not is_whole(path)]


def soname(path: str) -> str | None:
    with _reading(path) as (elf, _):
        return next((str(tag.soname) for tag in _dynamic_tags(elf) if tag["d_tag"] == "DT_SONAME"), None)


@contextmanager
def _reading(path: str) -> Iterator[tuple[ELFFile, mmap.mmap]]:
    with open(path, "rb") as file:
        if is_cut_short(file.fileno()):
            raise BadInput(f"{path} is cut short")
        try:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                yield ELFFile(file), content
        except BadInput:
            raise
        except Exception as error:  # On a damaged file pyelftools raises whatever its parsing happens to run into.
            raise BadInput(f"{path} is a damaged ELF file ({type(error).__name__}: {error})") from None


def _dynamic_tags(elf: ELFFile) -> list[Any]:
    return [
        tag for segment in elf.iter_segments() if isinstance(segment, DynamicSegment) for tag in segment.iter_tags()
    ]
