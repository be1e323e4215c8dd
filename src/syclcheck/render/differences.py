"""What `diff` prints."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Mapping

from rich.console import RenderableType
from rich.text import Text

from ..advice.shells import shell_named
from ..model.comparison import Comparison, Difference, Group
from ..model.physical import group_by
from ..phrases import counted, listed
from .inert import printable
from .terminal import BLANK, STYLES, paragraph, table

NAMES_SHOWN, BAD_NAMES_SHOWN = 2, 8
GROUPS_SHOWN, GROUPS_IN_DETAIL = 25, 2
ROWS_OF_A_CATEGORY = 2
COMMANDS_SHOWN = 3


def render(comparison: Comparison, width: int, verbose: bool, path_of: Mapping[str, str]) -> Iterator[RenderableType]:
    """`path_of` gives the file behind a label, if it holds that report alone."""
    baseline, *others = groups = comparison.groups
    total = sum(len(group.reports) for group in groups)
    if total > 2:
        yield from (_line(group, width, verbose) for group in groups[: None if verbose else GROUPS_SHOWN])
        yield BLANK
    differing = [group for group in others if group.differences and group.is_readable]
    for group in differing[: None if verbose else GROUPS_IN_DETAIL]:
        yield from (_table(group, baseline, verbose), BLANK)
    if total == 2 and others:
        yield from (*(_line(group, width, verbose) for group in groups if not group.ok), BLANK)
    if not verbose and (len(groups) > GROUPS_SHOWN or _is_shortened(differing)):
        yield Text("-v shows every group and difference.", "dim")
    yield paragraph("", _conclusion(comparison, total), width, "bold")
    to_open = [path_of.get(group.reports[0]) for group in groups if not group.ok and group.is_readable]
    if commands := [_explaining(path) for path in to_open[:COMMANDS_SHOWN] if path]:
        yield Text("To see what to do first:", "bold")
        yield paragraph("    ", "\n".join(commands), width, commands=commands)


def _explaining(path: str) -> str:
    shell = shell_named("powershell" if os.name == "nt" else "bash")
    return printable("line", shell.command(["syclcheck", "explain", f"./{path}" if path.startswith("-") else path]))


def _line(group: Group, width: int, verbose: bool) -> Text:
    label = Text("ok   ", STYLES["pass"]) if group.ok else Text("BAD  ", STYLES["fail"])
    usual = NAMES_SHOWN if group.ok else BAD_NAMES_SHOWN
    return paragraph(label, f"{listed(group.reports, len(group.reports) if verbose else usual)}: {group.cause}", width)


def _table(group: Group, baseline: Group, verbose: bool) -> RenderableType:
    rows: list[list[str]] = []
    for category, same in group_by(group.differences, lambda difference: difference.category).items():
        shown = same[: None if verbose else ROWS_OF_A_CATEGORY]
        rows += map(_row, shown)
        rows += [[f"{category}: {len(same) - len(shown)} more", "", ""]] if len(same) > len(shown) else []
    return table(["What differs", listed(baseline.reports, 1), listed(group.reports, 1)], rows, (0, 1, 2))


def _row(difference: Difference) -> list[str]:
    return [f"{difference.category}: {difference.what}", difference.baseline or "(none)", difference.value or "(none)"]


def _is_shortened(differing: list[Group]) -> bool:
    counts = (Counter(difference.category for difference in group.differences) for group in differing)
    return len(differing) > GROUPS_IN_DETAIL or any(max(count.values()) > ROWS_OF_A_CATEGORY for count in counts)


def _conclusion(comparison: Comparison, total: int) -> str:
    bad = [group for group in comparison.groups if not group.ok]
    if len(comparison.groups) == 1:
        return f"No difference between the {total} reports." + " None of them passes." * bool(bad)
    if not bad:
        return "The reports differ, but all of them pass."
    count = sum(len(group.reports) for group in bad)
    return f"{count} of {counted(total, 'report')} {'is' if count == 1 else 'are'} bad."
