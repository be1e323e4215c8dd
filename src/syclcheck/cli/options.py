"""Options that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import click

from ..model.comma_lists import split_at_commas

DEFAULT_TIMEOUT = 30.0
COMMAND_TIMEOUT = 600.0  # For the user's own command, which may load a model before it fails.
LONGEST_TIMEOUT = 86_400
FAIL_ON = ("fail", "warn", "never")


def comma_separated(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    return split_at_commas(values, parameter.opts[0])


def complete_check(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from ..checks import order

    done, comma, start = typed.rpartition(",")
    return [done + comma + check for check in order.BY_ID if check.startswith(start)]


def _seconds(context: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 < value <= LONGEST_TIMEOUT:
        raise click.BadParameter(f"it must be more than 0 and at most {LONGEST_TIMEOUT} seconds")
    return value


def output_format(*choices: str) -> Callable[[Any], Any]:
    return click.option(
        "--format",
        "format_name",
        type=click.Choice(choices, case_sensitive=False),
        default=choices[0],
        show_default=True,
    )


def _check_ids(name: str, description: str) -> Callable[[Any], Any]:
    details: dict[str, Any] = {"multiple": True, "callback": comma_separated, "shell_complete": complete_check}
    return click.option(name, metavar="IDS", help=description, **details)


runtime = click.option(
    "--runtime",
    "runtimes",
    multiple=True,
    type=click.Path(),
    metavar="PATH|all",
    help="Test this runtime (a prefix, folder or libsycl) in place of the active one. Repeatable.",
)
timeout = click.option(
    "--timeout",
    type=float,
    callback=_seconds,
    metavar="SECONDS",
    help=f"Limit for each step.  [default: {DEFAULT_TIMEOUT:g}]",
)
select = _check_ids("--select", "Run only these checks; comma-separated or repeated.")
ignore = _check_ids("--ignore", "Leave these checks out.")
peer_copy = click.option(
    "--peer-copy", is_flag=True, help="Also copy between devices. A faulty driver can reset a GPU."
)
compile_too = click.option(
    "--compile", "compile_too", is_flag=True, help="Also compile and run C++ reproducers with icpx."
)
fail_on = click.option(
    "--fail-on",
    type=click.Choice(FAIL_ON, case_sensitive=False),
    help="The mildest finding that gives exit status 1.  [default: fail]",
)
outputs = click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    type=click.Path(dir_okay=False),
    help="Also write a .json, .xml (JUnit), .md or .txt file; {host} becomes the host name. Repeatable.",
)
force = click.option("--force", is_flag=True, help="Let --output replace a file that syclcheck did not write.")
verbose = click.option("-v", "--verbose", is_flag=True, help="Show everything.")
