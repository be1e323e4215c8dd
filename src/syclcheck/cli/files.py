"""Writes output files so that a reader never sees half of one."""

from __future__ import annotations

import os
import platform
from contextlib import suppress

from ..errors import BadInput


def writable(output: str) -> str:
    path = output.replace("{host}", platform.node().partition(".")[0])
    folder = os.path.dirname(os.path.realpath(path))
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
        raise BadInput(f"cannot write {path}: {folder} is not a folder that you may write in")
    if os.path.exists(path) and not os.path.isfile(path):
        raise BadInput(f"cannot write {path}: it is not a regular file")
    return path


def write(path: str, content: bytes, overwrite: bool) -> None:
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".syclcheck-{os.urandom(6).hex()}")
    try:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with open(draft, "xb") as file:
            file.write(content)
        if not overwrite:
            open(target, "xb").close()  # Claims the name, or fails if another run has. Not every filesystem has links.
        os.replace(draft, target)
    except FileExistsError:
        raise BadInput(f"{path} exists; --force overwrites it") from None
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            os.unlink(draft)
