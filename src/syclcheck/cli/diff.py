from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from ..errors import BadInput
from . import options

if TYPE_CHECKING:
    from ..model.report import Report


@click.command(short_help="Show what differs between saved reports.")
@click.argument("paths", metavar="A B [C...]", nargs=-1, required=True, type=click.Path())
@options.output_format("table", "json")
def diff(paths: tuple[str, ...], format_name: str) -> None:
    """Show what differs between saved reports (JSON or zip), likeliest cause first.

    With more than two, it groups those that are alike and shows the odd ones out. Exit status 1 means a difference.
    """
    from ..render import differences, machine_readable
    from ..report import diff
    from . import streams

    unreadable: dict[str, str] = {}
    comparison = diff.compare(_reports(paths, unreadable), unreadable)
    if sum(len(group.reports) for group in comparison.groups) - len(unreadable) < 2:
        raise BadInput(next(iter(unreadable.values()), "it takes two reports or more"))
    if format_name == "json":
        streams.say_bytes(machine_readable.as_json(comparison))
    else:
        streams.say(streams.drawn(lambda width: differences.render(comparison, width)))
    sys.exit(int(len(comparison.groups) > 1))


def _reports(paths: Sequence[str], unreadable: dict[str, str]) -> Iterator[tuple[str, Report]]:
    """One at a time, to keep memory flat. A node that died leaves an empty or cut file, which goes in `unreadable`."""
    from ..render.inert import printable
    from ..report import reading, source

    names_differ = len(set(map(os.path.basename, paths))) == len(set(paths))
    for path in paths:
        label = printable("name", os.path.basename(path) if names_differ else path)
        with source.opened(path) as given:
            try:
                saved = reading.reports_in(source.unpacked(given))
                if not saved:
                    raise reading.no_report(given)
            except BadInput as trouble:
                unreadable[label] = printable("name", str(trouble))
                continue
        for one in saved:
            yield label if len(saved) == 1 else printable("name", one.name), one.report
