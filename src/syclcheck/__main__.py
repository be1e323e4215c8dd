"""The entry point."""

from __future__ import annotations

import os
import sys

from .errors import BadInput

INTERNAL_ERROR = 3


def main() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # It was closed, and a worker's pipe must not take its number.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    try:
        if sys.argv[1:2] in (["list"], ["probe"]):
            from .collect.head_start import begin

            begin(sys.argv[1], sys.argv[2:])
        from .cli.group import syclcheck

        syclcheck(prog_name="syclcheck")
    except (BadInput, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception:
        import traceback

        traceback.print_exc()
        print("syclcheck: this is a fault in syclcheck, not a finding about the machine.", file=sys.stderr)
        sys.exit(INTERNAL_ERROR)
    except SystemExit as ending:
        _clean_up()
        os._exit(int(ending.code or 0))  # Tearing down the interpreter would add a tenth to `list`.
    finally:
        _clean_up()


def _clean_up() -> None:
    if supervisor := sys.modules.get(f"{__package__}.collect.supervisor"):
        supervisor.SUPERVISOR.close()


if __name__ == "__main__":
    main()
