from __future__ import annotations

import os
from typing import TYPE_CHECKING

import click

from . import options
from .machine import Machine, pass_machine

if TYPE_CHECKING:
    from ..model.failure import Failure


@click.command("list", short_help="Show runtimes, platforms and devices, hidden and missing ones too.")
@options.runtime
@options.output_format("table", "json", "sycl-ls")
@click.option("--ignore-device-selectors", is_flag=True, help="List as if SYCL's filter variables were unset.")
@options.timeout
@options.verbose
@pass_machine
def list_devices(
    machine: Machine,
    runtimes: tuple[str, ...],
    format_name: str,
    ignore_device_selectors: bool,
    timeout: float | None,
    verbose: bool,
) -> None:
    """Show runtimes, platforms and devices, with the reason for each GPU that is hidden or missing."""
    timeout = timeout or options.DEFAULT_TIMEOUT
    if format_name == "sycl-ls" and not verbose:
        _like_sycl_ls(machine, runtimes, timeout, ignore_device_selectors)
        return
    from .. import pipeline
    from ..report.presentable import presentable
    from . import publishing

    observed = pipeline.list_devices(machine.pool, runtimes, timeout, ignore_device_selectors)
    publishing.show(presentable(pipeline.conclude(observed)), format_name, verbose)


def _like_sycl_ls(machine: Machine, runtimes: tuple[str, ...], timeout: float, ignore_selectors: bool) -> None:
    from ..collect.terse import list_tersely
    from ..render import sycl_ls
    from .streams import complain, say_lines

    listings = list_tersely(machine.pool, runtimes, timeout, ignore_selectors)
    for abi, answer in listings:
        filters = {} if ignore_selectors else sycl_ls.filters_in(os.environ, abi)
        for line in sycl_ls.banner(filters):
            complain(line)
        if isinstance(answer, dict):
            say_lines(sycl_ls.terse(answer["devices"], numbered=not filters) or [sycl_ls.NO_PLATFORMS])
        else:
            complain(_as_sycl_ls_fails(answer))
    if not listings:
        say_lines(["No SYCL runtime that syclcheck can drive was found."], to_stderr=True)


def _as_sycl_ls_fails(failure: Failure) -> str:
    ending = "SYCL Exception encountered" if failure.kind == "failed" else f"SYCL {failure.kind}"
    return " ".join(filter(None, [f"{ending}:", failure.signal, failure.message]))
