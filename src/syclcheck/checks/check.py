"""What a check is made of, and what it gives."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Literal

import msgspec

from ..advice.steps import Fix, Step, fix
from ..knowledge.messages.message import Strength
from ..knowledge.systems import Conventions
from ..model.host import Host
from ..model.plan import Experiment
from ..model.results import VariableChanges
from .problems import Problem

if TYPE_CHECKING:
    from .scope import Scope

LLVM, COMPUTE_RUNTIME = "intel/llvm", "intel/compute-runtime"


# What is so of a verdict's devices. How much it matters is for grading.py to say.
Claim = Literal[
    "broken",  # Programs go wrong on them. With no device named, on all.
    "missing",  # They are there, but a fault keeps them from programs.
    "limit",  # Programs cannot use them, by somebody's choice or by design.
    "latent",  # There is a real defect, which breaks no ordinary program here.
    "unknown",  # syclcheck could not tell.
    "note",
    "pass",
    "skip",
]


class Verdict(msgspec.Struct, frozen=True):
    """What a check says. The judge makes a Finding of it."""

    claim: Claim
    summary: str
    evidence: Sequence[str] = ()  # Empty lines are dropped.
    fixes: Sequence[Fix] = ()  # Ways to mend it, best first. With none, a problem gets the check's general advice.
    devices: Sequence[str] = ()
    comparison: tuple[tuple[str, str], ...] = ()
    project: str | None = None
    # Changes of variables that should mend it, best first. The first that does so when tried becomes the first fix.
    remedies: Sequence[VariableChanges] = ()
    # The problems that this is about. If earlier checks account for all of them, this one becomes a skip.
    about: Sequence[Problem] = ()
    # Further problems that follow from this one.
    explains: Sequence[Problem] = ()


class Guess(msgspec.Struct, frozen=True):
    """What the listings and versions in a pasted text suggest. Its messages are in knowledge/messages."""

    strength: Strength
    reason: str
    devices: Sequence[str] = ()
    fixes: Sequence[Fix] = ()


class Check(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    id: str
    title: str
    symptom: str
    cause: str
    fix: str  # General advice, for the reference and for pasted text.
    fix_on_windows: str | None = None  # If it differs.
    # In place of those two where the system is known, so that commands can be written for it.
    advice: Callable[[Scope], Sequence[Fix]] | None = None
    only_on: Conventions | None = None  # The fault does not occur on another system.
    examined_only_on: Conventions | None = None  # Elsewhere it is known from text alone.
    links: tuple[str, ...] = ()
    affects: str | None = None
    project: str | None = None
    experiments: tuple[Experiment, ...] = ()
    # It explains how these went if another check asks for them, and asks itself only when --select names it.
    experiments_if_named: tuple[Experiment, ...] = ()
    opt_in: bool = False
    on_machine: Callable[[Scope], Iterable[Verdict]] | None = None
    on_program: Callable[[Scope], Iterable[Verdict]] | None = None
    on_text: Callable[[Scope], Iterable[Guess]] | None = None
    confirm: str | None = None  # The command that would settle a guess.

    def applies_to(self, host: Host) -> bool:
        return self.only_on in (None, host.conventions)

    def examines(self, host: Host) -> bool:
        return self.applies_to(host) and self.examined_only_on in (None, host.conventions)

    def fix_for(self, host: Host) -> str:
        return (host.is_windows and self.fix_on_windows) or self.fix

    def advice_for(self, scope: Scope) -> Sequence[Fix]:
        """For a cause that is only suspected."""
        return self.advice(scope) if self.advice else [fix(self.fix_for(scope.host))]


def always(*steps: Step) -> Callable[[Scope], Sequence[Fix]]:
    """Advice that is the same for every machine."""
    return lambda _: [fix(*steps)]


def github(*references: str) -> tuple[str, ...]:
    """From owner/repository#number."""
    return tuple(f"https://github.com/{reference.replace('#', '/issues/')}" for reference in references)
