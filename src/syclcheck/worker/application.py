"""Runs in the user's own interpreter: imports a package, and follows its recipe on each device.

Each step is written down before it is taken, so that the parent can tell where a crash came, and start again after it.
"""

from __future__ import annotations

import json
import os
import sys
import traceback
from importlib import import_module

from ..knowledge.applications import EXPECTED_SUM, recipe_for


def main(diary: str, module_name: str, *done: str) -> None:
    def note(**event: object) -> None:
        with open(diary, "a") as file:
            print(json.dumps(event), file=file)

    recipe = recipe_for(module_name)
    try:
        note(step="import")
        module = import_module(module_name)
        note(step="list SYCL devices")
        for device in recipe.devices(module) if recipe else ():
            if recipe and device not in done:
                note(step="launch", device=device)
                total = recipe.compute(module, device)
                note(device=device, wrong=None if total == EXPECTED_SUM else f"{total}, not {EXPECTED_SUM}")
        note(finished=True)
    except BaseException as error:
        traceback.print_exc()
        note(error=_first_cause(error))
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # Drivers' exit handlers are slow, and some crash.


def _first_cause(error: BaseException) -> str:
    """Packages such as NumPy wrap the loader's one line in a page of advice."""
    while error.__cause__:
        error = error.__cause__
    return "".join(traceback.format_exception_only(type(error), error)).strip()
