"""Owns the scratch folder and every child process, so that nothing is left behind however the run ends."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time

from ..errors import BadInput
from ..worker.serve import forbid_core_dumps

TYPE_CHECKING = False
if TYPE_CHECKING:
    import subprocess
    from collections.abc import Mapping, Sequence
    from typing import Any

    from .head_start import ForkedWorker

    Child = subprocess.Popen[bytes] | ForkedWorker

# A process stuck in a GPU driver cannot be killed, and must not take syclcheck with it.
REAP_SECONDS = 2


class Cancelled(Exception):
    """The run is being torn down."""


class Supervisor:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._children: set[Child] = set()
        self._scratch: str | None = None
        self._folders = 0
        self._closed = False

    def folder(self) -> str:
        """A new, empty scratch folder."""
        with self._lock:
            self._refuse_if_closed()
            if self._scratch is None:
                import tempfile

                try:
                    self._scratch = tempfile.mkdtemp(prefix="syclcheck-")
                except OSError as error:
                    raise BadInput(f"no scratch folder could be made ({error}); set TMPDIR to a writable one") from None
                forbid_core_dumps()
            self._folders += 1
            os.mkdir(path := os.path.join(self._scratch, str(self._folders)))
            return path

    def start(self, command: Sequence[str], environment: Mapping[str, str], **options: Any) -> subprocess.Popen[bytes]:
        import subprocess

        with self._lock:
            self._refuse_if_closed()
            child = subprocess.Popen(command, env=environment, start_new_session=True, **options)
            self._children.add(child)
            return child

    def adopt(self, child: Child) -> None:
        self._children.add(child)

    def stop(self, child: Child) -> None:
        """Kills the child and whatever it started."""
        with self._lock:
            if child not in self._children:
                return
            self._children.remove(child)
            _kill_group(child)
        reap(child)

    def close(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        with self._lock:
            self._closed = True
            children = list(self._children)
        for child in children:
            self.stop(child)
        if self._scratch:
            import shutil

            shutil.rmtree(self._scratch, ignore_errors=True)

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise Cancelled


def reap(child: Child) -> None:
    """Waits for a child that is ending. Popen.wait's back-off would double the few milliseconds that this takes."""
    deadline = time.monotonic() + REAP_SECONDS
    while child.poll() is None and time.monotonic() < deadline:
        time.sleep(0.0002)


def signal_name(status: int | None) -> str | None:
    if status is None or status >= 0:
        return None
    return signal.Signals(-status).name if -status in set(signal.Signals) else f"signal {-status}"


def _kill_group(child: Child) -> None:
    try:
        if sys.platform == "win32":
            os.kill(child.pid, signal.SIGTERM)
        else:
            if child.returncode is None:
                os.kill(child.pid, signal.SIGKILL)  # A child that was just forked has no group of its own yet.
            os.killpg(child.pid, signal.SIGKILL)
    except OSError:
        pass


def _unwind(number: int, frame: object) -> None:
    raise SystemExit(128 + number)


SUPERVISOR = Supervisor()
if threading.current_thread() is threading.main_thread():
    # So that the clean-up runs when a CI job is cancelled or the terminal closes, as it does for Ctrl-C.
    for _name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, _name) and signal.getsignal(getattr(signal, _name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, _name), _unwind)
