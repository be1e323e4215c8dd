"""Options, the settings file and the Python API all take several values in one text, with commas between."""

from __future__ import annotations

from collections.abc import Iterable

from ..errors import BadInput


def split_at_commas(texts: Iterable[str], source: str) -> tuple[str, ...]:
    """A text with no value at all is refused: it comes from a variable that is not set, and would check nothing."""
    values: list[str] = []
    for text in texts:
        parts = [part.strip() for part in text.split(",") if part.strip()]
        if not parts:
            raise BadInput(f"{source} has an empty value")
        values += parts
    return tuple(values)
