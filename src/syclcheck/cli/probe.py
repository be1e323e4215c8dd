from __future__ import annotations

from typing import Any

import click

from . import options
from .machine import Machine, pass_machine


@click.command(short_help="Check the set-up, and build and run a kernel on each device.")
@options.runtime
@options.select
@options.ignore
@click.option(
    "--expect",
    multiple=True,
    metavar="NEED",
    callback=options.comma_separated,
    help="What the job needs: gpu, 'level_zero:gpu>=2', fp64, 'memory>=12G', 'runtime>=2025.1', 'driver>=25.05'.",
)
@options.fail_on
@options.output_format("table", "json", "junit", "markdown")
@options.outputs
@options.force
@options.timeout
@options.peer_copy
@options.compile_too
@click.option(
    "--assume-gpus",
    multiple=True,
    metavar="GPUS",
    callback=options.comma_separated,
    help="Ask ocloc alone about GPUs that are not here: IP versions, PCI ids or ocloc's names.",
)
@click.option(
    "--config",
    multiple=True,
    type=click.Path(dir_okay=False),
    help="Read [tool.syclcheck] from this file, not the nearest pyproject.toml.",
)
@options.verbose
@pass_machine
def probe(
    machine: Machine,
    /,
    config: tuple[str, ...],
    format_name: str,
    outputs: tuple[str, ...],
    force: bool,
    verbose: bool,
    **given: Any,
) -> None:
    """Check the set-up, build and run a kernel on each device, and give a verdict.

    Exit status: 0 a kernel ran through SYCL and nothing failed; 1 a finding reached --fail-on; 2 bad usage;
    3 syclcheck could not tell, or SYCL was not tested.
    """
    from . import probing, publishing, settings, unquoted

    unquoted.refuse_eaten_counts(given["expect"], machine.system)
    if len(set(config)) > 1:
        raise click.UsageError("only one --config can be read")
    chosen = settings.load(config[0] if config else None).overridden_by(**given)
    destinations = publishing.destinations(outputs, force, machine.system.supervisor)
    publishing.prepare(format_name)
    publishing.conclude(probing.run_probe(machine, chosen), format_name, destinations, chosen.fail_on, verbose)
