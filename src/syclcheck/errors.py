"""The errors that users are shown in place of a traceback."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class Stop(Exception):
    """Ends the run with a message that names the cause."""

    exit_status: int


class BadInput(Stop):
    """Something that the user gave cannot be used."""

    exit_status = 2


class CannotTell(Stop):
    """The machine does not leave syclcheck enough to work with, so any verdict could be wrong."""

    exit_status = 3


def suggestion(word: str, known: Iterable[str]) -> str:
    import difflib

    near = difflib.get_close_matches(word[:100], [name for name in known if name != word], n=1)
    return f" Did you mean '{near[0]}'?" if near else ""
