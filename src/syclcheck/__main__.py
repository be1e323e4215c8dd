"""The entry point, and the one place where an error becomes a message and an exit status."""

from __future__ import annotations

import os
import sys

from .errors import CannotTell, Stop
from .processes.supervisor import SUPERVISOR


def main() -> None:
    SUPERVISOR.take_signals()
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # It was closed, and a worker's pipe must not take its number.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    try:
        status = _run()
    finally:
        SUPERVISOR.close()
    os._exit(status)  # Tearing down the interpreter would add a tenth to `list`.


def _run() -> int:
    try:
        if sys.argv[1:2] in (["list"], ["probe"]):
            from .collect.head_start import begin

            begin(sys.argv[1], sys.argv[2:])
        from .cli.group import syclcheck

        syclcheck(prog_name="syclcheck")
    except SystemExit as ending:
        return int(ending.code or 0)
    except Exception as error:
        return _tell_of(error)
    return 0


def _tell_of(error: Exception) -> int:
    import traceback

    from .cli import streams
    from .processes import limits

    if stop := error if isinstance(error, Stop) else limits.cause_of(error):
        streams.complain(f"Error: {stop}")
        return stop.exit_status
    streams.complain(
        f"{traceback.format_exc()}syclcheck: this is a fault in syclcheck, not a finding about the machine."
    )
    return CannotTell.exit_status


if __name__ == "__main__":
    main()
