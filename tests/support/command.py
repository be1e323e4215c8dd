"""Runs syclcheck as users do, in a process of its own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property

from syclcheck.knowledge.variables import RECORDED


@dataclass
class Result:
    status: int
    out: str
    err: str

    @cached_property
    def report(self):
        assert self.out.startswith("{"), self.err
        return json.loads(self.out)

    def findings(self, check):
        return [finding for finding in self.report["findings"] if finding["check"] == check]

    def finding(self, check):
        """The worst of that check's."""
        found = self.findings(check)
        assert found, f"no {check} among {self.problems}"
        return found[0]

    @property
    def problems(self):
        return [(f["check"], f["status"]) for f in self.report["findings"] if f["status"] in ("fail", "error", "warn")]

    def trials(self, experiment):
        return [trial for trial in self.report["trials"] if trial["experiment"] == experiment]


def clean_environment(**variables):
    """With nothing that would lead to a runtime or a CI system of the machine that runs the tests."""
    kept = {
        name: value for name, value in os.environ.items() if name not in RECORDED and not name.startswith("GITHUB_")
    }
    return kept | {"PATH": "/usr/bin:/bin"} | {name: str(value) for name, value in variables.items()}


def execute(command, environment, stdin=b"", cwd="/"):
    done = subprocess.run(
        list(map(str, command)), env=environment, input=stdin, cwd=cwd, capture_output=True, timeout=600
    )
    assert b"Traceback (most recent" not in done.stderr, done.stderr.decode(errors="replace")
    return Result(done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace"))


def syclcheck(*arguments, stdin=b"", cwd="/", **variables):
    return execute([sys.executable, "-m", "syclcheck", *arguments], clean_environment(**variables), stdin, cwd)


def probe(*arguments, **options):
    return syclcheck("probe", "--format", "json", *arguments, **options)
