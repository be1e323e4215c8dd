"""What the commands are given of the machine that they run on."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ..collect.pool import WorkerPool
    from ..processes.worker_start import StartedWorker
    from ..system.protocol import System


class Machine:
    def __init__(self, system: System, early_worker: StartedWorker | None) -> None:
        self.system = system
        self._early_worker = early_worker

    @cached_property
    def pool(self) -> WorkerPool:
        from ..collect.pool import WorkerPool

        return WorkerPool(self.system, self._early_worker)


pass_machine = click.make_pass_decorator(Machine)
