"""Tells whether SYCL devices work, why not, and what to do."""

from __future__ import annotations

from .errors import BadInput, CannotTell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from .model.report import Report

__version__ = "0.1.0"
__all__ = ["BadInput", "CannotTell", "probe"]


def probe(
    expect: Iterable[str] = (), *, select: Iterable[str] = (), ignore: Iterable[str] = (), timeout: float = 30.0
) -> Report:
    """Does what `syclcheck probe` does, for the Python environment that calls it, and prints nothing.

    Raises BadInput for an unknown check or a malformed expectation, and CannotTell if a full disk or a limit on
    processes keeps it from testing.
    """
    from . import api  # Every worker imports this module, and must stay light.

    return api.probe(expect, select, ignore, timeout)
