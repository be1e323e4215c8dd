"""What a check concluded, as it is published."""

from __future__ import annotations

from typing import Literal

from .fact import Fact

Status = Literal["fail", "error", "warn", "info", "pass", "skip"]
WORST_FIRST: tuple[Status, ...] = ("fail", "error", "warn", "info", "pass", "skip")
PROBLEM_STATUSES = ("fail", "error", "warn")
# A variable causes this fault as well as conda does. Either name is taken wherever a check's id is.
NAMES_WITHOUT_CONDA = {"conda-icd": "hidden-opencl-driver"}


class Finding(Fact, frozen=True, kw_only=True):
    check: str
    status: Status
    summary: str
    evidence: tuple[str, ...] = ()
    fix: str | None = None  # Every way to mend it, best first. A command stands alone on its line.
    lines_of_first_fix: int | None = None  # Where `fix` has more ways than one.
    commands: tuple[str, ...] = ()  # The lines of the first way that are commands.
    fix_tried: bool | None = None  # Whether the problem went away under `commands`. None if they cannot be tried.
    other_commands: tuple[str, ...] = ()  # Those of the other ways.
    runtime: str | None = None
    devices: tuple[str, ...] = ()  # Device ids, or the PCI addresses of GPUs that have none.
    affects: str | None = None
    comparison: tuple[tuple[str, str], ...] = ()  # Titled texts to show side by side.
    confirm: str | None = None  # For a guess made from text: the command that would settle it.
    waived: str | None = None  # The reason given for the waiver.
    project: str | None = None  # Where the evidence says that it should be reported.
    links: tuple[str, ...] = ()

    @property
    def is_problem(self) -> bool:
        return self.status in PROBLEM_STATUSES

    @property
    def counts(self) -> bool:
        """Whether it is a problem that nobody has waived."""
        return self.is_problem and not self.waived

    @property
    def first_fix(self) -> str | None:
        return self.fix and "\n".join(self.fix.split("\n")[: self.lines_of_first_fix])

    @property
    def is_notable(self) -> bool:
        return self.status not in ("pass", "skip")

    @property
    def lines_to_paste(self) -> tuple[str, ...]:
        return (*self.commands, *self.other_commands, *([self.confirm] if self.confirm else []))
