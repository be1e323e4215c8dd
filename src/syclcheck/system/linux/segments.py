"""The parts of a 64-bit ELF file that the loader maps.

They are read directly, because pyelftools wants the section headers first, and a cut takes those before all else.
"""

from __future__ import annotations

import os
import struct
from typing import NamedTuple

# From the System V ABI.
MAGIC_OF_64_BITS = b"\x7fELF\x02"
TABLE_OF_SEGMENTS = struct.Struct("<32xQ16xH")  # e_phoff, e_phnum
PROGRAM_HEADER = struct.Struct("<I4xQQ8xQ16x")  # p_type, p_offset, p_vaddr, p_filesz


class Segment(NamedTuple):
    kind: int
    offset: int
    address: int
    size: int


def whole_segments(descriptor: int) -> list[Segment] | None:
    """None if the file ends before one of them does."""
    file_size = os.fstat(descriptor).st_size
    if file_size < TABLE_OF_SEGMENTS.size:
        return None
    start, count = TABLE_OF_SEGMENTS.unpack(os.pread(descriptor, TABLE_OF_SEGMENTS.size, 0))
    table_size = count * PROGRAM_HEADER.size
    if start + table_size > file_size:
        return None
    segments = [Segment(*fields) for fields in PROGRAM_HEADER.iter_unpack(os.pread(descriptor, table_size, start))]
    return None if any(segment.offset + segment.size > file_size for segment in segments) else segments


def is_cut_short(descriptor: int) -> bool:
    return os.pread(descriptor, len(MAGIC_OF_64_BITS), 0) == MAGIC_OF_64_BITS and whole_segments(descriptor) is None
