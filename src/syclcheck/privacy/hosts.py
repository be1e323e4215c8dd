"""Finds hosts and accounts in sentences, by their form or by the words around them."""

from __future__ import annotations

import re

from .harmless import (
    HOSTS_WITH_OWNERS,
    PROSE_WORDS,
    PUBLIC_HOSTS,
    PUBLIC_PROJECTS,
    is_extension,
    is_harmless,
    is_library,
)
from .names import Names
from .placeholders import PLACEHOLDER, Match, outside_placeholders, replace_value, value_of

URL = re.compile(
    rf"(?i)(?<![a-z0-9+.-])(?!file:)(?P<start>[a-z][a-z0-9+.-]{{1,20}}://(?:{PLACEHOLDER}@)?)"
    rf"(?P<host>[\w.-]+|{PLACEHOLDER}|\[[0-9a-f:]+\])(?P<port>:\d+)?(?P<rest>(?:{PLACEHOLDER}|[^\s'\"`<>)\]])*)"
)
_NAME = r"[^\W_][\w-]*"
_START = r"(?<![\w.-])"
_NOT_A_SYMBOL = r"(?![A-Z]+_|plt\b)"  # As memcpy@GLIBC_2.14 is.
_PORT_OR_PROCESS = r"\d{2,7}(?::\d+ |(?![\w:.]))"
_LAUNCHERS = r"(?:srun|slurmstepd): error:|(?:JOB|STEP) \S+ ON|RUNNING AT"
_HOST_LABELS = "partition|host|hostname|nodename|node|nodelist|server|machine|peer|cluster|domain|site"
_USER_LABELS = "user|username|login|logname|account|owner|group|project"
# In each, the last named group is the name.
PLACES = [
    (kind, re.compile(pattern))
    for kind, pattern in (
        ("user", rf"{_START}(?P<login>[\w.+-]{{1,64}})@(?=[^\W\d]|<){_NOT_A_SYMBOL}"),
        ("host", rf"(?<=[\w>]@){_NOT_A_SYMBOL}(?P<host>[^\W\d][\w-]*)(?!\.?[\w-])"),
        (
            "host",
            rf"{_START}(?<![:/])(?:(?P<export>{_NAME}):(?=/[^/]|~)|(?P<named>{_NAME}):(?={_PORT_OR_PROCESS}))",
        ),
        # Slurm, MPI, syslog and `ls -l` each have a place for it.
        (
            "host",
            rf"(?:{_LAUNCHERS}) (?P<job>{_NAME})(?=: task| CANCELLED|\s|$)(?! [a-z])",
        ),
        ("host", rf"\[(?P<mpi>{_NAME})\]\[\[|\d\d:\d\d:\d\d\S* (?P<syslog>{_NAME}) [\w.-]+(?:\[\d+\])?: "),
        ("user", r"(?<!\S)[-dlcb][-rwxsStT]{9}[.+]? +\d+ (?P<owner>\S+) "),
        ("name", r"(?<!\S)[-dlcb][-rwxsStT]{9}[.+]? +\d+ \S+ +(?P<group>\S+) "),
        ("host", rf"(?i)(?<![a-z])(?:{_HOST_LABELS})[\"']? ?[=:] ?[\"']?(?P<labelled>{_NAME})(?!\.?[\w-])"),
        ("user", rf"(?i)(?<![a-z])(?:{_USER_LABELS})[\"']? ?[=:] ?[\"']?(?P<labelled>{_NAME}(?:\.{_NAME})*)"),
        ("host", rf"(?i)\b(?:{_HOST_LABELS}|connect(?:ing|ion|ed)? to) [\"']?(?P<named>{_NAME})(?!\.?[\w-])"),
        ("user", rf"(?i)\b(?:user|username|account) [\"']?(?P<named>{_NAME}(?:\.{_NAME})*)"),
        ("user", r"\b[ug]id=\d+\((?P<id>[^)\s]+)\)|(?<![\w\\])(?P<domain>[A-Z][A-Z0-9-]{2,}\\(?!x[0-9a-f]{2})\w{3,})"),
        ("user", r"\b(?P<sid>S-1-(?:5-21|12-1)(?:-\d+){3,5})"),  # An account on Windows.
        # The kernel names the process that hung a GPU.
        ("name", r"\bin (?:process )?(?P<process>[^\[\n,]{1,16}) \[-?\d+\]"),
    )
]
DOTTED = re.compile(rf"{_START}(?P<name>\w[\w-]*(?:\.[\w-]+)+)(?![\w(+-])")
# Such as nid001234, login-02, x3001c0s1b0n0, gpu[017-019] or what Windows calls a new machine.
NUMBERED = re.compile(
    r"(?<![\w.:-])(?P<name>[a-z][a-z0-9-]*\[\d\d[\d,-]*\]|(?:DESKTOP|LAPTOP|WIN)-\w+|[a-z][a-z0-9-]*(?<=\d)(?![\w-]|\.\w))"
)
NODE_NAME = re.compile(r"(node|host|gpu|cpu|compute).*\d\d\]?|node.*|ip-.*")
CODE_NAME = re.compile(
    r"(gfx|0x)?[0-9a-f]+|[a-z]{3}-[a-z]\d\d|[a-z]+-?\d|i[3579]-\d+|x86-64(-v\d)?|(avx|u?int|float|sha|win)\d+"
    r"|[uif](16|32|64)"
)
PYTHON_OBJECTS = ("self", "cls", "this", "torch", "np", "numpy", "os", "sys", "dpnp", "dpctl")


