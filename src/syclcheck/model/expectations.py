"""What `--expect` can state."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..errors import BadInput, suggestion
from .abi import ABIS
from .selector import BACKENDS

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {">=": operator.ge, "==": operator.eq, "=": operator.eq}
TYPES = ("gpu", "cpu", "accelerator", "*")
ASPECTS = sorted({name for abi in ABIS.values() for name in abi.aspects} - set(TYPES))
UNITS = {"m": 2**20, "mib": 2**20, "mb": 10**6, "g": 2**30, "gib": 2**30, "gb": 10**9}
EXAMPLES = "gpu, level_zero:gpu>=2, fp64, memory>=12G, runtime>=2025.1, driver>=1.6.32536"


@dataclass(frozen=True)
class Expectation:
    text: str
    subject: str  # "devices", "aspect", "memory", "runtime" or "driver"
    comparison: str = ">="
    wanted: tuple[int, ...] = (1,)
    backend: str = "*"
    name: str = "*"  # The device type or the aspect.

    def holds_for(self, found: tuple[int, ...]) -> bool:
        """Versions are compared as far as the expectation spells them: 2025.1.3 == 2025.1."""
        padded = (*found, *[0] * len(self.wanted))
        return COMPARISONS[self.comparison](padded[: len(self.wanted)], self.wanted)


def version_numbers(version: str | None) -> tuple[int, ...]:
    dotted = re.search(r"\d{1,12}(\.\d{1,12})*", version or "")
    return tuple(map(int, dotted[0].split("."))) if dotted else ()


def parse(text: str) -> Expectation:
    def refuse(reason: str) -> BadInput:
        return BadInput(f"--expect '{text}': {reason}")

    parts = re.fullmatch(
        r"([\w:*]+)(?:(>=|==|=)([0-9]{1,12}(?:\.[0-9]{1,12})*)([a-z]*))?", "".join(text.lower().split())
    )
    if not parts:
        raise refuse(f"expected a name, or a name with >= or == and a number. Examples: {EXAMPLES}")
    name, comparison, number, unit = parts.groups()
    if name in ("memory", "runtime", "driver") and not comparison:
        raise refuse(f"it needs >= and a value. A shell takes an unquoted '>' for a redirection: write '{name}>=...'")
    if name == "memory":
        if unit not in UNITS or number.count(".") > 1:
            raise refuse("give the size with a unit: M, G, MiB, GiB, MB or GB")
        return Expectation(text, name, comparison, (int(float(number) * UNITS[unit]),))
    if unit:
        raise refuse(f"'{number}{unit}' is not a number")
    if name in ("runtime", "driver"):
        return Expectation(text, name, comparison, version_numbers(number))
    if name in ASPECTS and not comparison:
        return Expectation(text, "aspect", name=name)
    backend, _, kind = name.rpartition(":") if name not in BACKENDS else (name, "", "*")
    for word, known in ((backend or "*", BACKENDS), (kind, TYPES)):
        if word not in known:
            hint = suggestion(word, [*BACKENDS, *TYPES, *ASPECTS, "memory", "runtime", "driver"])
            raise refuse(f"'{word}' does not fit here.{hint} Examples: {EXAMPLES}")
    if number and not number.isdecimal():
        raise refuse("a count of devices is a whole number")
    return Expectation(text, "devices", comparison or ">=", (int(number or 1),), backend or "*", kind)
