"""Reads what installers recorded of the packages in a Python environment. No package is imported."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ..knowledge.providers import INTELS_WHEELS
from ..model.application import Conflict
from .files import children, read_bytes, read_text

if TYPE_CHECKING:
    from packaging.requirements import Requirement

LIBRARY_IN_RECORD = re.compile(rb"\.(?:dll|pyd)," if os.name == "nt" else rb"\.so(?:\.[\d.]+)?,")
# For the markers of requirements, which are about the environment's own Python and not about syclcheck's.
Markers = dict[str, str]


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


class Distribution:
    def __init__(self, dist_info: str) -> None:
        self.dist_info = dist_info
        self.site = os.path.normpath(os.path.dirname(dist_info))
        name, _, self.version = os.path.basename(dist_info).removesuffix(".dist-info").partition("-")
        self.name = normalised(name)

    @cached_property
    def libraries(self) -> list[str]:
        """Its shared libraries and extension modules. PyTorch's record has over ten thousand other lines."""
        record = read_bytes(f"{self.dist_info}/RECORD")
        ends = (found.end() - 1 for found in LIBRARY_IN_RECORD.finditer(record))
        lines = (os.fsdecode(record[record.rfind(b"\n", 0, end) + 1 : end]) for end in ends)
        return [os.path.normpath(os.path.join(self.site, line)) for line in lines]

    @cached_property
    def own_libraries(self) -> list[str]:
        """Without those that go into the environment's lib folder, as all of a runtime's do."""
        return [path for path in self.libraries if path.startswith(self.site + os.sep)]

    @cached_property
    def modules(self) -> list[str]:
        """What can be imported of it, the likeliest first."""
        record = read_text(f"{self.dist_info}/RECORD")
        found = re.findall(r"^([^\W\d]\w*)(?:/__init__\.[\w.-]+|\.py|\.[\w.-]*(?:so|pyd)),", record, re.MULTILINE)
        return sorted(dict.fromkeys(found), key=lambda module: (not self.name.startswith(normalised(module)), module))

    @cached_property
    def startup_code(self) -> bytes:
        """Where packages load libraries by hand: each __init__.py beside one, and the helpers beside that."""
        folders = {os.path.dirname(path) for path in self.own_libraries}
        folders |= {os.path.join(self.site, module) for module in self.modules}
        return b"".join(read_bytes(path) for each in folders for path in children(each, "_") if path.endswith(".py"))

    @cached_property
    def installer(self) -> str:
        return read_text(f"{self.dist_info}/INSTALLER")

    @cached_property
    def dependencies(self) -> set[str]:
        return set(map(normalised, re.findall(r"^Requires-Dist: *([\w.-]+)", self.header, re.MULTILINE)))

    def on_intels_wheels(self, markers: Markers, with_extras: bool = False) -> list[Requirement]:
        lines = re.findall(r"^Requires-Dist: *(([\w.-]+).*)", self.header, re.MULTILINE)
        of_intels = [line for line, name in lines if INTELS_WHEELS.fullmatch(normalised(name)) or with_extras]
        requirements = _parsed(of_intels)
        return [each for each in requirements if with_extras or not each.marker or each.marker.evaluate(markers)]

    @cached_property
    def header(self) -> str:
        return read_text(f"{self.dist_info}/METADATA").replace("\r\n", "\n").partition("\n\n")[0]


class Wish(NamedTuple):
    dependant: Distribution
    requirement: Requirement

    @property
    def asker(self) -> str:
        return f"{self.dependant.name} {self.dependant.version}"

    @property
    def pin(self) -> str | None:
        """Such as 2025.3.2, or 2025 for ==2025.*."""
        pins = (each.version.removesuffix(".*") for each in self.requirement.specifier if each.operator == "==")
        return next(pins, None)

    def allows(self, release: str) -> bool:
        return self.requirement.specifier.contains(release, prereleases=True)

    def rules_out(self, pin: str) -> bool:
        is_within = f"{self.pin}.".startswith(f"{pin}.")
        return not is_within and not self.allows(pin) and not self.allows(f"{pin}.999")


def installed_in(sites: Iterable[str]) -> dict[str, Distribution]:
    found: dict[str, Distribution] = {}
    for folder in (path for site in sites for path in children(site) if _is_a_record(path)):
        distribution = Distribution(folder)
        first = found.setdefault(distribution.name, distribution)
        if first is not distribution and first.site == distribution.site:
            found[distribution.name] = max(first, distribution, key=_how_current)
    return found


def _is_a_record(path: str) -> bool:
    """pip moves a package aside under a name such as ~orch while it upgrades, and an interruption leaves that there."""
    return path.endswith(".dist-info") and os.path.basename(path)[0].isalnum()


def _how_current(distribution: Distribution) -> tuple[float, float]:
    """An interrupted upgrade or a container's layers can leave the record of another release behind."""
    record, libraries = f"{distribution.dist_info}/RECORD", distribution.libraries
    if not os.path.isfile(record):
        return -1, 0
    return sum(map(os.path.exists, libraries)) / max(len(libraries), 1), os.path.getmtime(record)


def conflicts_among(
    installed: dict[str, Distribution], users: Sequence[Distribution], markers: Markers
) -> list[Conflict]:
    """`users` are the applications. conda keeps its own packages in step, and records them in its own way."""
    dependants = [*users, *(each for name, each in installed.items() if INTELS_WHEELS.fullmatch(name))]
    asked = {each: each.on_intels_wheels(markers) for each in dependants if each.installer != "conda"}
    wishes = [Wish(who, requirement) for who, requirements in asked.items() for requirement in requirements]
    # What a wheel asks for does not count if it has to be replaced itself. Each round settles one more level.
    to_replace: set[str] = set()
    conflicts: list[Conflict] = []
    for _ in dependants:
        conflicts = _unmet(installed, [wish for wish in wishes if wish.dependant.name not in to_replace])
        settled, to_replace = to_replace, {conflict.wheel for conflict in conflicts if not conflict.held_by}
        if settled == to_replace:
            break
    return conflicts


def _unmet(installed: dict[str, Distribution], wishes: Sequence[Wish]) -> list[Conflict]:
    by_wheel: dict[str, list[Wish]] = {}
    for wish in wishes:
        by_wheel.setdefault(normalised(wish.requirement.name), []).append(wish)
    releases = {wheel: installed[wheel].version for wheel in by_wheel if wheel in installed}
    return list(filter(None, (_conflict(wheel, releases.get(wheel), asked) for wheel, asked in by_wheel.items())))


def _conflict(wheel: str, release: str | None, wishes: Sequence[Wish]) -> Conflict | None:
    unmet = [wish for wish in wishes if not release or not wish.allows(release)]
    if not unmet:
        return None
    narrowest = max(unmet, key=lambda wish: len(wish.pin or ""))
    opposed = [wish for wish in wishes if wish not in unmet and narrowest.pin and wish.rules_out(narrowest.pin)]
    return Conflict(
        wheel=wheel,
        release=release,
        requirement=f"{wheel}{narrowest.requirement.specifier}",
        required_by=tuple(dict.fromkeys(wish.asker for wish in (narrowest, *unmet))),
        held_by=tuple(wish.asker for wish in opposed),
    )


def _parsed(lines: Sequence[str]) -> list[Requirement]:
    if not lines:
        return []
    from packaging.requirements import InvalidRequirement, Requirement  # Most environments have none to parse.

    requirements = []
    for line in lines:
        try:
            requirements.append(Requirement(line))
        except InvalidRequirement:
            continue  # Installers refuse such a package today, but it may have been installed long ago.
    return requirements
