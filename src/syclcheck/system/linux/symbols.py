"""Whether a wheel of the wrong release lacks a symbol that an application needs. The system's loader is asked."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

from ...model.runtime import Linkage
from ...processes.supervisor import Supervisor
from ..distributions import Distribution
from . import linkage
from .dynamic import Loader

# Each takes the loader up to half a second, and those that load the most cover the libraries of the others.
EXTENSIONS_TRACED = 3
# Python's own symbols come from the interpreter, which is not there.
UNDEFINED = re.compile(r"undefined symbol: (?!_?Py)(?P<symbol>[^\s,]+).* \((?P<file>/.+)\)")


class SymbolCheck:
    def __init__(
        self, supervisor: Supervisor, environment: Mapping[str, str], loader: Loader, extensions: Sequence[str]
    ) -> None:
        self._supervisor, self._environment, self._loader = supervisor, environment, loader
        self._closures = {path: loader.closure(path) for path in extensions}
        self._traces: dict[str, Linkage] = {}

    def lacking_in(self, wheel: Distribution | None) -> str | None:
        """Only the files that link the wheel count. Others may get symbols from what their package loads first."""
        names = set(map(os.path.basename, wheel.libraries if wheel else ()))
        users = [path for path, each in self._closures.items() if names & each.found.keys() and not each.missing]
        users.sort(key=lambda path: -len(self._closures[path].found))
        traces = (trace for trace in map(self._trace, users[:EXTENSIONS_TRACED]) if all(trace.resolved.values()))
        for undefined in filter(None, (UNDEFINED.fullmatch(line) for trace in traces for line in trace.problems)):
            file = self._loader.read(undefined["file"])
            if file and names.intersection(file.needed):
                return f"{os.path.basename(undefined['file'])}: undefined symbol: {undefined['symbol']}"
        return None

    def _trace(self, path: str) -> Linkage:
        if path not in self._traces:
            self._traces[path] = linkage.trace(self._supervisor, path, self._environment)
        return self._traces[path]
