from __future__ import annotations

import click

from . import options
from .machine import Machine, pass_machine

IS_A_COMMAND = "syclcheck.is_a_command"


class AppCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """In `app --run ./program -o FILE`, the file may well be meant for the program's own results."""
        ours = args[: args.index("--")] if "--" in args else list(args)
        ctx.meta[IS_A_COMMAND] = "--" in args
        rest = super().parse_args(ctx, args)
        program = next(iter(ctx.params.get("command") or ()), None)
        after_program = ours[ours.index(program) + 1 :] if program in ours and ctx.params["run"] else []
        if any(word.startswith(("-o", "-vo", "--output", "--force")) for word in after_program):
            raise click.UsageError(
                "it is unclear whether the options after the program are its own. "
                "Put syclcheck's options first, then --, then the program and its options.",
                ctx,
            )
        return rest


@click.command(cls=AppCommand, short_help="Check your own application: a Python package, a program or a folder.")
@click.argument("command", metavar="PACKAGE|FOLDER|PROGRAM [ARGS...]", nargs=-1, required=True, type=click.Path())
@click.option("--run", is_flag=True, help="Also run it. Put -- before a command.")
@options.select
@options.ignore
@options.fail_on
@options.output_format("table", "json", "junit", "markdown")
@options.outputs
@options.force
@options.timeout
@options.verbose
@pass_machine
def app(
    machine: Machine,
    command: tuple[str, ...],
    run: bool,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    fail_on: str | None,
    format_name: str,
    outputs: tuple[str, ...],
    force: bool,
    timeout: float | None,
    verbose: bool,
) -> None:
    """Check a Python package, a folder, or a program or library against the runtime that it would load.

    None of your code runs unless --run is given. A package is then imported, and computes on each device. A command is
    run as it is, and explained if it fails. Unless it is a Python script, it is first run with no device visible.
    Exit status is as for probe.
    """
    from .. import pipeline
    from ..report.presentable import presentable
    from . import publishing, streams

    if command[1:] and not run:
        raise click.UsageError("arguments for the program need --run")
    destinations = publishing.destinations(outputs, force, machine.system.supervisor)
    request = pipeline.ProbeRequest(
        timeout=timeout or options.DEFAULT_TIMEOUT,
        select=select,
        ignore=ignore,
        command=command,
        command_timeout=timeout or options.COMMAND_TIMEOUT,
    )
    is_a_command = click.get_current_context().meta[IS_A_COMMAND]
    with streams.progress() as progress:
        observed = pipeline.examine_application(machine.pool, request, run, is_a_command, progress)
    report = presentable(pipeline.conclude(observed))
    publishing.conclude(report, format_name, destinations, fail_on or "fail", verbose)
