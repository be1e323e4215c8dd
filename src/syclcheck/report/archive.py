"""The zip to attach to a bug report."""

from __future__ import annotations

import io
import shlex
import zipfile
from collections.abc import Iterator

from .. import kernels
from ..model import variables
from ..model.facts import Trial
from ..model.findings import Report
from ..render import markdown
from ..render.machine_readable import as_json
from .reading import REPORT_MEMBER

# Far below GitHub's 25 MB, however many devices fail: report.json has every log as well.
MOST_LOGS = 200


def archive(report: Report) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, text in _members(report):
            member = zipfile.ZipInfo(name, (*map(int, report.created[:10].split("-")), 0, 0, 0))  # type: ignore[arg-type]
            member.external_attr = (0o100755 if name.endswith(".sh") else 0o100644) << 16
            zipped.writestr(member, text, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _members(report: Report) -> Iterator[tuple[str, str]]:
    yield "summary.md", markdown.render(report)
    yield REPORT_MEMBER, as_json(report)
    yield "sycl-ls-verbose.txt", (markdown.verbose_listing(report) or "No SYCL runtime was found.") + "\n"
    telling = [trial for trial in report.trials if trial.broke or trial.log or trial.command]
    for number, trial in enumerate(telling[:MOST_LOGS], 1):
        yield f"logs/{number:03}-{trial.experiment}.txt", _log(trial)
    defects = {f.check: f for f in reversed(report.findings) if f.is_problem and f.check in kernels.REPRODUCERS}
    for check, finding in defects.items():
        source = kernels.REPRODUCERS[check]
        prefix = next((runtime.prefix for runtime in report.runtimes if runtime.path == finding.runtime), "")
        yield f"reproducers/{check}/{source}", kernels.read(source).decode()
        yield (
            f"reproducers/{check}/run.sh",
            kernels.read("run.sh").decode().replace("@SETTINGS@", _settings(report, source, prefix)),
        )
        yield f"reproducers/{check}/README.md", (
            f"# {check}\n\nCompile and run it with:\n\n    sh run.sh\n\nExpected: no line says FAILED.\n\n"
            f"Seen on the reporter's machine: {markdown.inline(finding.summary)}\n"
        )  # fmt: skip


def _settings(report: Report, source: str, prefix: str) -> str:
    default = '"$HOME"' + shlex.quote(prefix[1:]) if prefix.startswith("~/") else shlex.quote(prefix)
    names = (*variables.FILTERS, variables.USE_V2)
    exports = [f"export {name}={shlex.quote(value)}" for name, value in report.host.variables.items() if name in names]
    return "\n".join([f"SOURCE={source}", f'[ -n "${{RUNTIME:-}}" ] || RUNTIME={default}', *exports])


def _log(trial: Trial) -> str:
    fields = {
        "runtime": trial.runtime,
        "context": ", ".join(trial.devices),
        "for": ", ".join(trial.targets or trial.names),
        "subject": trial.subject,
        "variables": " ".join(f"{name}={value}" for name, value in trial.environment.items()),
        "command": shlex.join(trial.command),
        "outcome": trial.outcome,
        "step": trial.step,
        "signal": trial.signal,
        "message": trial.message,
    }
    return "".join(f"{label}: {value}\n" for label, value in fields.items() if value) + f"\n{trial.log}\n"
