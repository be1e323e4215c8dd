"""What `syclcheck.probe` does. Drivers load only in child processes, and no signal or stream is touched."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from . import pipeline
from .collect.pool import WorkerPool
from .errors import BadInput
from .model.comma_lists import split_at_commas
from .model.report import Report
from .processes import limits
from .report.presentable import presentable
from .system import this_system


def probe(expect: Iterable[str], select: Iterable[str], ignore: Iterable[str], timeout: float) -> Report:
    if not timeout > 0:
        raise BadInput("timeout must be more than 0 seconds")
    request = pipeline.ProbeRequest(
        timeout=timeout,
        expect=_each(expect, "expect"),
        select=_each(select, "select"),
        ignore=_each(ignore, "ignore"),
        python_prefix=sys.prefix,
    )
    system = this_system()
    try:
        return presentable(pipeline.conclude(pipeline.probe(WorkerPool(system), request, progress=lambda doing: None)))
    except (OSError, RuntimeError) as error:
        raise limits.cause_of(error) or error from None
    finally:
        system.supervisor.close(thoroughly=True)


def _each(given: Iterable[str], name: str) -> tuple[str, ...]:
    return split_at_commas([given] if isinstance(given, str) else given, name)
