from __future__ import annotations

import os
import sys

import click

from . import options


@click.command(short_help="Diagnose a pasted log or a saved report, or describe a check.")
@click.argument("subject", metavar="[FILE|-|CHECK-ID]", required=False, shell_complete=options.complete_check)
@options.output_format("table", "json", "markdown")
@options.verbose
def explain(subject: str | None, format_name: str, verbose: bool) -> None:
    """Diagnose pasted text (sycl-ls, clinfo -l, dpctl, llama.cpp, errors) or show a saved report.

    Given a check's id, it describes it. With no argument it reads a pipe, or on a terminal lists the checks.
    """
    from .. import checks
    from ..errors import BadInput, suggestion
    from . import publishing, running, streams

    if subject is None and sys.stdin.isatty():
        from ..render import check_reference

        streams.say(streams.drawn(lambda width: check_reference.index()))
    elif subject in checks.catalog() and not os.path.isfile(subject or ""):
        check = checks.catalog()[subject or ""]
        if format_name == "table":
            from ..render import check_reference

            streams.say(streams.drawn(lambda width: check_reference.one(check, width)))
        else:
            publishing.show(running.describe(check), format_name)
    elif subject not in (None, "-") and not os.path.exists(subject or ""):
        raise BadInput(f"'{subject}' is neither a file nor a check.{suggestion(subject or '', checks.catalog())}")
    else:
        publishing.show(running.explain(subject or "-"), format_name, verbose)
