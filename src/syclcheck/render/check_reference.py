"""The checks described, for `explain` and for docs/checks.md."""

from __future__ import annotations

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ..checks import order
from ..checks.check import Check
from ..knowledge.messages.makers import EVERY_CAUSE
from .markdown import prose
from .terminal import BLANK, paragraph, table

IN_MESSAGES = {cause.check for cause in EVERY_CAUSE}
INTRODUCTION = """# Checks

`syclcheck explain CHECK-ID` prints the same entries. `make docs` writes this page from the source.
The checks stand in the order in which they run, from the hardware up. The [glossary](glossary.md) explains the terms.
"""


def commands_of(check: Check) -> str:
    uses = {
        "probe (opt-in)" if check.opt_in else "probe": check.on_machine,
        "app": check.on_program,
        "explain": check.on_text or check.id in IN_MESSAGES or not (check.on_machine or check.on_program),
    }
    return ", ".join(command for command, used in uses.items() if used)


def fields_of(check: Check) -> dict[str, str]:
    fields = {"Symptom": check.symptom, "Cause": check.cause, "Affects": check.affects, "Fix": check.fix}
    fields |= {"Windows": check.fix_on_windows, "Only on": check.only_on.name if check.only_on else None}
    return {label: text for label, text in {**fields, "Used by": commands_of(check)}.items() if text}


def one(check: Check, width: int) -> Iterator[RenderableType]:
    yield from (paragraph(Text(f"{check.id}: ", "bold"), check.title, width), BLANK)
    for label, text in {**fields_of(check), "Links": "\n".join(check.links)}.items():
        if text:
            yield paragraph(Text(f"{label:9}", "bold"), text, width)


def index() -> Iterator[RenderableType]:
    yield table(["Check", "About"], [[check.id, check.title] for check in order.ALL], (1,))


def page() -> str:
    lines = [INTRODUCTION]
    for check in order.ALL:
        lines += [f"## {check.id}", "", f"{prose(check.title)}.", ""]
        lines += [f"- **{label}:** {prose(text)}" for label, text in fields_of(check).items()]
        lines += [*([f"- **Links:** {', '.join(check.links)}"] if check.links else []), ""]
    return "\n".join(lines)
