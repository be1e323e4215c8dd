"""What was read from a pasted text."""

from __future__ import annotations

from .fact import Fact

OWN_FORMAT = "syclcheck"


class Pasted(Fact, frozen=True, kw_only=True):
    formats: tuple[str, ...] = ()  # The tools whose listings it has. The report's devices are the first's.
    context: tuple[str, ...] = ()  # Its traits (knowledge/traits.py).
    details: dict[str, str] = {}  # Versions and names, such as PyTorch's release.
    variables: dict[str, str] = {}
    excerpts: dict[str, str] = {}  # For each message that was looked for and found, its first line.
    error_line: str | None = None  # The most telling of the lines that state an error.
    error_codes: tuple[str, ...] = ()
    unclaimed_gpus: tuple[str, ...] = ()  # The addresses of those that lspci shows with no kernel driver.
    shortened: bool = False
    complete: bool = False  # There is a listing that would show every device.
    gpus_appeared: bool = False  # An earlier listing in the text has no GPU, and the last has.
