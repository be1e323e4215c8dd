"""Replaces what identifies a person or a machine. It works on the report, so every format made from that is covered."""

from __future__ import annotations

import getpass
import ipaddress
import os
import re
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from ..model.findings import Report, map_text

# Fields that hold syclcheck's own words.
OWN_FIELDS = frozenset(
    """check status outcome experiment state origin backend type id physical_id selector parent devices targets aspects
    hidden_by choices links affects signal created syclcheck_version architecture address pci_address""".split()  # noqa: SIM905
) | {"variables key", "environment key", "choices key", "libraries key"}
VERSION_FIELDS = (
    "version",
    "driver_version",
    "platform_version",
    "ip_version",
    "packages",
    "python_packages",
    "kernel",
)
# Names that identify nobody, and whose removal would damage paths and messages.
COMMON_NAMES = frozenset(
    """root user admin runner ubuntu debian fedora arch linux localhost localdomain intel oneapi sycl opencl gpu cpu dev
    lib usr opt test build docker python conda device driver kernel""".split()  # noqa: SIM905
)
HARDWARE_WORD = re.compile(
    r"[a-z]?\d+[a-z]?|(gfx|mi|rtx)\d+\w?|arc|iris|xe|uhd|max|pro|flex|core|xeon|ultra|graphics|data|center|amd|"
    r"epyc|ryzen|radeon|"
    r"nvidia|geforce|rtx|tesla|level|zero|runtime|unified",
    re.IGNORECASE,
)
PUBLIC_HOSTS = ("github.com", "gitlab.com", "intel.com", "khronos.org", "llvm.org", "codeplay.com", "nvidia.com")

# In each, the group `it` is what is replaced.
_NOT_IN_WORD = r"(?<![A-Za-z0-9])"
HOME_FOLDER = re.compile(r"(?:/home\d*|/Users|/users|[A-Za-z]:\\+Users|/run/media)[/\\]+(?P<it>[^/\\\s:'\"`;,<>()]+)")
PATTERNS = [
    ("secret", r"(?<=://)(?P<it>[^\s/]{0,1000}:[^\s]{0,1000}|[^\s/]{1,1000})(?=@[\w.\[-])"),
    (
        "secret",
        r"(?:token|secret|passw(?:or)?d|pwd|api.?key|access.?key|\bsig(?:nature)?|credentials?|\bauth)\w{0,20}[\"']?"
        r"[ \t]{0,9}[=:](?!:)[ \t]{0,9}[\"']?(?P<it>[^\s&\"'<]+)|\b(?:Bearer|Basic) (?P<it2>[\w.~+/=-]{8,})",
    ),
    ("secret", r"--(?:[a-z]{1,20}-){0,2}(?:token|secret|password|key) +(?P<it>[^\s<-]\S*)"),
    ("secret", rf"{_NOT_IN_WORD}(?P<it>(?:gh[pousr]_|github_pat_|hf_|glpat-|sk-|xox[bp]-|AKIA)[\w-]{{16,}})"),
    (
        "serial",
        r"serial[ _-]?(?:number|num|no)?(?:\s*[:=#]\s*|(?<=number) )(?P<it>[\w-]{4,})|\bS/N:? ?(?P<it2>[\w-]{4,})",
    ),
    ("uuid", r"(?<![0-9a-f])(?P<it>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32}(?![0-9a-f]))"),
    ("uuid", r"UUID\s{0,20}[:=] ?(?P<it>[0-9a-f][0-9a-f-]{7,})"),
    ("email", r"(?<![\w.+-])(?P<it>[\w.+-]{1,64}@(?!\d+\.\d)[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,})"),
    ("mac", r"(?<![0-9a-f])(?P<it>[0-9a-f]{2}(?:[:-][0-9a-f]{2}){5,19})(?![0-9a-f])"),
]
PATH_PART = re.compile(r"(?<=/)(?P<it>[\w.-]+)")
URL_HOST = re.compile(r"://(?:<[\w-]+>@)?(?P<it>[a-z0-9][\w.-]*)", re.IGNORECASE)
IPV4 = re.compile(r"(?<![\d.])(?P<it>\d{1,3}(?:\.\d{1,3}){3})(?!\d|\.\d)")
# With and without a colon that only ends the address.
IPV6 = [
    re.compile(rf"(?:(?<![\w:])|(?<=[g-z]:))(?P<it>[0-9a-f:]{{3,45}}){end}(?![\w:])", re.IGNORECASE)
    for end in ("", ":")
]
BEFORE_A_VERSION = re.compile(
    r"(?:(?:version|driver|release|build|runtime|igc|ocloc)\W{0,20}|\bv|[\w+][-_]|\.so\.|==)$", re.IGNORECASE
)


class Identity(NamedTuple):
    users: Iterable[str]
    hosts: Iterable[str]
    home: str


def this_machine() -> Identity:
    users = [os.environ.get(name, "") for name in ("USER", "LOGNAME", "USERNAME", "SUDO_USER")]
    with suppress(KeyError, OSError, ImportError):  # Containers often run with an id that has no name.
        users.append(getpass.getuser())
        import pwd

        users.append(pwd.getpwuid(os.getuid()).pw_name)
    hosts = [socket.gethostname(), *(os.environ.get(name, "") for name in ("HOSTNAME", "SLURMD_NODENAME"))]
    return Identity(users, hosts, os.path.expanduser("~"))


