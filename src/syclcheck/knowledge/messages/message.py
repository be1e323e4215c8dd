"""What an entry in the tables of messages is made of.

A pattern is for RE2, and ignores case. A space in it stands for any white space, and " ... " for the rest of a line up
to what follows. An alternation reaches no further than the next " ... ".
"""

from __future__ import annotations

from collections.abc import Collection
from enum import IntEnum
from typing import NamedTuple

from ..traits import Trait


class Strength(IntEnum):
    REMARK = 0  # Working machines show it too.
    FAINT = 1  # The message has many causes, and this is one.
    POSSIBLE = 2  # It is a usual cause of the message.
    LIKELY = 3  # The message states it, or its maker prints it for nothing else.


class Cause(NamedTuple):
    check: str
    strength: Strength
    needs: tuple[Trait, ...] = ()
    barred_by: tuple[Trait, ...] = ()

    def given(self, *traits: Trait) -> Cause:
        """Only in a text that has all of these."""
        return self._replace(needs=traits)

    def unless(self, *traits: Trait) -> Cause:
        """Only in a text that has none of these."""
        return self._replace(barred_by=traits)

    def holds_in(self, traits: Collection[str]) -> bool:
        return all(trait in traits for trait in self.needs) and not any(trait in traits for trait in self.barred_by)


class Message(NamedTuple):
    pattern: str
    causes: tuple[Cause, ...]  # Of those of one strength, the likeliest is first.
    shows: tuple[Trait, ...]


class Maker(NamedTuple):
    """A program or library that prints messages."""

    messages: tuple[Message, ...]
    shows: tuple[Trait, ...] = ()  # What any message of its shows.
    needs: tuple[Trait, ...] = ()  # Without these in the text, its messages are about something else.


def message(pattern: str, *meanings: Cause | Trait) -> Message:
    causes = tuple(meaning for meaning in meanings if isinstance(meaning, Cause))
    return Message(pattern, causes, tuple(meaning for meaning in meanings if isinstance(meaning, Trait)))


def likely(check: str) -> Cause:
    return Cause(check, Strength.LIKELY)


def possible(check: str) -> Cause:
    return Cause(check, Strength.POSSIBLE)


def faint(check: str) -> Cause:
    return Cause(check, Strength.FAINT)


def remark(check: str) -> Cause:
    return Cause(check, Strength.REMARK)
