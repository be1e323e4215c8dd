"""Owns the scratch folder and every child process, so that nothing is left behind however the run ends."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

# A process stuck in a GPU driver cannot be killed, and must not take syclcheck with it.
REAP_SECONDS = 2


class Cancelled(Exception):
    """The run is being torn down."""


class Supervisor:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._children: set[subprocess.Popen[bytes]] = set()
        self._scratch: str | None = None
        self._folders = 0
        self._closed = False

    def folder(self) -> str:
        """A new, empty scratch folder."""
        with self._lock:
            self._refuse_if_closed()
            if self._scratch is None:
                import tempfile

                self._scratch = tempfile.mkdtemp(prefix="syclcheck-")
                _forbid_core_dumps()
            self._folders += 1
            os.mkdir(path := os.path.join(self._scratch, str(self._folders)))
            return path

    def start(self, command: Sequence[str], environment: Mapping[str, str], **options: Any) -> subprocess.Popen[bytes]:
        with self._lock:
            self._refuse_if_closed()
            child = subprocess.Popen(command, env=environment, start_new_session=True, **options)
            self._children.add(child)
            return child

    def stop(self, child: subprocess.Popen[bytes]) -> None:
        """Kills the child and whatever it started."""
        with self._lock:
            if child not in self._children:
                return
            self._children.remove(child)
            _kill_group(child)
        try:  # noqa: SIM105
            child.wait(REAP_SECONDS)
        except subprocess.TimeoutExpired:
            pass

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


def signal_name(status: int | None) -> str | None:
    if status is None or status >= 0:
        return None
    return signal.Signals(-status).name if -status in set(signal.Signals) else f"signal {-status}"


def _kill_group(child: subprocess.Popen[bytes]) -> None:
    try:
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        pass


def _forbid_core_dumps() -> None:
    if sys.platform != "win32":
        import resource

        # Linux hands dumps to apport or systemd-coredump even at a limit of 0, but never at 1.
        hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
        resource.setrlimit(resource.RLIMIT_CORE, (1 if hard else 0, hard))


def _unwind(number: int, frame: object) -> None:
    raise SystemExit(128 + number)


SUPERVISOR = Supervisor()
if threading.current_thread() is threading.main_thread():
    # So that the clean-up runs when a CI job is cancelled or the terminal closes, as it does for Ctrl-C.
    for _name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, _name) and signal.getsignal(getattr(signal, _name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, _name), _unwind)
