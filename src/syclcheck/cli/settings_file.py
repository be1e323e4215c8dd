"""Finds [tool.syclcheck], and refuses settings that look as if they applied but would not."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import BadInput

# The others are left to the command line: a checked-out project must not choose what is loaded, or risk a GPU reset.
KEYS = ("select", "ignore", "expect", "fail-on", "timeout", "waive")
TABLE = ("tool", "syclcheck")
PROJECT_FILE = "pyproject.toml"
FILES_NOT_READ = ("syclcheck.toml", ".syclcheck.toml", ".syclcheck.yml", ".syclcheck.yaml", ".syclcheckrc")
SHARED_FILES_NOT_READ = ("setup.cfg", "tox.ini")
OWN_SECTION = re.compile(rb"^\[(tool[:.])?syclcheck\]", re.MULTILINE)
LEAST_LIKENESS = 0.75


class SettingsFile(NamedTuple):
    path: Path
    table: dict[str, Any]


def named(path: str) -> SettingsFile:
    found = _read(Path(path), must_be_toml=True)
    if not found:
        raise BadInput(f"{path} has no [tool.syclcheck] table")
    return found


def nearest() -> SettingsFile | None:
    """The first pyproject.toml that has the table, from the working directory up to the repository's root."""
    found: list[SettingsFile] = []
    for folder in _folders_up_to_the_root():
        _refuse_files_not_read(folder)
        if os.path.lexists(folder / PROJECT_FILE) and (file := _read(folder / PROJECT_FILE, must_be_toml=False)):
            found.append(file)
    for outer in found[1:]:
        _refuse_shadowing(found[0], outer)
    return found[0] if found else None


def _folders_up_to_the_root() -> Iterator[Path]:
    here = Path.cwd()
    for folder in (here, *here.parents):
        yield folder
        if (folder / ".git").exists():
            return


def _read(path: Path, must_be_toml: bool) -> SettingsFile | None:
    import tomli

    content = path.read_bytes()
    text = content.decode(json.detect_encoding(content), errors="replace")
    try:
        document = tomli.loads(text)
    except (tomli.TOMLDecodeError, RecursionError) as error:
        if not must_be_toml and "sycl" not in text.lower():
            return None  # Another project's trouble.
        raise BadInput(f"{path} is not valid TOML: {error}") from None
    for name, table in _tables(document):
        if name != TABLE and _is_meant_for_syclcheck(name, table):
            raise BadInput(f"{path}: syclcheck does not read [{'.'.join(name)}]. Name the table [tool.syclcheck].")
    tools = document.get("tool")
    if not isinstance(tools, dict) or "syclcheck" not in tools:
        return None
    if not isinstance(tools["syclcheck"], dict):
        raise BadInput(f"{path}: tool.syclcheck must be one table, written [tool.syclcheck]")
    return SettingsFile(path, tools["syclcheck"])


def _tables(table: dict[str, Any], name: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
    """Every table at any depth with its dotted name, but for those inside [tool.syclcheck]."""
    for key, value in table.items():
        for inner in value if isinstance(value, list) else [value]:
            if isinstance(inner, dict) and name != TABLE:
                yield (*name, key), inner
                yield from _tables(inner, (*name, key))


def _is_meant_for_syclcheck(name: tuple[str, ...], table: dict[str, Any]) -> bool:
    """A dependency on syclcheck is a table of that name too, but holds none of its settings."""
    if not {_letters(key) for key in table} & {_letters(key) for key in KEYS}:
        return len(name) <= 2 and _letters(name[-1]) == "syclcheck" and _letters(name[0]).startswith(("tool", "sycl"))
    spellings = name[-1], "".join(name[-2:])
    return any(SequenceMatcher(None, _letters(word), "syclcheck").ratio() >= LEAST_LIKENESS for word in spellings)


def _letters(key: str) -> str:
    return re.sub("[^a-z]", "", key[:100].lower())


def _refuse_files_not_read(folder: Path) -> None:
    for name in FILES_NOT_READ:
        if (folder / name).is_file():
            raise BadInput(
                f"{folder / name} is not read unless --config names it. "
                "Add that option, or move the settings to [tool.syclcheck] in pyproject.toml."
            )
    for path in (folder / name for name in SHARED_FILES_NOT_READ):
        if path.is_file() and OWN_SECTION.search(path.read_bytes()):
            raise BadInput(f"{path} is not read. Move its syclcheck section to [tool.syclcheck] in pyproject.toml.")


def _refuse_shadowing(inner: SettingsFile, outer: SettingsFile) -> None:
    if lost := [key for key in outer.table if key not in inner.table]:
        raise BadInput(
            f"[tool.syclcheck] in {inner.path} would hide '{lost[0]}', which {outer.path} sets. "
            f"Set '{lost[0]}' in both, or choose one file with --config."
        )
