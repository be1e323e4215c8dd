from __future__ import annotations

import os

import click

from . import options


@click.command("list", short_help="Show runtimes, platforms and devices, hidden and missing ones too.")
@options.runtime
@options.output_format("table", "json", "sycl-ls")
@click.option("--ignore-device-selectors", is_flag=True, help="List as if SYCL's filter variables were unset.")
@options.timeout
@options.verbose
def list_devices(
    runtimes: tuple[str, ...], format_name: str, ignore_device_selectors: bool, timeout: float | None, verbose: bool
) -> None:
    """Show runtimes, platforms and devices, with the reason for each GPU that is hidden or missing."""
    timeout = timeout or options.DEFAULT_TIMEOUT
    if format_name == "sycl-ls" and not verbose:
        _like_sycl_ls(runtimes, timeout, ignore_device_selectors)
        return
    from . import publishing, running

    publishing.show(running.survey(runtimes, timeout, ignore_device_selectors), format_name, verbose)


def _like_sycl_ls(runtimes: tuple[str, ...], timeout: float, ignore_selectors: bool) -> None:
    from ..collect.terse import list_tersely
    from ..render import sycl_ls
    from .streams import complain, say_lines

    answers = list_tersely(runtimes, timeout, ignore_selectors)
    for answer in answers:
        filters = {} if ignore_selectors else sycl_ls.filters_in(os.environ, answer["abi"])
        for line in sycl_ls.banner(filters):
            complain(line)
        if answer["outcome"] == "ok":
            say_lines(sycl_ls.terse(answer["devices"], numbered=not filters) or [sycl_ls.NO_PLATFORMS])
        else:
            ending = "SYCL Exception encountered" if answer["outcome"] == "failed" else f"SYCL {answer['outcome']}"
            complain(f"{ending}: {answer.get('signal', '')} {answer['message']}".replace(":  ", ": "))
    if not answers:
        say_lines(["No SYCL runtime that syclcheck can drive was found."], to_stderr=True)
