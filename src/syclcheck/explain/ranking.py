"""Ranks the causes of what a pasted text shows. Text is weaker than an experiment, so nothing ever passes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..advice.steps import Fix
from ..checks import order, suspects
from ..checks.check import Check, Guess
from ..checks.scope import Scope
from ..checks.suspects import Clue
from ..knowledge.messages.message import Strength
from ..model.physical import group_by

LINES_QUOTED = 3
# What an error states is nearer to it than what a listing suggests.
AFTER_MESSAGES = 1


class Suspect(NamedTuple):
    """A cause, with all that points to it."""

    check: Check
    strength: Strength
    evidence: tuple[str, ...]  # Empty if it is only among the usual causes of a symptom.
    devices: tuple[str, ...]
    fixes: Sequence[Fix]
    rank: int


def ranked(scope: Scope) -> list[Suspect]:
    """The likeliest first. Between equals the order of the checks decides, as it does on a live machine."""
    assert scope.snapshot.pasted
    clues = group_by(suspects.clues_in(scope.snapshot.pasted.excerpts, scope.traits), lambda clue: clue.check)
    found = [suspect for check in order.ALL for suspect in _suspect(scope, check, clues.get(check.id, []))]
    return sorted(found, key=lambda suspect: (-suspect.strength, -len(suspect.evidence), suspect.rank))


def _suspect(scope: Scope, check: Check, clues: Sequence[Clue]) -> Iterator[Suspect]:
    if scope.knows_system and not check.applies_to(scope.host):
        return
    guesses: list[Guess] = list(check.on_text(scope)) if check.on_text else []
    clues = [*(Clue(check.id, guess.strength, guess.reason, AFTER_MESSAGES) for guess in guesses), *clues]
    standing = [clue for clue in clues if not suspects.is_ruled_out(clue, scope.traits)]
    if not standing:
        return
    standing.sort(key=lambda clue: (-clue.strength, clue.rank))
    evidence = tuple(dict.fromkeys(clue.evidence for clue in standing if clue.evidence))
    devices = tuple(dict.fromkeys(device for guess in guesses for device in guess.devices))
    fixes = next((guess.fixes for guess in guesses if guess.fixes), ())
    yield Suspect(check, standing[0].strength, evidence[:LINES_QUOTED], devices, fixes, standing[0].rank)
