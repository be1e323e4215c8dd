"""Runs a probe for `probe` and `report`."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from .. import pipeline
from ..model.report import Report
from ..report.presentable import presentable
from . import streams
from .machine import Machine
from .settings import Settings


def run_probe(
    machine: Machine,
    settings: Settings,
    attachments: bool = False,
    command: Sequence[str] = (),
    command_timeout: float = 0.0,
) -> Report:
    request = pipeline.ProbeRequest(
        timeout=settings.timeout,
        runtimes=settings.runtimes,
        select=settings.select,
        ignore=settings.ignore,
        expect=settings.expect,
        waive=settings.waive,
        assume_gpus=settings.assume_gpus,
        peer_copy=settings.peer_copy,
        compile_too=settings.compile_too,
        attachments=attachments,
        command=command,
        command_timeout=command_timeout,
    )
    with streams.progress() as progress:
        observed = pipeline.probe(machine.pool, request, progress)
    return presentable(replace(pipeline.conclude(observed), settings_file=settings.file))
