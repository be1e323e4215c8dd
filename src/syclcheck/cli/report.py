from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from ..errors import BadInput
from . import options
from .machine import Machine, pass_machine

if TYPE_CHECKING:
    from ..model.report import Report

DEFAULT_NAME = "syclcheck-report-%Y%m%d-%H%M%S.zip"


class ReportCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Only what follows -- is run, so that a stray word, such as a file's name, never is."""
        after_dashes = args[args.index("--") + 1 :] if "--" in args else []
        rest = super().parse_args(ctx, args)
        if list(ctx.params.get("command") or ()) != after_dashes and not ctx.resilient_parsing:
            raise click.UsageError("put -- before a command that is to be run, or -o before a file to write", ctx)
        return rest


@click.command(cls=ReportCommand, short_help="Write one redacted zip to attach to a bug report.")
@click.argument("command", metavar="[-- COMMAND...]", nargs=-1)
@options.runtime
@options.select
@options.ignore
@options.output_format("zip", "markdown", "json")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Where to write it, or - for standard output; {host} becomes the host name.",
)
@click.option("--force", is_flag=True, help="Overwrite the file if it exists.")
@click.option("--no-redact", is_flag=True, help="Keep names, paths, addresses and UUIDs. Secrets are still removed.")
@options.timeout
@options.peer_copy
@options.compile_too
@pass_machine
def report(
    machine: Machine,
    /,
    command: tuple[str, ...],
    format_name: str,
    output: str | None,
    force: bool,
    no_redact: bool,
    **given: Any,
) -> None:
    """Probe the machine, and write one redacted zip to attach to a bug report. Nothing is uploaded.

    --format markdown or json prints that part alone, or writes it to --output. A command after -- is run first, and
    its status and the end of its output go into the report.
    """
    from ..privacy.redaction import redact
    from . import files, probing, publishing, settings, streams

    if output and format_name == "zip":
        format_name = {".md": "markdown", ".json": "json"}.get(os.path.splitext(output)[1].lower(), "zip")
    to_stdout = output == "-" or (not output and format_name != "zip")
    if to_stdout and format_name == "zip" and sys.stdout.isatty():
        raise BadInput("a zip cannot be shown in a terminal. Redirect it to a file, or add --format markdown.")
    # With no name given, a free one is found when the file is written.
    path = files.with_host_name(output or time.strftime(DEFAULT_NAME))
    file = files.OutputFile(path, machine.system.supervisor, force or not output)
    if not to_stdout:
        file.check()

    chosen, command_timeout = settings.Settings().overridden_by(**given), given["timeout"] or options.COMMAND_TIMEOUT
    made = probing.run_probe(machine, chosen, attachments=True, command=command, command_timeout=command_timeout)
    made = made if no_redact else redact(made)
    if to_stdout and format_name != "zip":
        publishing.show(made, format_name)
        return
    content = _zipped(made) if format_name == "zip" else publishing.as_text(made, format_name).encode()
    if to_stdout:
        streams.write_bytes(content)
    elif output:
        file.write(content)
        streams.say_lines(_next_steps(made, file.path, format_name))
    else:
        streams.say_lines(_next_steps(made, file.write_under_a_free_name(content), format_name))


def _zipped(made: Report) -> bytes:
    from ..report.archive import archive

    return archive(made)


def _next_steps(made: Report, path: str, format_name: str) -> Iterator[str]:
    from ..render import summary

    yield f"Wrote {path} ({'redacted' if made.redacted else 'not redacted'}). Nothing was uploaded."
    yield summary.conclusion_in(made).summary
    if hidden := [
        device for device in made.hidden_devices if device.is_gpu and made.devices and not made.host.scheduler
    ]:
        yield f"{hidden[0].hidden_by} hides a GPU. If that hides the fault too, unset it and report again."
    known = [finding for finding in made.findings if finding.counts and finding.status == "fail" and finding.links]
    for finding in known:
        yield f"{summary.name_of(finding, made)} has been reported before: {finding.links[0]}"
        if finding.affects:
            yield f"  It affects: {finding.affects}"
    if known:
        yield "Comment on an earlier report if it is still open and fits your program. Otherwise open a new issue."
    for project in dict.fromkeys(finding.project for finding in made.findings if finding.project):
        page = f": https://github.com/{project}/issues" if re.fullmatch(r"[\w-]+/[\w-]+", project) else "."
        yield f"The evidence points to {project}{page}"
    if format_name == "zip":
        yield "Paste the zip's summary.md into the issue, and attach the zip."
