"""Phrases that several checks share."""

from __future__ import annotations

from collections.abc import Iterable

from ..model.devices import Device
from ..model.failure import Failure
from ..model.physical import group_by
from ..model.results import Outcome
from ..phrases import listed

LINES_QUOTED = 6


def device_names(devices: Iterable[Device]) -> str:
    return listed(device.name or device.id for device in devices)


def each_once(devices: Iterable[Device]) -> str:
    """A GPU that two backends show is named by the first."""
    return listed(same[0].label for same in group_by(devices, lambda device: device.physical_id).values())


def first_words(message: str) -> str:
    """A message's first lines, or its first line and its first compiler error if that comes later."""
    lines = [line.strip() for line in message.splitlines() if line.strip()]
    error = next((line for line in lines[1:] if "error:" in line), None)
    return f"{lines[0]} ... {error}" if error else " ".join(lines[:LINES_QUOTED])


def what_happened(failure: Failure | None) -> str:
    """Ends a sentence whose subject is what was tried, as in "The build crashed (SIGSEGV) at the step 'build'"."""
    if not failure:
        return "worked"
    words = first_words(failure.message)
    during = f" at the step '{failure.place}'" if failure.step else ""
    if failure.kind == "crashed":
        return f"crashed ({failure.signal}){during}" + (f": {words}" if words else "")
    if failure.kind in ("hung", "failed", "error"):
        return f"{'hung' if failure.kind == 'hung' else 'failed'}{during}: {words}"
    return f"gave {words}" if failure.kind == "wrong" else words


def load_error(load: Outcome) -> str:
    """The loader's words. A file that is cut short gives none, as it crashes the loader."""
    if load.died:
        return f"loading it {what_happened(load.failure)}. The file, or one that it needs, may be damaged."
    return message_of(load.failure)


def message_of(failure: Failure | None) -> str:
    return failure.message if failure else ""
