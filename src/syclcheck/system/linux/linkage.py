"""Asks the system's loader what a file would load, as `ldd -r` does. None of the file's code runs."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from ...model.runtime import Linkage
from ...processes import commands
from ...processes.supervisor import Supervisor, signal_name
from .loader import DYNAMIC_LOADER

TRACE_SECONDS = 30
RESOLVED = re.compile(r"\t(?P<name>\S+) => (?:not found|(?P<path>.*) \(0x\w+\))")


def trace(supervisor: Supervisor, path: str, environment: Mapping[str, str]) -> Linkage:
    tracing = {name: value for name, value in environment.items() if not name.startswith("LD_DEBUG")}
    tracing |= {"LD_TRACE_LOADED_OBJECTS": "1", "LD_WARN": "1", "LD_BIND_NOW": "1"}
    try:
        ended = commands.ask(supervisor, [DYNAMIC_LOADER, path], tracing, TRACE_SECONDS)
    except (FileNotFoundError, PermissionError) as error:
        return Linkage(path=path, refusal=f"The system's loader could not be asked: {error}")
    resolved: dict[str, str | None] = {}
    problems = []
    for line in ended.output.splitlines():
        if library := RESOLVED.fullmatch(line):
            resolved.setdefault(library["name"], library["path"] and os.path.realpath(library["path"]))
        elif not line.startswith("\t") and "no version information" not in line:
            problems.append(" ".join(line.removeprefix(f"{path}: ").split()))
    refusal = None
    if ended.status != 0:
        last_words = problems[-1] if problems else "it gave no answer"
        refusal = f"The system's loader stopped: {signal_name(ended.status) or last_words}"
    return Linkage(path=path, resolved=resolved, problems=tuple(dict.fromkeys(problems)), refusal=refusal)


def files_tried(supervisor: Supervisor, path: str, environment: Mapping[str, str]) -> list[str]:
    """For a file on which the loader stops before it can list anything: the libraries that it had found by then."""
    if not os.access(DYNAMIC_LOADER, os.X_OK):
        return []
    tracing = {name: value for name, value in environment.items() if name != "LD_DEBUG_OUTPUT"}
    tracing |= {"LD_TRACE_LOADED_OBJECTS": "1", "LD_DEBUG": "libs"}
    ended = commands.run(supervisor, [DYNAMIC_LOADER, path], tracing, TRACE_SECONDS, "/", commands.ANSWER_BYTES_KEPT)
    return list(dict.fromkeys(filter(os.path.isfile, re.findall("trying file=(.+)", ended.output))))
