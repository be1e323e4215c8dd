"""Runs a program that is not a worker: a compiler, a reproducer or the user's own."""

from __future__ import annotations

import subprocess
import threading
from collections.abc import Mapping, Sequence
from typing import IO, NamedTuple

from .supervisor import REAP_SECONDS, SUPERVISOR

OUTPUT_BYTES_KEPT = 16 * 1024


class Ended(NamedTuple):
    status: int | None  # None when it ran out of time.
    output: str


def run(command: Sequence[str], environment: Mapping[str, str], seconds: float, folder: str | None = None) -> Ended:
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    child, tail = SUPERVISOR.start(command, environment, cwd=folder, bufsize=0, **pipes), bytearray()
    reader = threading.Thread(target=_keep_tail, args=(child.stdout, tail), daemon=True)
    reader.start()
    try:
        status: int | None = child.wait(seconds)
    except subprocess.TimeoutExpired:
        status = None
    SUPERVISOR.stop(child)
    reader.join(REAP_SECONDS)
    return Ended(status, bytes(tail).decode(errors="replace").strip())


def _keep_tail(stream: IO[bytes], tail: bytearray) -> None:
    with stream:
        while chunk := stream.read(OUTPUT_BYTES_KEPT):
            tail[:] = (tail + chunk)[-OUTPUT_BYTES_KEPT:]
