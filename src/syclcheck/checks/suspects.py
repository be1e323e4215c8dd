"""Which causes the messages in a text point to, in the light of all else that the text shows."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..knowledge import traits as known
from ..knowledge.messages import symptoms
from ..knowledge.messages.makers import MAKERS
from ..knowledge.messages.message import Cause, Maker, Message, Strength
from ..knowledge.traits import Trait
from .signs import Scanner

MESSAGE_PATTERNS = tuple(message.pattern for maker in MAKERS for message in maker.messages)
PATTERNS = (*MESSAGE_PATTERNS, *known.SHOWN_BY.values(), *symptoms.ERROR_LINES)


class Clue(NamedTuple):
    """One reason to suspect a cause."""

    check: str
    strength: Strength
    evidence: str = ""  # Empty for one of the usual causes of a symptom.
    rank: int = 0  # Among the causes that the same evidence points to.


def traits_in(found: Collection[str], others: Iterable[Trait] = ()) -> set[Trait]:
    """`found` are the patterns that a text has, and `others` what is known of it in other ways."""
    traits = {*others, *(trait for trait, pattern in known.SHOWN_BY.items() if pattern in found)}
    if Trait.ADAPTIVECPP in traits:
        traits.add(Trait.SYCL)
    if Trait.SYCL in traits or traits.isdisjoint(known.OTHER_STACKS):
        traits.add(Trait.MAY_BE_SYCL)
    if Trait.CRASH in traits or any(pattern in found for pattern in symptoms.ERROR_LINES):
        traits.add(Trait.ERROR)
    # Twice, as some messages count only once another has shown that the text is about SYCL.
    for _ in range(2):
        for maker, message in list(_messages_in(found, traits)):
            traits.update(maker.shows, message.shows)
    return traits


def clues_in(excerpts: Mapping[str, str], traits: Collection[str]) -> Iterator[Clue]:
    for _, message in _messages_in(excerpts, traits):
        yield from _clues(message.causes, traits, excerpts[message.pattern])
    for symptom, causes in symptoms.CAUSES_OF.items():
        if symptom in traits:
            yield from _clues(causes, traits)


def line_showing(trait: Trait, excerpts: Mapping[str, str], traits: Collection[str]) -> str | None:
    return next((excerpts[each.pattern] for _, each in _messages_in(excerpts, traits) if trait in each.shows), None)


def is_ruled_out(clue: Clue, traits: Collection[str]) -> bool:
    if clue.strength == Strength.LIKELY:
        return False
    is_of_another_maker = Trait.INTEL not in traits and (Trait.NVIDIA in traits or Trait.AMD in traits)
    if is_of_another_maker and clue.check in symptoms.OF_INTELS_GPUS:
        return True
    return any(clue.check in checks for trait, checks in symptoms.RULED_OUT_BY.items() if trait in traits)


def clues_in_output(output: str) -> list[Clue]:
    """For a program that was run to test SYCL. The strongest is first."""
    scanner = Scanner(PATTERNS)
    scanner.scan(f"{output}\n".encode(errors="replace"))
    excerpts = {pattern: sighting.excerpt for pattern, sighting in scanner.found.items()}
    traits = traits_in(excerpts, [Trait.ERROR])
    if Trait.MAY_BE_SYCL in traits:
        traits = traits_in(excerpts, [*traits, Trait.SYCL])
    # A crash alone says too little about a program that may have nothing to do with SYCL.
    clues = [clue for clue in clues_in(excerpts, traits - {Trait.CRASH}) if clue.strength > Strength.REMARK]
    return sorted(clues, key=lambda clue: (-clue.strength, clue.rank))


def _messages_in(found: Collection[str], traits: Collection[str]) -> Iterator[tuple[Maker, Message]]:
    for maker in MAKERS:
        if all(trait in traits for trait in maker.needs):
            yield from ((maker, message) for message in maker.messages if message.pattern in found)


def _clues(causes: Sequence[Cause], traits: Collection[str], evidence: str = "") -> Iterator[Clue]:
    holding = (cause for cause in causes if cause.holds_in(traits))
    return (Clue(cause.check, cause.strength, evidence, rank) for rank, cause in enumerate(holding))
