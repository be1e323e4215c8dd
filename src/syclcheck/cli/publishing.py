"""Delivers a report: to the log, to files and to GitHub Actions."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

from ..errors import BadInput
from ..model.findings import Report, exit_status
from ..render import machine_readable
from . import files, streams

FORMATS = {".json": "json", ".xml": "junit", ".md": "markdown", ".txt": "table"}


def destinations(outputs: Sequence[str]) -> dict[str, str]:
    """Each file with its format. Mistakes are refused before anything runs."""
    for output in outputs:
        if os.path.splitext(output)[1].lower() not in FORMATS:
            raise BadInput(f"--output {output}: the format comes from the extension, one of {', '.join(FORMATS)}")
    return {files.writable(output): FORMATS[os.path.splitext(output)[1].lower()] for output in outputs}


def as_text(
    report: Report, format_name: str, verbose: bool = True, fail_on: str = "fail", on_stdout: bool = False
) -> str:
    if format_name == "json":
        return machine_readable.as_json(report)
    if format_name == "junit":
        return machine_readable.junit(report, fail_on)
    if format_name in ("markdown", "sycl-ls"):
        from ..render import markdown

        return markdown.render(report) if format_name == "markdown" else markdown.verbose_listing(report) + "\n"
    from ..render import device_tables, terminal

    draw = device_tables.listing if report.command in ("list", "explain") else terminal.verdicts
    return streams.drawn(lambda width: draw(report, width, verbose), on_stdout)


def show(report: Report, format_name: str, verbose: bool = False, fail_on: str = "fail") -> None:
    text = as_text(report, format_name, verbose, fail_on, on_stdout=True)
    (streams.say_bytes if format_name in ("json", "junit") else streams.say)(text)


def conclude(report: Report, format_name: str, files_wanted: dict[str, str], fail_on: str, verbose: bool) -> None:
    show(report, format_name, verbose, fail_on)
    for path, its_format in files_wanted.items():
        files.write(path, as_text(report, its_format, fail_on=fail_on).encode(), overwrite=True)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        # The runner reads commands from both streams, and a document on stdout must stay whole.
        streams.write(machine_readable.github_annotations(report), to_stderr=format_name != "table")
        if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            try:
                with open(step_summary, "a", encoding="utf-8") as file:
                    file.write(as_text(report, "markdown"))
            except OSError as error:
                streams.say_lines([f"The step summary was not written: {error}"], to_stderr=True)
    sys.exit(exit_status(report.findings, fail_on))
