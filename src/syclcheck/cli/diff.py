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

THE_FILE = "the file"
ABSENT = f"{THE_FILE} does not exist"


@click.command(short_help="Show what differs between saved reports.")
@click.argument("paths", metavar="A B [C...]", nargs=-1, required=True, type=click.Path())
@options.output_format("table", "json")
@options.verbose
def diff(paths: tuple[str, ...], format_name: str, verbose: bool) -> None:
    """Show what differs between saved reports (JSON or zip), likeliest cause first.

    With more than two, it gives each group of like nodes a line with its first cause. Exit status 1 means a difference.
    """
    from ..render import differences, machine_readable
    from ..report import diff
    from . import streams

    unreadable: dict[str, str] = {}
    labels = _labels(paths)
    comparison = diff.compare(_reports(paths, labels, unreadable), unreadable)
    total = sum(len(group.reports) for group in comparison.groups)
    # Among many, a file that cannot be read is a bad node. Of two, it is more likely a slip.
    if total == len(unreadable) or total < (3 if unreadable else 2):
        troubles = (
            trouble.replace(THE_FILE, path, 1) for path, label in labels.items() if (trouble := unreadable.get(label))
        )
        raise BadInput(next(troubles, "it takes two reports or more"))
    if format_name == "json":
        streams.say_bytes(machine_readable.as_json(comparison))
    else:
        path_of = {label: path for path, label in labels.items()}
        streams.say(streams.drawn(lambda width: differences.render(comparison, width, verbose, path_of)))
    sys.exit(int(len(comparison.groups) > 1))


def _labels(paths: Sequence[str]) -> dict[str, str]:
    from ..render.inert import printable

    names_differ = len(set(map(os.path.basename, paths))) == len(set(paths))
    return {path: printable("name", os.path.basename(path) if names_differ else path) for path in paths}


def _reports(paths: Sequence[str], labels: dict[str, str], unreadable: dict[str, str]) -> Iterator[tuple[str, Report]]:
    """One at a time, to keep memory flat. A node that died leaves an empty or cut file, which goes in `unreadable`."""
    from ..render.inert import printable
    from ..report import reading, source

    for path in paths:
        label = labels[path]
        try:
            with source.opened(path) as given:
                if not (saved := reading.reports_in(source.unpacked(given))):
                    raise reading.no_report(given)
        except BadInput as trouble:
            # With no name in it, the nodes that have one trouble make one group.
            words = str(trouble).replace(path, THE_FILE, 1) if os.path.lexists(path) or path == "-" else ABSENT
            unreadable[label] = printable("name", words)
            continue
        for one in saved:
            yield label if len(saved) == 1 else printable("name", one.name), one.report