class Hosts:
    def __init__(self, names: Names) -> None:
        self._names = names

    def url(self, found: Match) -> str:
        """Only a public project's address is kept whole. A repository's name can say as much as a host's."""
        host, rest = found["host"], found["rest"].rstrip(".,;")
        stop = found["rest"][len(rest) :]
        if host.lower() not in PUBLIC_HOSTS:
            host = host if host.startswith("<") else self._hidden_host(host)
        elif "?" not in rest and _is_public_page(host, rest):
            return found[0]
        rest = (
            rest
            if not rest.strip("/") or re.fullmatch(f"/{PLACEHOLDER}", rest)
            else "/" + self._names.hide("name", rest)
        )
        return found["start"] + host + (found["port"] or "") + rest + stop

    def hidden_in(self, text: str) -> str:
        text = outside_placeholders(text, lambda piece: replace_value(DOTTED, piece, self._dotted))
        for kind, pattern in PLACES:
            text = replace_value(pattern, text, lambda found, kind=kind: self._named(kind, found))  # type: ignore[misc]
        return outside_placeholders(text, lambda piece: replace_value(NUMBERED, piece, self._numbered))

    def _named(self, kind: str, found: Match) -> str | None:
        name = value_of(found)
        is_number = re.fullmatch(r"[\d.]+|0x\w+", name)
        if is_number or name.startswith("<") or is_library(name) or is_harmless(name, PROSE_WORDS):
            return None
        if re.fullmatch(r"[A-Z]+(_[A-Z0-9]+)+", name) or is_extension(name.rpartition(".")[2]):
            return None
        if found.lastgroup != "named":  # The word after "host" or "user" can be any word, so it is hidden there alone.
            self._names.learn(kind, name)
        return self._names.hide(kind, name)

    def _dotted(self, found: Match) -> str | None:
        name = value_of(found)
        stem, _, last = name.rpartition(".")
        is_version = re.match(r"v?\d+\.\d|[a-z_-]+\d*[-_]?\d+\.\d", name, re.IGNORECASE) and not last.isalpha()
        if is_version or is_library(name) or name.lower() in PUBLIC_HOSTS or is_harmless(name, PROSE_WORDS):
            return None
        if is_extension(last):
            return None if is_harmless(stem, PROSE_WORDS) else f"{self._names.hide('name', stem)}.{last}"
        if name.partition(".")[0] in PYTHON_OBJECTS and last not in ("com", "org", "net", "edu", "gov", "io"):
            return None
        is_domain = re.fullmatch(r"[a-z]{2,}\d*|[A-Z]{2,}", last) and not re.match(r"\d+\.\d", name)
        return self._hidden_host(name) if is_domain else None

    def _numbered(self, found: Match) -> str | None:
        name = value_of(found)
        if not NODE_NAME.fullmatch(name) and (CODE_NAME.fullmatch(name) or is_harmless(name, PROSE_WORDS)):
            return None
        return self._names.hide("host", name)

    def _hidden_host(self, host: str) -> str:
        first_label = host.partition(".")[0]
        if any(map(str.isdigit, first_label)):
            self._names.learn("host", first_label)
        return self._names.hide("host", host)


def _is_public_page(host: str, page: str) -> bool:
    if host.lower() not in HOSTS_WITH_OWNERS:
        return "@" not in page
    owner = page.strip("/").partition("/")[0].lower()
    return not owner or owner in PUBLIC_PROJECTS
