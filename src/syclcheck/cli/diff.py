from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from . import options

if TYPE_CHECKING:
    from ..model.findings import Report


@click.command(short_help="Show what differs between saved reports.")
@click.argument("paths", metavar="A B [C...]", nargs=-1, required=True, type=click.Path())
@options.output_format("table", "json")
def diff(paths: tuple[str, ...], format_name: str) -> None:
    """Show what differs between saved reports (JSON or zip), likeliest cause first.

    With more than two, it groups those that are alike and shows the odd ones out. Exit status 1 means a difference.
    """
    from ..render import differences, machine_readable
    from ..render.inert import printable
    from ..report import diff, reading
    from . import streams

    if len(paths) < 2:
        raise click.UsageError("it takes two reports or more")
    names = [os.path.basename(path) for path in paths]
    labels = names if len(set(names)) == len(set(paths)) else paths

    def reports() -> Iterator[tuple[str, Report]]:
        for label, path in zip(labels, paths, strict=True):
            with reading.opened(path) as source:
                yield printable("name", label), reading.read_report(source)

    comparison = diff.compare(reports())
    if format_name == "json":
        streams.say_bytes(machine_readable.as_json(comparison))
    else:
        streams.say(streams.drawn(lambda width: differences.render(comparison, width)))
    sys.exit(int(len(comparison.groups) > 1))
