"""What `--expect` can state."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import Any, Literal

from ..errors import BadInput, suggestion
from ..knowledge import aspects
from .fact import Fact
from .selector import BACKENDS
from .versions import version_numbers

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {">=": operator.ge, "==": operator.eq, "=": operator.eq}
TYPES = ("gpu", "cpu", "accelerator", "*")
ASPECTS = sorted(aspects.NUMBERS.keys() - set(TYPES))
MEASURES = ("memory", "runtime", "driver")
FORM = re.compile(r"([\w:*]+)(?:(>=|==|=)([0-9]{1,12}(?:\.[0-9]{1,12})*)([a-z]*))?")
UNITS = {"m": 2**20, "mib": 2**20, "mb": 10**6, "g": 2**30, "gib": 2**30, "gb": 10**9}
EXAMPLES = "gpu, level_zero:gpu>=2, fp64, memory>=12G, runtime>=2025.1, driver>=1.6.32536"


class Expectation(Fact, frozen=True, kw_only=False):
    text: str
    subject: Literal["devices", "aspect", "memory", "runtime", "driver"]
    comparison: str = ">="
    wanted: tuple[int, ...] = (1,)
    backend: str = "*"
    name: str = "*"  # The device type or the aspect.

    def holds_for(self, found: tuple[int, ...]) -> bool:
        """Versions are compared as far as the expectation spells them: 2025.1.3 == 2025.1."""
        padded = (*found, *[0] * len(self.wanted))
        return COMPARISONS[self.comparison](padded[: len(self.wanted)], self.wanted)


def parse(text: str) -> Expectation:
    parts = FORM.fullmatch("".join(text.lower().split()))
    if not parts:
        raise _refusal(text, f"expected a name, or a name with >= or == and a number. Examples: {EXAMPLES}")
    name, comparison, number, unit = parts.groups()
    if name in MEASURES and not comparison:
        raise _refusal(
            text, f"it needs >= and a value. A shell takes an unquoted '>' for a redirection: write '{name}>=...'"
        )
    if name == "memory":
        return _memory(text, comparison, number, unit)
    if unit:
        raise _refusal(text, f"'{number}{unit}' is not a number")
    if name in ("runtime", "driver"):
        return Expectation(text, "runtime" if name == "runtime" else "driver", comparison, version_numbers(number))
    if name in ASPECTS and not comparison:
        return Expectation(text, "aspect", name=name)
    return _count(text, name, comparison or ">=", number or "1")


def _memory(text: str, comparison: str, number: str, unit: str) -> Expectation:
    if unit not in UNITS or number.count(".") > 1:
        raise _refusal(text, "give the size with a unit: M, G, MiB, GiB, MB or GB")
    return Expectation(text, "memory", comparison, (int(float(number) * UNITS[unit]),))


def _count(text: str, name: str, comparison: str, number: str) -> Expectation:
    backend, _, kind = (name, "", "*") if name in BACKENDS else name.rpartition(":")
    for word, known in ((backend or "*", BACKENDS), (kind, TYPES)):
        if word not in known:
            hint = suggestion(word, [*BACKENDS, *TYPES, *ASPECTS, *MEASURES])
            raise _refusal(text, f"'{word}' does not fit here.{hint} Examples: {EXAMPLES}")
    if not number.isdecimal():
        raise _refusal(text, "a count of devices is a whole number")
    return Expectation(text, "devices", comparison, (int(number),), backend or "*", kind)


def _refusal(text: str, reason: str) -> BadInput:
    return BadInput(f"--expect '{text}': {reason}")
