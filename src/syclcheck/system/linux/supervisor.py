"""Ends whole trees of processes, forbids their core dumps, and keeps the janitor informed."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os

from ...core_dumps import forbid_core_dumps
from ...processes.supervisor import Supervisor
from .janitor import Janitor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...processes.supervisor import Child


class LinuxSupervisor(Supervisor):
    def __init__(self) -> None:
        super().__init__()
        self._janitor = Janitor()

    def take_signals(self) -> None:
        super().take_signals()
        # If the parent left this ignored, the kernel would discard how each child ended.
        _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
        forbid_core_dumps()

    def close(self, thoroughly: bool = False) -> None:
        with self.uninterrupted:
            super().close(thoroughly)
            self._janitor.dismiss()

    def _kill(self, child: Child, thoroughly: bool) -> None:
        if child.returncode is None:
            _kill(child.pid)  # A child that was just forked has no group of its own yet.
        _kill(-child.pid)
        if thoroughly:  # Shells and `timeout` start process groups of their own, but stay in the session.
            for pid in _processes_in_session(child.pid):
                _kill(pid)

    def _note_change(self) -> None:
        self._janitor.brief([child.pid for child in self._children], self._scratch)


def _kill(pid: int) -> None:
    try:  # noqa: SIM105
        os.kill(pid, _signal.SIGKILL)
    except OSError:
        pass  # It has ended already.


def _processes_in_session(session: int) -> list[int]:
    members = []
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
        try:
            if name.isdecimal() and os.getsid(int(name)) == session:
                members.append(int(name))
        except OSError:
            continue
    return members
