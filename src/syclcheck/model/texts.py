"""Visits every text of a report, for redaction and escaping."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from .report import Report


def texts_of(value: object, field: str = "") -> Iterator[tuple[str, str]]:
    """Every text of a report, with the name of its field."""
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, tuple):
        for item in value:
            yield from texts_of(item, field)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{field} key", key
            yield from texts_of(item, field)
    elif isinstance(value, msgspec.Struct):
        for name in value.__struct_fields__:
            yield from texts_of(getattr(value, name), name)


def map_text(report: Report, change: Callable[[str, str], str]) -> Report:
    """Applies `change(field name, text)` to every text of a report."""

    def walk(field: str, value: Any) -> Any:
        if isinstance(value, str):
            return change(field, value)
        if isinstance(value, tuple):
            return tuple(walk(field, item) for item in value)
        if isinstance(value, dict):
            return {change(f"{field} key", key): walk(field, item) for key, item in value.items()}
        if isinstance(value, msgspec.Struct):
            return type(value)(**{name: walk(name, getattr(value, name)) for name in value.__struct_fields__})
        return value

    changed: Report = walk("", report)
    return changed
