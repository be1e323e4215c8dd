"""Building blocks for the terminal. Everything is a rich Text, never markup, so outside text cannot style itself."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from rich import box
from rich.console import ConsoleOptions
from rich.table import Table
from rich.text import Text

STYLES = {
    "fail": "bold red",
    "error": "bold magenta",
    "warn": "bold yellow",
    "info": "cyan",
    "pass": "green",
    "skip": "dim",
}
CELL_STYLES = {
    **dict.fromkeys(("ok", "yes"), "green"),
    **dict.fromkeys(("busy", "busy, not tried", "yes, on OpenCL only", "yes, but not on OpenCL"), "yellow"),
    **dict.fromkeys(("NO", "MISSING", "NO PERMISSION", "NOT BUILT", "FAILS", "FAILS together"), "bold red"),
    **dict.fromkeys(("CRASHED", "HUNG", "FAILED", "WRONG"), "bold red"),
    "-": "dim",
}
BLANK = Text()


class _RuleUnderHeading(box.Box):
    def substitute(self, options: ConsoleOptions, safe: bool = True) -> box.Box:
        """In a legacy code page rich would take a box with bars between the columns."""
        return box.Box(str(self).replace("─", "-"), ascii=True) if options.ascii_only else self


RULE_UNDER_HEADING = _RuleUnderHeading(str(box.SIMPLE_HEAD))


def table(
    heading: Sequence[str], rows: Sequence[Sequence[str]], flexible: Sequence[int] = (0,), ruled: bool = True
) -> Table:
    """Only the `flexible` columns wrap, so that ids and versions stay whole."""
    made = Table(
        box=RULE_UNDER_HEADING if ruled else None,
        show_edge=False,
        pad_edge=False,
        padding=(0, 1 if ruled else 2, 0, 0),
        show_header=any(heading),
    )
    for place, title in enumerate(heading):
        longest = max((len(line) for row in (*rows, heading) for line in row[place].splitlines()), default=0)
        made.add_column(Text(title), overflow="fold", no_wrap=place not in flexible and longest < 32)
    for row in rows:
        made.add_row(*(Text(cell, CELL_STYLES.get(cell, "")) for cell in row))
    return made


def paragraph(lead: Text | str, text: str, width: int, style: str = "", commands: Sequence[str] = ()) -> Text:
    """Wraps under a hanging indent. Paths, commands and lines that must align stay whole, to be copied."""
    indent, lines = len(lead), []
    for line in text.splitlines() or [""]:
        whole = line in commands or text.endswith("^")
        room = max(width - indent, 20)
        lines += [line] if whole else textwrap.wrap(line, room, break_long_words=False, break_on_hyphens=False) or [""]
    return Text.assemble(lead, (("\n" + " " * indent).join(lines), style), no_wrap=True, overflow="ignore")
