"""What was read from a pasted text."""

from __future__ import annotations

from .fact import Fact

OWN_FORMAT = "syclcheck"


class Pasted(Fact, frozen=True, kw_only=True):
    formats: tuple[str, ...] = ()
    variables: dict[str, str] = {}
    excerpts: dict[str, str] = {}  # For each pattern that was looked for and found, its first line.
    error_codes: tuple[str, ...] = ()
    shortened: bool = False
    complete: bool = False  # There is a listing that would show every device.
    gpus_appeared: bool = False  # An earlier listing in the text has no GPU, and the last has.
