"""What a reader of one tool's output is made of, and what it gives."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from ...model.host import PciGpu

Rules = Mapping[str, Callable[..., None]]


@dataclass
class Listed:
    """A device, as far as a listing describes it."""

    backend: str | None = None
    type: str | None = None
    name: str | None = None
    number: str | None = None
    selects: bool = False  # Whether ONEAPI_DEVICE_SELECTOR takes that number.
    driver_version: str | None = None
    version: str | None = None
    vendor: str | None = None
    platform: str | None = None
    platform_index: int | None = None
    platform_version: str | None = None
    platform_vendor: str | None = None
    architecture: str | None = None
    device_id: str | None = None
    aspects: str | None = None
    sub_group_sizes: str | None = None
    block: int = 0  # Lines that follow each other directly have the same number.

    def fill(self, **values: str | None) -> None:
        """Keeps what it has: a line of another tool's can look like a field of this one's."""
        for name, value in values.items():
            if getattr(self, name) is None:
                setattr(self, name, value)


@dataclass
class Listing:
    """The last run of one tool in a text."""

    tool: str
    devices: list[Listed] = field(default_factory=list)
    found_nothing: bool = False
    is_whole: bool = True  # Whether a device that it lacks is absent from the machine.
    had_no_gpu: bool = False  # In a run before the last.

    def add(self, device: Listed) -> None:
        """A device that comes again shows that the current block of lines is another run."""
        same_block = [other for other in self.devices if other.block == device.block]
        before = self.devices[: len(self.devices) - len(same_block)]
        # Under a filter there are no numbers, and like devices in one block have equal lines.
        if any(_is_same(device, other) for other in (self.devices if device.number is not None else before)):
            self.had_no_gpu |= not any(other.type == "gpu" for other in before)
            self.devices = [] if any(_is_same(device, other) for other in same_block) else same_block
        self.devices.append(device)

    def note_empty_run(self) -> None:
        self.found_nothing = self.had_no_gpu = True


def _is_same(one: Listed, other: Listed) -> bool:
    # llama.cpp counts within each type.
    key, other_key = ((each.backend, each.type, each.number or each.name) for each in (one, other))
    return key == other_key and bool(key[-1])


class Reader:
    """It gets the lines that its LINES finds, with each run of white space made one space."""

    LINES: ClassVar[str]  # For RE2. It may find more than the rules take.

    def __init__(self, *tools: str) -> None:
        self.listings = [Listing(tool) for tool in tools]
        self.gpus: list[PciGpu] = []
        self.unclaimed: list[str] = []  # The addresses of GPUs that have no kernel driver.
        self.trouble: str | None = None  # A line that shows that something is wrong, but not what.
        self.block = 0
        self.previous_line = ""
        self._openings, self._fields = self.openings(), self.fields()

    def openings(self) -> Rules:
        """The lines that only this tool prints. Each handler gets its pattern's groups."""
        raise NotImplementedError

    def fields(self) -> Rules:
        """Lines that are this tool's only after one of its openings."""
        return {}

    def finish(self) -> None:
        """After the last line."""

    @property
    def has_fields(self) -> bool:
        return bool(self._fields)

    def opens_with(self, line: str) -> bool:
        return bool(re.search("|".join(self._openings), line))

    def take(self, line: str, as_field: bool) -> None:
        for pattern, handle in (self._fields if as_field else self._openings).items():
            if found := re.search(pattern, line):
                handle(*found.groups())
                return
