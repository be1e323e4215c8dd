"""Cleans up after SIGKILL, which syclcheck cannot catch: a shell waits on a pipe that closes when syclcheck dies."""

from __future__ import annotations

import os

# Each briefing is two lines that replace the last: the children's sessions, and the scratch folder.
_SCRIPT = """
while read -r listed && IFS= read -r folder; do sessions=$listed scratch=$folder; done
for leader in $sessions; do kill -s KILL -- "-$leader" "$leader"; done
for stat in /proc/[0-9]*/stat; do
  read -r line <"$stat" || continue
  set -- ${line##*) }
  case " $sessions " in *" $4 "*) kill -s KILL "${line%% *}" ;; esac
done
case $scratch in /*/syclcheck-*|/syclcheck-*) rm -rf "$scratch" || { sleep 1; rm -rf "$scratch"; } ;; esac
"""
SIGKILL = 9


class Janitor:
    def __init__(self) -> None:
        self._pid: int | None = None
        self._pipe: int | None = None

    def brief(self, sessions: list[int], scratch: str | None) -> None:
        folder = scratch if scratch and "\n" not in scratch else ""
        try:
            pipe = self._start() if self._pipe is None else self._pipe
            os.write(pipe, os.fsencode(f"{' '.join(map(str, sessions))}\n{folder}\n"))
        except OSError:
            pass  # With no shell, or no process to spare, the run goes on without this last resort.

    def dismiss(self) -> None:
        if self._pid:
            os.kill(self._pid, SIGKILL)
            try:  # noqa: SIM105
                os.waitpid(self._pid, 0)
            except ChildProcessError:
                pass  # A program that calls syclcheck may ignore SIGCHLD.
            self._pid = None
        if self._pipe is not None:
            os.close(self._pipe)
            self._pipe = None

    def _start(self) -> int:
        theirs, self._pipe = os.pipe()
        streams = [
            (os.POSIX_SPAWN_DUP2, theirs, 0),
            *((os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)),
        ]
        environment = {"PATH": os.confstr("CS_PATH") or os.defpath}
        try:
            # A group of its own, so that it outlives a SIGKILL sent to syclcheck's.
            self._pid = os.posix_spawn("/bin/sh", ["sh", "-c", _SCRIPT], environment, file_actions=streams, setpgroup=0)
        finally:
            os.close(theirs)
        return self._pipe
