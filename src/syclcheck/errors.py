"""The error that users are shown in place of a traceback."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class BadInput(Exception):
    """Something that the user gave cannot be used; the message names the cause. Ends in exit status 2."""


def suggestion(word: str, known: Iterable[str]) -> str:
    import difflib

    near = difflib.get_close_matches(word[:100], [name for name in known if name != word], n=1)
    return f" Did you mean '{near[0]}'?" if near else ""
