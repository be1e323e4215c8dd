"""Reads device listings line by line: sycl-ls since 2020, clinfo -l, dpctl and llama.cpp."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from ..model.devices import Device
from .devices import backend_name, finish, split_description

_TYPES = "cpu|gpu|acc|fpga|host|accelerator|unknown|custom"
_FIELDS = (
    r"Type|Version|Name|Vendor|Driver|DeviceID|Aspects|Architecture|Backend|Devices|Num\s+Devices|"
    r"Filter\s+string|Driver\s+version"
)
# The lines worth handing to ListingReader; an RE2 pattern.
LISTING_LINE = (
    rf"\[[a-z_]+:(?:{_TYPES}|\d+)[\]:]|Platforms?\s*(?:\[#|#|:\s*\d|\d+\s*::)|Device\s+\[?#\d|\bSYCL\d+:|"
    r"No\s+platforms\s+found|"
    rf"(?-i:\b(?:{_FIELDS})(?:[ \t]*:[ \t]|[ \t][ \t]|\t))|(?-i:\b(?:Name|Version|Backend|Filter string|"
    r"Driver version) \S)|"
    r"(?-i:\b(?:CPU|GPU|ACC|HOST)\s*:\s).*\d\s*\[|dpctl\.SyclDevice\s|_XpuDeviceProperties\(|"
    r"\|\s*\d+\s*\|[^|\n]*\|\s*\d+\.\d+\s*\||"
    r"#\s+\d+\s*\n|sub_group_sizes:|compute\s+capability|Number\s+of\s+platforms\s+0"
)

MOST_DEVICES = 256
Facts = dict[str, Any]
# Where several tools are in one text, the first of these that lists a device is taken.
PRECEDENCE = ("sycl-ls", "sycl-ls --verbose", "dpctl", "llama.cpp", "llama.cpp --list-devices", "PyTorch", "clinfo")


class ListingReader:
    def __init__(self) -> None:
        self.formats: dict[str, list[Facts]] = {}
        self._platform: Facts = {}
        self._platforms = 0
        self._open: Facts | None = None  # What the lines of fields that follow describe.
        self._nested = ""
        self._loose: Facts = {}  # Fields outside any platform, as dpctl prints for one device.
        self._block = 0
        self._reported_none = False
        self._platforms_left = 0
        self.had_no_gpu = False  # In a run before the last.
        rules: dict[str, Callable[..., None]] = {
            rf"\|\s*\d+\s*\|\s*\[(\w+):({_TYPES}):(\d+)\]\s*\|([^|]*)\|(.*)": self._llama_row,
            rf"\[(\w+):({_TYPES})(?::(\d+))?\](?:\s*\[\w+:(\d+)\])?\s*(.*)": self._terse,
            r"(?:\[(\w+):\d+\] ?|^)(CPU|GPU|ACC|HOST) ?: (.*\d ?\[.*)": self._terse_until_2021,
            r"\| ?(\d+) ?\|([^|]*[A-Za-z]{3}[^|]*)\| ?\d+\.\d+ ?\|(?: ?\d+ ?\|){4}": self._llama_short,
            r"dpctl\.SyclDevice \[backend_type\.(\w+), device_type\.(\w+), (.*?)\] at 0x": self._dpctl_object,
            r"Properties\(name='(.*?)', platform_name='(.*?)'(?:.*?driver_version='(.*?)')?": self._pytorch,
            r"Platforms: ?(\d{1,4})$": self._count_platforms,
            r"No platforms found": lambda: self._found_nothing("sycl-ls"),
            r"Number of platforms 0$": lambda: self._found_nothing("clinfo"),
            r"Platform\s+\[#(\d+)\]": lambda number: self._open_platform("sycl-ls --verbose", number == "1"),
            r"Platform\s+(\d+)\s*::": lambda number: self._open_platform("dpctl", number == "0"),
            r"Platform\s+#(\d+):\s*(.+)": self._clinfo_platform,
            r"Device\s+#\d+:\s*(.+)": self._clinfo_device,
            r"Device\s+\[#\d+\]|^#\s+\d+$": self._open_device,
            r"SYCL(\d+):\s*(.+?)\s*\(\d+\s*MiB": self._llama_short,
            r"Device\s+(\d+):\s*([^,]+),\s*compute\s+capability\s+\d+\.\d+(?:,?$|, max)": self._llama_short,
            rf"\b({_FIELDS}|sub_group_sizes)(?:\s*:|\s(?!version))\s*(.*)": self._field,
        }
        self._rules = [(re.compile(pattern), handle) for pattern, handle in rules.items()]

    def feed(self, line: str, follows_directly: bool) -> None:
        self._block += not follows_directly
        line = " ".join(line.split())
        for pattern, handle in self._rules:
            if found := pattern.search(line):
                handle(*found.groups())
                return

    @property
    def is_full(self) -> bool:
        return any(len(listed) >= MOST_DEVICES for listed in self.formats.values())

    @property
    def is_complete(self) -> bool:
        """Whether a device that is absent from the text can be taken as absent from the machine."""
        best = self._best_format()
        if best == "sycl-ls --verbose":
            return self._platforms_left <= 0
        return self._reported_none if best is None else not self.formats[best][0].get("alone")

    def devices(self) -> list[Device]:
        best = self._best_format()
        listed = self.formats[best] if best else []
        detailed = self.formats.get("sycl-ls --verbose", [])
        if listed is not detailed:
            # The verbose part repeats the terse lines in order, and is often cut short.
            for facts, more in zip(listed, detailed, strict=False):
                if more.get("driver_version") == facts.get("driver_version") and more.get("name"):
                    facts |= {name: value for name, value in more.items() if name not in ("backend", "type")}
        return finish([facts for facts in listed if "type" in facts or facts.get("name")])

    def gpus_of_clinfo(self) -> list[Device]:
        return [
            replace(d, id=f"opencl-only:{place}", physical_id=f"clinfo{place}")
            for place, d in enumerate(finish(self.formats.get("clinfo", [])))
            if d.is_gpu
        ]

    def _best_format(self) -> str | None:
        return next((name for name in PRECEDENCE if self.formats.get(name)), None)

    def _found_nothing(self, name: str) -> None:
        self.had_no_gpu = True
        self._reported_none = True
        self.formats.setdefault(name, [])

    def _count_platforms(self, count: str) -> None:
        self._platforms_left = int(count)
        if not self._platforms_left:
            self._found_nothing("sycl-ls --verbose")

    def _dpctl_object(self, backend: str, kind: str, name: str) -> None:
        self._add("dpctl", {"backend": backend, "type": kind, "name": name, "alone": True})

    def _pytorch(self, name: str, platform: str, driver_version: str | None) -> None:
        self._add("PyTorch", {"name": name, "platform": platform, "driver_version": driver_version, "type": "gpu"})

    def _add(self, name: str, facts: Facts) -> None:
        """A device that comes again shows that the current block of lines is another run. The last is kept."""
        listed = self.formats.setdefault(name, [])
        key = (
            facts.get("backend"),
            facts.get("number") or facts.get("name") or object(),
            facts.get("type") if name == "llama.cpp" else None,
        )
        same_block = [other for other in listed if other.get("block") == self._block]
        # Under a filter there are no numbers, and like devices in one block have equal lines.
        earlier = listed if facts.get("number") is not None else listed[: len(listed) - len(same_block)]
        if name != "clinfo" and any(other.get("key") == key for other in earlier):
            self.had_no_gpu |= not any(other.get("type") == "gpu" for other in listed[: len(listed) - len(same_block)])
            listed[:] = [] if any(other["key"] == key for other in same_block) else same_block
        listed.append(facts | {"key": key, "block": self._block})

    def _terse(self, backend: str, kind: str, number: str | None, later_number: str | None, rest: str) -> None:
        if "|" in rest or ", " not in rest:
            return  # A mention of a device, or a line cut before its name.
        number = number or later_number
        facts = {"backend": backend_name(backend), "type": kind, "number": number, **split_description(rest)}
        listed = self.formats.get("sycl-ls", [])
        if number is None and listed and listed[-1].get("number") is not None:
            return  # A filtered run says less than the whole one before it.
        if number is not None and listed and listed[-1].get("number") is None:
            listed.clear()
        self._add("sycl-ls", facts | {"selects": number is not None})

    def _terse_until_2021(self, backend: str | None, kind: str, rest: str) -> None:
        """It names the platform but not the device, and its numbers repeat."""
        described = split_description(rest, has_name=False)
        self._add("sycl-ls", {**({"backend": backend} if backend else {}), "type": kind, **described})

    def _llama_row(self, backend: str, kind: str, number: str, name: str, rest: str) -> None:
        cells = [cell.strip() for cell in rest.split("|")]
        if len(cells) > 2 or len(name.strip()) > 1:  # The table of options repeats the devices, with Y or N.
            driver = {"driver_version": cells[5]} if len(cells) > 6 else {}
            facts = {"backend": backend_name(backend), "type": kind, "number": number, "name": name, **driver}
            self._add("llama.cpp", facts | {"version": cells[0], "selects": backend.endswith("level_zero")})

    def _llama_short(self, number: str, name: str) -> None:
        self._add("llama.cpp --list-devices", {"backend": None, "number": number, "name": name})

    def _open_platform(self, name: str, is_first: bool) -> None:
        if is_first:
            self.formats[name] = []
        self.formats.setdefault(name, [])
        self._platforms_left -= 1
        self._platforms += 1
        self._nested, self._platform = name, {"platform_index": self._platforms}
        self._open = self._platform

    def _open_device(self) -> None:
        if self._nested in ("sycl-ls --verbose", "dpctl"):
            self._open = dict(self._platform)
            self.formats[self._nested].append(self._open)

    def _clinfo_platform(self, number: str, name: str) -> None:
        self._open_platform("clinfo", number == "0")
        self._platform["platform"], self._open = name, None

    def _clinfo_device(self, name: str) -> None:
        if self._nested == "clinfo":
            self._add("clinfo", {**self._platform, "backend": "opencl", "name": name})

    def _field(self, label: str, value: str) -> None:
        # Under a filter, sycl-ls leaves out the line that opens each device.
        if label == "Type" and self._open is not None and (self._open is self._platform or "type" in self._open):
            self._open_device()
        if self._open is None:
            self._loose[label] = value
            if label == "Filter string" and "Name" in self._loose:
                described = {"name": self._loose["Name"], "driver_version": self._loose.get("Driver version")}
                self._add("dpctl", {**described, "filter": value, "alone": True})
            return
        if self._open is self._platform:
            fields = {
                "Name": "platform",
                "Version": "platform_version",
                "Vendor": "platform_vendor",
                "Backend": "backend",
            }
        else:
            version = "driver_version" if self._nested == "dpctl" else "version"
            fields = {"Name": "name", "Version": version, "Vendor": "vendor", "Type": "type", "Filter string": "filter"}
            fields |= {"Driver": "driver_version", "Driver version": "driver_version", "Architecture": "architecture"}
            fields |= {"DeviceID": "device_id", "Aspects": "aspects", "sub_group_sizes": "sub_group_sizes"}
        if label in fields:
            self._open.setdefault(fields[label], value)
