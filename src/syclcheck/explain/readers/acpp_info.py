"""acpp-info, which lists the devices of AdaptiveCpp, another implementation of SYCL."""

from __future__ import annotations

from .reader import Listed, Reader, Rules

TOOL = "acpp-info"
BACKENDS = {"OpenMP": "omp", "Level Zero": "level_zero"}


class AcppInfo(Reader):
    LINES = r"Loaded\s+backend\s+\d|Found\s+device:"

    def __init__(self) -> None:
        super().__init__(TOOL)
        self._backend: str | None = None

    def openings(self) -> Rules:
        return {r"Loaded backend (\d+): ?(.+)": self._open_backend}

    def fields(self) -> Rules:
        return {r"Found device: ?(.+)": self._add}

    def _open_backend(self, number: str, name: str) -> None:
        if number == "0":
            self.listings[0].devices = []
        self._backend = BACKENDS.get(name, name.lower())

    def _add(self, name: str) -> None:
        self.listings[0].devices.append(Listed(self._backend, "cpu" if self._backend == "omp" else None, name))
