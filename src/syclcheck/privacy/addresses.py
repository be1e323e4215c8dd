"""Finds the numbers that identify one machine or one card: network addresses, UUIDs and serial numbers."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Collection

from .placeholders import Match, Placeholders, replace_value, value_of

# In each, the last named group is what is replaced.
FORMS = [
    (kind, re.compile(pattern, re.IGNORECASE))
    for kind, pattern in (
        ("serial", r"serial[ _-]?(?:number|num|no)?(?:\s{0,20}[:=#]\s*|(?<=number) )(?P<it>[\w-]{4,})"),
        ("serial", r"\bS/N:? ?(?P<it>[\w-]{4,})"),
        ("uuid", r"(?<![0-9a-f])(?P<it>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32}(?![0-9a-f]))"),
        ("uuid", r"UUID\s{0,20}[:=] ?(?P<it>[0-9a-f][0-9a-f-]{7,})|\bGPU-(?P<gpu>[0-9a-f]{8,})"),
        ("email", r"(?<![\w.+-])(?P<it>[\w.+-]{1,64}@(?!\d+\.\d)[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,})"),
        ("host", r"\b(?P<it>ip(?:-\d{1,3}){4})\b"),
        ("mac", r"(?<![0-9a-f])(?P<it>[0-9a-f]{2}(?:[:-][0-9a-f]{2}){5,19})(?![0-9a-f])"),
    )
]
IPV4 = re.compile(r"(?<![\d.])(?P<it>\d{1,3}(?:\.\d{1,3}){3})(?!\d|\.\d)")
# With and without a colon that only ends the address.
IPV6 = [
    re.compile(rf"(?:(?<![\w:])|(?<=[g-z]:))(?P<it>[0-9a-f:]{{3,45}}){end}(?![\w:])", re.IGNORECASE)
    for end in ("", ":")
]
BEFORE_A_VERSION = re.compile(
    r"(?:(?:version|driver|release|build|runtime|igc|gmm|gmmlib|ocloc)\W{0,20}|\bv|[\w+][-_]|\.so\.|==)$", re.IGNORECASE
)


class Addresses:
    def __init__(self, placeholders: Placeholders, versions: Collection[str]) -> None:
        self._placeholders = placeholders
        self._versions = versions

    def hidden_in(self, text: str) -> str:
        for kind, pattern in FORMS:
            text = self._replace(pattern, kind, text)
        text = replace_value(IPV4, text, lambda found: self._hide("address", found) if self._is_ipv4(found) else None)
        for pattern in IPV6:
            text = replace_value(pattern, text, lambda found: self._hide("address", found) if _is_ipv6(found) else None)
        return text

    def _replace(self, pattern: re.Pattern[str], kind: str, text: str) -> str:
        return replace_value(pattern, text, lambda found: self._hide(kind, found))

    def _hide(self, kind: str, found: Match) -> str:
        value = value_of(found).lower()
        return self._placeholders.of(kind, value.replace("-", "") if kind == "uuid" else value)

    def _is_ipv4(self, found: Match) -> bool:
        """Intel's version numbers have four parts too."""
        address = _address(found["it"])
        if not address or found["it"] in self._versions:
            return False
        before = found.string[max(found.start() - 32, 0) : found.start()]
        is_folder = re.search(r"\w/$", before) and found.string.startswith("/", found.end())
        return address.is_private or not (is_folder or BEFORE_A_VERSION.search(before))


def _is_ipv6(found: Match) -> bool:
    """C++ names such as `add::face` parse as addresses too, but have no digit."""
    return any(map(str.isdigit, found["it"])) and _address(found["it"]) is not None


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None