def redact(report: Report, identity: Identity) -> Report:
    return replace(map_text(report, Redactor(report, identity).redact), redacted=True)


class Redactor:
    def __init__(self, report: Report, identity: Identity) -> None:
        self._placeholders: dict[str, dict[str, str]] = {}
        self._versions: set[str] = set()
        self._patterns = [(kind, re.compile(pattern, re.IGNORECASE)) for kind, pattern in PATTERNS]
        home = identity.home.rstrip("/\\")
        self._names = dict.fromkeys([*identity.users, os.path.basename(home)], "user")
        for host in identity.hosts:
            short, _, domain = host.partition(".")
            self._names |= dict.fromkeys([host, short, domain], "host")
        self._colleagues: set[str] = set()
        map_text(report, self._learn)
        self._names = {
            name.lower(): kind for name, kind in self._names.items() if name[1:] and name.lower() not in COMMON_NAMES
        }
        homes = {re.escape(path) for path in (home, os.path.realpath(home or "/")) if path[1:]}
        self._home = re.compile(rf"(?<![\w.-])(?:{'|'.join(homes) or '(?!)'})(?![\w.-])")
        self._name = _any_of(self._names)
        devices = (*report.all_devices, *report.stand_ins)
        products = {text for d in devices for text in (d.name, d.platform, d.vendor, d.id) if text}
        products |= {report.host.cpu, *(gpu.name for gpu in report.host.gpus), "Level Zero", "level_zero"}
        # A user called max or a host called b580 leaves product names alone.
        kept = [text for text in products if all(map(HARDWARE_WORD.fullmatch, self._name.findall(text)))]
        kept += [version for version in self._versions if re.fullmatch(r"[\d.+_-]+", version)]
        self._kept = re.compile(f"({'|'.join(map(re.escape, sorted(filter(None, kept), key=len, reverse=True)))})")

    def redact(self, field: str, text: str) -> str:
        if field in OWN_FIELDS or not text:
            return text
        text = self._home.sub("~", text)
        for kind, pattern in self._patterns:
            text = self._replace(pattern, kind, text)
        text = self._replace(HOME_FOLDER, "user", text)
        # A name seen under /home may be any word, such as "shared", so it is looked for in paths alone.
        text = self._replace(PATH_PART, "user", text, lambda found: found["it"] in self._colleagues)
        text = self._replace(URL_HOST, "host", text, _is_private_host)
        text = self._replace(IPV4, "address", text, self._is_ipv4)
        for pattern in IPV6:
            text = self._replace(pattern, "address", text, _is_ipv6)
        if not self._name.search(text):
            return text
        pieces = re.split(r"(<[a-z]+-\d+>)", text)
        return "".join(piece if place % 2 else self._without_names(piece) for place, piece in enumerate(pieces))

    def _learn(self, field: str, text: str) -> str:
        if field in VERSION_FIELDS:
            self._versions.update(re.findall(r"\d+(?:\.\d+)+", text))
        self._colleagues |= set(HOME_FOLDER.findall(text)) - COMMON_NAMES
        return text

    def _without_names(self, text: str) -> str:
        spans = [found.span() for found in self._kept.finditer(text)]

        def placeholder(found: re.Match[str]) -> str:
            inside = any(start <= found.start() and found.end() <= end for start, end in spans)
            return found[0] if inside else self._placeholder(self._names.get(found[0].lower(), "user"), found[0])

        return self._name.sub(placeholder, text)

    def _is_ipv4(self, found: re.Match[str]) -> bool:
        address = _address(found["it"])
        if not address or found["it"] in self._versions:
            return False
        before, after = (
            found.string[max(found.start() - 32, 0) : found.start()],
            found.string[found.end() : found.end() + 1],
        )
        is_folder = re.search(r"\w/$", before) and after == "/"
        return address.is_private or not (is_folder or BEFORE_A_VERSION.search(before))

    def _replace(
        self, pattern: re.Pattern[str], kind: str, text: str, applies: Callable[[re.Match[str]], bool] | None = None
    ) -> str:
        def swap(found: re.Match[str]) -> str:
            if applies and not applies(found):
                return found[0]
            start, end = found.span(found.lastgroup or 0)
            return text[found.start() : start] + self._placeholder(kind, text[start:end]) + text[end : found.end()]

        return pattern.sub(swap, text)

    def _placeholder(self, kind: str, value: str) -> str:
        known = self._placeholders.setdefault(kind, {})
        key = value if kind == "secret" else value.lower().replace("-", "") if kind == "uuid" else value.lower()
        return known.setdefault(key, f"<{kind}-{len(known) + 1}>")


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    """A long name is found anywhere. A short one could be part of any word, so it must stand apart from letters."""
    ordered = sorted(names, key=len, reverse=True)
    forms = [re.escape(name) if len(name) > 5 else rf"(?<![a-z]){re.escape(name)}(?![a-z])" for name in ordered]
    return re.compile("|".join(forms) or "(?!)", re.IGNORECASE)


def _is_private_host(found: re.Match[str]) -> bool:
    is_public = any(f".{found['it']}".endswith(f".{host}") for host in PUBLIC_HOSTS)
    return not is_public and not IPV4.fullmatch(found["it"])


def _is_ipv6(found: re.Match[str]) -> bool:
    """C++ names such as `add::face` parse as addresses too, but have no digit."""
    return any(map(str.isdigit, found["it"])) and _address(found["it"]) is not None


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None
