"""Reads a text of any size once, into the same facts that a machine gives."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from msgspec.structs import replace

from ..checks import suspects
from ..checks.signs import Scanner, compiled, line_at
from ..knowledge import variables
from ..knowledge.messages.symptoms import ERROR_LINES
from ..knowledge.traits import Trait
from ..model.devices import Device
from ..model.pasted import OWN_FORMAT, Pasted
from ..model.snapshot import RuntimeFacts, Snapshot
from . import context, error_numbers, readers
from .blocks import blocks_of
from .own_output import OwnOutput
from .readers import blender, clinfo, xpu_smi
from .readers.devices import devices_of
from .readers.reader import Listing

MOST_LISTING_LINES = 3000
MOST_NUMBERS = MOST_SETTINGS = 200
# A match can span a line that the terminal wrapped.
OVERLAP = 1024
SETTING = (
    rf"({'|'.join(variables.FILTERS)})(?:=(\"[^\"\n]*\"|'[^'\n]*'|[^\s`]*)|"
    r"\s+environment\s+variable,?\s+(?:which\s+)?is\s+set\s+to[ \t]+(\S*)\.\s)"
)
# These ask a driver, which can have a GPU that SYCL does not get.
BELOW_SYCL = (clinfo.TOOL, xpu_smi.TOOL)


def read(chunks: Iterable[bytes], encoding: str, more_patterns: Sequence[str]) -> Snapshot:
    reading = _Reading(more_patterns)
    for block in blocks_of(chunks, encoding):
        reading.feed(block)
    return reading.snapshot()


class _Reading:
    def __init__(self, more_patterns: Sequence[str]) -> None:
        self._kept_patterns = (*suspects.MESSAGE_PATTERNS, *more_patterns)
        self._scanner = Scanner((*suspects.PATTERNS, *context.PATTERNS, *more_patterns))
        self._readers, self._own_output = readers.Readers(), OwnOutput()
        self._settings: dict[str, str] = {}
        self._numbers: list[str] = []
        self._lines_left = MOST_LISTING_LINES
        self._end_of_last = b""

    def feed(self, block: bytes) -> None:
        block = self._own_output.reduced(block)
        self._scanner.scan(self._end_of_last + block)
        self._end_of_last = block[-OVERLAP:]
        numbers = islice(compiled(error_numbers.PATTERN).finditer(block), MOST_NUMBERS - len(self._numbers))
        self._numbers += (found[0].decode(errors="replace") for found in numbers)
        self._read_settings(block)
        self._read_listings(block)

    def _read_settings(self, block: bytes) -> None:
        for found in islice(compiled(SETTING).finditer(block), MOST_SETTINGS):
            value = (found[2] if found[2] is not None else found[3] or b"").decode(errors="replace")
            if not re.search(r"[$%<{]", value):  # A script's or a manual's placeholder.
                self._settings[found[1].decode().upper()] = value.rstrip(".,)").strip("'\"") if found[2] else value

    def _read_listings(self, block: bytes) -> None:
        position = 0
        while self._lines_left and (found := compiled(readers.LINES).search(block, position)):
            skipped = block[position : max(block.rfind(b"\n", position, found.start()), position)].rstrip(b" \t\n>")
            previous_line = line_at(skipped, len(skipped) - 1)[0] if skipped else ""
            line, position = line_at(block, found.start())
            self._readers.feed(line, previous_line)
            self._lines_left = 0 if self._readers.is_full else self._lines_left - 1

    def snapshot(self) -> Snapshot:
        codes = tuple(dict.fromkeys(filter(None, map(error_numbers.decode, self._numbers))))
        self._scanner.scan("\n".join([*codes, ""]).encode())
        found, listings = self._scanner.found, self._readers.finish()
        devices = devices_of(listings[0].devices) if listings else []
        is_complete = bool(listings) and listings[0].is_whole
        has_gpu = any(device.is_gpu for device in devices)
        lacks_gpu = is_complete and not has_gpu
        others = _gpus_below_sycl(listings[1:])

        traits = suspects.traits_in(found, self._traits_of_listings(listings, devices, others, lacks_gpu))
        if traits.isdisjoint([Trait.WINDOWS, Trait.LINUX]) and self._readers.gpus:
            traits.add(Trait.LINUX)
        error_lines = (found[pattern].excerpt for pattern in ERROR_LINES if pattern in found)
        pasted = Pasted(
            formats=(*(listing.tool for listing in listings), *([OWN_FORMAT] if self._own_output.was_seen else [])),
            context=tuple(trait.value for trait in Trait if trait in traits),
            details=context.details_of(found),
            variables=self._settings,
            excerpts={pattern: found[pattern].excerpt for pattern in self._kept_patterns if pattern in found},
            error_line=next(error_lines, self._readers.trouble),
            error_codes=codes,
            unclaimed_gpus=tuple(self._readers.unclaimed),
            shortened=not self._lines_left,
            complete=is_complete,
            gpus_appeared=has_gpu and any(listing.had_no_gpu for listing in listings),
        )
        facts = RuntimeFacts(devices=tuple(devices), driver_only_devices=() if has_gpu else tuple(others))
        return Snapshot(host=context.host_of(found, traits, self._readers.gpus), runtimes=(facts,), pasted=pasted)

    def _traits_of_listings(
        self, listings: Sequence[Listing], devices: Sequence[Device], others: Sequence[Device], lacks_gpu: bool
    ) -> set[Trait]:
        tools = [listing.tool for listing in listings]
        given, others = ([], [*devices, *others]) if tools and tools[0] in BELOW_SYCL else (devices, others)
        traits = {
            *context.system_of(self._scanner.found),
            *context.traits_of_devices(given, others, self._readers.gpus),
        }
        shown = {
            Trait.SYCL: Trait.ON_OPENCL in traits or any(tool not in (clinfo.TOOL, blender.TOOL) for tool in tools),
            Trait.NO_DEVICE: lacks_gpu,
            Trait.FILTERED: bool(self._settings),
        }
        return traits | {trait for trait, is_shown in shown.items() if is_shown}


def _gpus_below_sycl(listings: Sequence[Listing]) -> list[Device]:
    gpus = [gpu for each in listings if each.tool in BELOW_SYCL for gpu in devices_of(each.devices) if gpu.is_gpu]
    return [
        replace(gpu, id=f"{gpu.backend}-only:{place}", physical_id=f"driver{place}") for place, gpu in enumerate(gpus)
    ]
