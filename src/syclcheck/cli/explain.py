from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

import click

from . import options

if TYPE_CHECKING:
    from ..checks.check import Check


@click.command(short_help="Diagnose a pasted log or a saved report, or describe a check.")
@click.argument("subject", metavar="[FILE|-|CHECK-ID]", required=False, shell_complete=options.complete_check)
@options.output_format("table", "json", "markdown")
@options.verbose
def explain(subject: str | None, format_name: str, verbose: bool) -> None:
    """Diagnose pasted text (sycl-ls, clinfo -l, dpctl, llama.cpp, errors) or show a saved report.

    Given a check's id, it describes it. With no argument it reads a pipe, or on a terminal lists the checks.
    """
    from ..checks import order
    from ..errors import BadInput, suggestion
    from ..explain import subjects
    from ..report.presentable import presentable
    from . import publishing

    if subject is None and sys.stdin.isatty():
        _list_checks()
        return
    subject = "-" if subject is None else subject
    if subject in order.BY_NAME and not os.path.isfile(subject):
        _describe(order.BY_NAME[subject], format_name)
        return
    if subject != "-" and not os.path.exists(subject):
        raise BadInput(f"'{subject}' is neither a file nor a check.{suggestion(subject, order.BY_ID)}")
    publishing.show(presentable(subjects.explain_file(subject)), format_name, verbose)


def _list_checks() -> None:
    from ..render import check_reference
    from . import streams

    streams.say(streams.drawn(lambda width: check_reference.index()))


def _describe(check: Check, format_name: str) -> None:
    from ..explain import subjects
    from ..render import check_reference
    from . import publishing, streams

    if format_name == "table":
        streams.say(streams.drawn(lambda width: check_reference.one(check, width)))
    else:
        publishing.show(subjects.describe_check(check), format_name)
