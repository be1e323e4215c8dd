"""Owns the scratch folder and every child process, so that nothing is left behind however the run ends."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` imports enum, which would delay the first worker.
import _thread
import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    import subprocess
    from collections.abc import Callable, Iterator, Mapping, Sequence
    from typing import IO, Any, Protocol

    class Child(Protocol):
        """The part of subprocess.Popen that syclcheck uses."""

        pid: int
        stdin: IO[bytes] | None
        stdout: IO[bytes] | None
        returncode: int | None

        def poll(self) -> int | None: ...


# Those that end a process and that a shell, a terminal or a batch system sends.
ENDING_SIGNALS = "SIGHUP SIGINT SIGQUIT SIGUSR1 SIGUSR2 SIGALRM SIGTERM SIGXCPU SIGVTALRM SIGPROF SIGIO SIGPWR"
ENDING_SIGNALS += " SIGBREAK"  # On Windows.
# A process stuck in a GPU driver cannot be killed, and must not take syclcheck with it.
REAP_SECONDS = 2
SLICE_SECONDS = 0.05


class Cancelled(Exception):
    """The run is being torn down."""


class Uninterrupted:
    """A lock for work that must not be left half done. A signal that arrives meanwhile is acted on afterwards."""

    def __init__(self, end: Callable[[int], None]) -> None:
        self._end = end
        self._lock = _thread.RLock()
        self._entries: list[int] = []  # A thread's id, once for each time that it is inside.
        self._waiting_signal: int | None = None

    def __enter__(self) -> None:
        self._entries.append(_thread.get_ident())
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        self._lock.release()
        self._entries.remove(_thread.get_ident())
        if self._waiting_signal:
            self.on_signal(self._waiting_signal)

    def on_signal(self, number: int, frame: object = None) -> None:
        self._waiting_signal = number
        if _thread.get_ident() not in self._entries:
            self.__enter__()  # For good: the process ends here.
            self._end(number)


class Supervisor:
    """What every system can do. A system's own subclass adds what it can, such as ending a whole tree of processes."""

    def __init__(self) -> None:
        self.uninterrupted = Uninterrupted(self._end_by_signal)
        self._children: set[Child] = set()
        self._scratch: str | None = None
        self._folders = 0
        self._closed = False
        self._taken_signals: list[int] = []

    def take_signals(self) -> None:
        """Cleans up in the handler itself, because an exception raised from one can be swallowed wherever it lands."""
        for name in ENDING_SIGNALS.split():
            number = getattr(_signal, name, None)
            if number and _signal.getsignal(number) != _signal.SIG_IGN:  # As under nohup.
                _signal.signal(number, self.uninterrupted.on_signal)
                self._taken_signals.append(number)

    def release_signals(self) -> None:
        """For a forked child, which has nothing to clean up."""
        for number in self._taken_signals:
            _signal.signal(number, _signal.SIG_DFL)

    def folder(self) -> str:
        """A new, empty scratch folder."""
        with self.uninterrupted:
            self._refuse_if_closed()
            if self._scratch is None:
                import tempfile

                self._scratch = tempfile.mkdtemp(prefix="syclcheck-")
                self._note_change()
            self._folders += 1
            os.mkdir(path := os.path.join(self._scratch, str(self._folders)))
            return path

    def start(self, command: Sequence[str], environment: Mapping[str, str], **options: Any) -> subprocess.Popen[bytes]:
        with self.uninterrupted:
            self._refuse_if_closed()
            child = self._spawn(command, env=environment, **options)
            self.adopt(child)
            return child

    def adopt(self, child: Child) -> None:
        with self.uninterrupted:
            self._children.add(child)
            self._note_change()

    def stop(self, child: Child, thoroughly: bool = False) -> None:
        """Kills the child and whatever it started. A user's program needs the thorough search, which takes longer."""
        with self.uninterrupted:
            if child not in self._children:
                return
            self._kill(child, thoroughly)
            self._children.remove(child)
            self._note_change()
        reap(child)

    def close(self, thoroughly: bool = False) -> None:
        with self.uninterrupted:
            self._closed = True
            try:
                for child in list(self._children):
                    self.stop(child, thoroughly)
            finally:
                if self._scratch:
                    _remove(self._scratch)

    def _spawn(self, command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        import subprocess

        return subprocess.Popen(command, start_new_session=True, **options)

    def _kill(self, child: Child, thoroughly: bool) -> None:
        if child.poll() is None:
            os.kill(child.pid, getattr(_signal, "SIGKILL", _signal.SIGTERM))

    def _note_change(self) -> None:
        """Called whenever there is something new to clean up, or something less."""

    def _end_by_signal(self, number: int) -> None:
        try:
            self.close(thoroughly=True)
        finally:
            os._exit(128 + number)

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise Cancelled


def slices(seconds: float) -> Iterator[float]:
    """Short waits that add up to a time limit. They are counted, not clocked, so time spent suspended is left out."""
    while seconds > 0:
        yield min(seconds, SLICE_SECONDS)
        seconds -= SLICE_SECONDS


def reap(child: Child, seconds: float = REAP_SECONDS) -> None:
    """Waits for a child that is ending. Popen.wait's back-off would double the few milliseconds that this takes."""
    deadline = time.monotonic() + seconds
    while child.poll() is None and time.monotonic() < deadline:
        time.sleep(0.0002)


def signal_name(status: int | None) -> str | None:
    """Windows has no signals, and gives a crash a status of its own."""
    from signal import Signals

    from ..knowledge import windows

    if status is None or status >= 0:
        return windows.crash_name(status) if status and windows.is_a_crash(status) else None
    return Signals(-status).name if -status in set(Signals) else f"signal {-status}"


def cause_of_death(status: int | None) -> str:
    return signal_name(status) or f"exit status {status}"


def _remove(folder: str) -> None:
    import shutil

    # A thread that has not noticed the end yet can add a file meanwhile.
    for _ in range(3):
        if os.path.isdir(folder):
            shutil.rmtree(folder, ignore_errors=True)
