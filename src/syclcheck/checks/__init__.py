"""Pure functions from a Snapshot to findings. Each topic's module lists its checks in CHECKS, and is found by that."""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterable
from functools import cache

from ..errors import BadInput, suggestion
from .base import Check


@cache
def catalog() -> dict[str, Check]:
    """Every check by id, from the bottom of the stack up."""
    names = sorted(name[:-3] for name in os.listdir(__path__[0]) if name.endswith(".py") and name[0].isalpha())
    modules = (importlib.import_module(f"{__name__}.{name}") for name in names)
    checks: list[Check] = [check for module in modules for check in getattr(module, "CHECKS", ())]
    return {check.id: check for check in sorted(checks, key=lambda check: check.layer)}


def named(ids: Iterable[str], where: str) -> list[Check]:
    for check_id in (ids := list(ids)):
        if check_id not in catalog():
            hint = suggestion(check_id, catalog()) or " `syclcheck explain` lists them."
            raise BadInput(f"{where}: there is no check '{check_id}'.{hint}")
    return [check for check in catalog().values() if check.id in ids]
