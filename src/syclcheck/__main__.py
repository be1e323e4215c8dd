"""The entry point."""

from __future__ import annotations

import os
import sys

from .errors import BadInput

INTERNAL_ERROR = 3


def main() -> None:
    try:
        if sys.argv[1:2] in (["list"], ["probe"]):
            from .collect.head_start import begin

            begin(sys.argv[1], sys.argv[2:])
        from .cli.group import syclcheck

        syclcheck(prog_name="syclcheck")
    except BadInput as error:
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
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(int(ending.code or 0))  # Tearing down the interpreter would add a tenth to `list`.
    finally:
        _clean_up()


def _clean_up() -> None:
    if supervisor := sys.modules.get(f"{__package__}.collect.supervisor"):
        supervisor.SUPERVISOR.close()


if __name__ == "__main__":
    main()
