"""Keeps a driver that crashes from leaving a core dump, or a crash report, on the machine."""

import sys


def forbid_core_dumps() -> None:
    """Children inherit this. Linux hands dumps to apport or systemd-coredump even at a limit of 0, but never at 1."""
    if sys.platform == "linux":
        import resource

        hard_limit = resource.getrlimit(resource.RLIMIT_CORE)[1]
        resource.setrlimit(resource.RLIMIT_CORE, (1 if hard_limit else 0, hard_limit))
