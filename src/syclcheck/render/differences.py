"""What `diff` prints."""

from __future__ import annotations

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ..model.comparison import Comparison
from ..phrases import counted
from .terminal import BLANK, paragraph, table

NAMES_SHOWN = 20
GROUPS_SHOWN = 25


def render(comparison: Comparison, width: int) -> Iterator[RenderableType]:
    baseline, *others = comparison.groups
    total = sum(len(group.reports) for group in comparison.groups)
    if not others:
        yield Text(f"No difference between the {total} reports.")
        return
    if total > 2:
        yield from (paragraph(Text("Most alike  ", "bold"), _names(baseline.reports), width), BLANK)
    for group in others[:GROUPS_SHOWN]:
        if total > 2:
            yield paragraph(Text("Odd out     ", "bold yellow"), _names(group.reports), width)
        heading = ["What", *(("most alike", "odd out") if total > 2 else (baseline.reports[0], group.reports[0]))]
        rows = [[f"{d.category}: {d.what}", d.baseline or "(none)", d.value or "(none)"] for d in group.differences]
        yield from (table(heading, rows, (0, 1, 2)), BLANK)
    if others[GROUPS_SHOWN:]:
        yield Text(f"{counted(len(others) - GROUPS_SHOWN, 'more group')}; --format json has them all.")


def _names(reports: list[str]) -> str:
    more = f" and {len(reports) - NAMES_SHOWN} more" if len(reports) > NAMES_SHOWN else ""
    return f"{counted(len(reports), 'report')}: {', '.join(reports[:NAMES_SHOWN])}{more}"
