from __future__ import annotations

import os
from typing import Any

import click

from ..errors import BadInput
from . import options


@click.command(short_help="Write one redacted zip to attach to a bug report.")
@options.runtime
@options.select
@options.ignore
@options.output_format("zip", "markdown", "json")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False), help="Where to write it; {host} becomes the host name."
)
@click.option("--force", is_flag=True, help="Overwrite the file if it exists.")
@click.option("--no-redact", is_flag=True, help="Keep user and host names, home paths, addresses and UUIDs.")
@options.timeout
@options.peer_copy
@options.compile_too
def report(format_name: str, output: str | None, force: bool, no_redact: bool, **given: Any) -> None:
    """Probe the machine, and write one redacted zip to attach to a bug report. Nothing is uploaded.

    --format markdown or json prints that part alone, or writes it to --output.
    """
    import time

    from ..render import summary
    from ..report import archive
    from . import files, publishing, running, settings, streams

    if output and format_name == "zip":
        format_name = {".md": "markdown", ".json": "json"}.get(os.path.splitext(output)[1].lower(), "zip")
    elif format_name == "zip":
        output = time.strftime("syclcheck-report-%Y%m%d-%H%M%S.zip")
    path = files.writable(output) if output else None
    if path and os.path.lexists(path) and not force:
        raise BadInput(f"{path} exists; --force overwrites it")
    made = running.probe(settings.Settings().overridden_by(**given), "report", redacted=not no_redact)
    if not path:
        publishing.show(made, format_name)
        return
    content = archive.archive(made) if format_name == "zip" else publishing.as_text(made, format_name).encode()
    files.write(path, content, overwrite=force)
    projects = dict.fromkeys(finding.project for finding in made.findings if finding.project)
    streams.say_lines(
        [
            f"Wrote {path} ({'not redacted' if no_redact else 'redacted'}): {summary.verdict(made)}",
            *([f"The evidence points to {', '.join(projects)}."] if projects else []),
            *(
                ["Look through it, then paste its summary.md into the issue and attach the zip."]
                if format_name == "zip"
                else []
            ),
        ]
    )
