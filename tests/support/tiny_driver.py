"""Writes a real shared library that misbehaves as it is loaded, so that these tests need no compiler."""

import struct

SEGFAULT = bytes.fromhex("31c0 c60000")  # xor eax, eax; mov byte [rax], 0
HANG = bytes.fromhex("b822000000 0f05 ebf7")  # pause(), for ever
FORK_THEN_SEGFAULT = bytes.fromhex("b839000000 0f05 85c0 7405") + SEGFAULT + HANG  # The child hangs on.


def write(path, machine_code):
    dynamic_at, symbols_at, code_at = 232, 328, 360
    size = code_at + len(machine_code)
    header = b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack(
        "<HHIQQQIHHHHHH", 3, 62, 1, 0, 64, 0, 0, 64, 56, 3, 0, 0, 0
    )
    load = struct.pack("<IIQQQQQQ", 1, 7, 0, 0, 0, size, size, 4096)
    dynamic = struct.pack("<IIQQQQQQ", 2, 6, dynamic_at, dynamic_at, dynamic_at, 96, 96, 8)
    plain_stack = struct.pack("<IIQQQQQQ", 0x6474E551, 6, 0, 0, 0, 0, 0, 16)
    init, string_table, symbol_table, string_size, symbol_size = 12, 5, 6, 10, 11
    tags = struct.pack(
        "<10Q", init, code_at, string_table, symbols_at, symbol_table, symbols_at, string_size, 1, symbol_size, 24
    )
    path.write_bytes((header + load + dynamic + plain_stack + tags).ljust(code_at, b"\0") + machine_code)
    return path


def register(folder, name, library):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.icd").write_text(f"{library}\n")
    return folder


def printing(text):
    """Machine code that writes the text to standard error, and then crashes."""
    data = text.encode()
    write_it = bytes.fromhex("b801000000 bf02000000 488d350c000000 ba") + struct.pack("<I", len(data)) + b"\x0f\x05"
    return write_it + SEGFAULT + data


def registered(folder, machine_code):
    """A vendors folder whose one driver runs this code."""
    return register(folder / "vendors", "bad", write(folder / "libbad.so", machine_code))
