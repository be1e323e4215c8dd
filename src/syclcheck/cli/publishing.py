"""Delivers a report: to the log, to files and to GitHub Actions."""

from __future__ import annotations

import importlib
import os
import sys
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..conclusion.concluding import with_conclusion
from ..errors import BadInput
from ..model.report import Report
from ..render import machine_readable
from . import streams

if TYPE_CHECKING:
    from ..processes.supervisor import Supervisor
    from . import files

FORMATS = {".json": "json", ".xml": "junit", ".md": "markdown", ".txt": "table"}
WORKERS_ARE_BUSY_AFTER = 0.2


class Destination(NamedTuple):
    file: files.OutputFile
    format_name: str


def destinations(outputs: Sequence[str], force: bool, supervisor: Supervisor) -> list[Destination]:
    """Mistakes are refused before anything runs."""
    return [_destination(output, force, supervisor) for output in outputs]


def _destination(output: str, force: bool, supervisor: Supervisor) -> Destination:
    from ..report.ownership import is_own_output
    from . import files

    format_name = FORMATS.get(os.path.splitext(output)[1].lower())
    if not format_name:
        raise BadInput(f"--output {output}: the format comes from the extension, one of {', '.join(FORMATS)}")
    file = files.OutputFile(files.with_host_name(output), supervisor, force, is_own_output)
    file.check()
    return Destination(file, format_name)


def prepare(format_name: str) -> None:
    """rich takes a fifteenth of a probe to import, which can be done while the workers are busy."""
    if format_name == "table":
        timer = threading.Timer(WORKERS_ARE_BUSY_AFTER, importlib.import_module, ("..render.answer", __package__))
        timer.daemon = True
        timer.start()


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
    from ..render import answer, device_tables

    draw = device_tables.listing if report.command in ("list", "explain") else answer.answer
    return streams.drawn(lambda width: draw(report, width, verbose), on_stdout)


def show(report: Report, format_name: str, verbose: bool = False, fail_on: str = "fail") -> None:
    text = as_text(report, format_name, verbose, fail_on, on_stdout=True)
    (streams.say_bytes if format_name in ("json", "junit") else streams.say)(text)


def conclude(report: Report, format_name: str, wanted: Sequence[Destination], fail_on: str, verbose: bool) -> None:
    if fail_on == "warn":
        report = with_conclusion(report, fail_on)
    show(report, format_name, verbose, fail_on)
    for destination in wanted:
        _write(report, destination, fail_on)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        # The runner reads commands from both streams, and a document on stdout must stay whole.
        _publish_on_github(report, annotations_to_stderr=format_name != "table")
    sys.exit(report.exit_status(fail_on))


def _write(report: Report, destination: Destination, fail_on: str) -> None:
    from ..report.ownership import sealed

    text = as_text(report, destination.format_name, fail_on=fail_on)
    destination.file.write(sealed(text.encode(), destination.format_name))


def _publish_on_github(report: Report, annotations_to_stderr: bool) -> None:
    """Annotations and the step summary are shown to whoever can see the repository, so they are redacted."""
    from ..privacy.redaction import redact

    report = redact(report)
    streams.write(machine_readable.github_annotations(report), annotations_to_stderr)
    if not (step_summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    try:
        with open(step_summary, "a", encoding="utf-8") as file:
            file.write(as_text(report, "markdown"))
    except OSError as error:
        streams.say_lines([f"The step summary was not written: {error.strerror}"], to_stderr=True)
