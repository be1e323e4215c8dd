"""Reading system files that may be absent or forbidden, which is an answer and not an error."""

from __future__ import annotations

import mmap
import os


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def read_text(path: str) -> str:
    return read_bytes(path).decode(errors="replace").strip()


def children(folder: str, starting: str = "") -> list[str]:
    try:
        return sorted(os.path.join(folder, name) for name in os.listdir(folder) if name.startswith(starting))
    except OSError:
        return []


def entries_of(library_path: str | None) -> list[str]:
    """The loader parts them at semicolons too."""
    return library_path.replace(";", ":").split(":") if library_path else []


def is_working_directory(entry: str) -> bool:
    return not entry.startswith("/") and set(entry.split("/")) <= {"", "."}


def search_path(value: str | None) -> list[str]:
    """A path variable's folders, less the empty and "." entries that would mean the working directory."""
    return [os.path.abspath(entry) for entry in entries_of(value) if not is_working_directory(entry)]


def on_path(program: str) -> str | None:
    """Unlike shutil.which, it never looks in the working directory, and costs no import."""
    candidates = (os.path.join(folder, program) for folder in search_path(os.environ.get("PATH")))
    return next((path for path in candidates if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def contains(path: str, text: bytes, following: int = 0) -> bytes | None:
    """The bytes that follow `text` in a file of any size, or None if it is not there."""
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            start = content.find(text)
            return content[start + len(text) : start + len(text) + following] if start >= 0 else None
    except (OSError, ValueError):
        return None
