"""The public JSON document, which renderers, redaction and `diff` read. document.py makes it from the facts.

Saved reports must open in every later release, so a new field needs a default.
"""

from __future__ import annotations

from typing import Literal

from .application import CommandRun, Installed, PackageRun
from .devices import Device, Icd
from .fact import Fact
from .failure import FailureKind
from .findings import Finding
from .host import Host
from .pasted import Pasted
from .program import Program
from .results import VariableChanges
from .runtime import Linkage, Runtime

SCHEMA_VERSION = 1
ONE_GPU = "one GPU"  # The subject of the trial in which programs see only one of several.


class ReportedRuntime(Runtime, frozen=True, kw_only=True):
    activation: str | None = None  # The command that activates it, if it needs that.


class ReportedDevice(Device, frozen=True, kw_only=True):
    runtime: str | None = None
    works: bool | None = None  # Whether an ordinary program works on it. None if that was not tried.


class ReportedIcd(Icd, frozen=True, kw_only=True):
    runtime: str | None = None


class Trial(Fact, frozen=True, kw_only=True):
    """One task that a worker ran, and how it ended. This is a log for people; checks read the typed results."""

    experiment: str
    runtime: str | None = None
    devices: tuple[str, ...] = ()  # The context's devices.
    targets: tuple[str, ...] = ()  # Those that were built for, or launched on.
    subject: str = ""  # A library, option or variable that sets this trial apart from its siblings.
    environment: VariableChanges = {}
    outcome: Literal["ok"] | FailureKind
    step: str = ""
    signal: str | None = None
    message: str = ""
    count: int | None = None
    names: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    log: str = ""

    @property
    def broke(self) -> bool:
        return self.outcome in ("failed", "wrong", "crashed", "hung")

    def left_unbuilt(self, device: str) -> bool:
        """Whether a bundle that was asked for on that device was built only for those before it."""
        is_bundle = self.experiment == "bundle" and self.outcome == "ok" and device in self.targets
        return is_bundle and self.count is not None and self.targets.index(device) >= self.count


class Conclusion(Fact, frozen=True, kw_only=True):
    """What a run comes to, and the one thing to do first."""

    ok: bool
    summary: str
    check: str | None = None  # That of the finding to start with.
    cause: str | None = None  # That finding's summary.
    fix: str | None = None
    commands: tuple[str, ...] = ()  # The lines of `fix` that are commands.
    fix_tried: bool | None = None


class Report(Fact, frozen=True, kw_only=True):
    schema_version: int
    syclcheck_version: str
    command: str
    created: str
    redacted: bool = False
    verdict: Conclusion | None = None  # None only in a report of an earlier release.
    untested: str | None = None  # Why, even with no failure, this is not a pass.
    settings_file: str | None = None
    checks_run: tuple[str, ...] = ()  # With those that had nothing to say.
    findings: tuple[Finding, ...]
    runtimes: tuple[ReportedRuntime, ...] = ()
    devices: tuple[ReportedDevice, ...] = ()
    hidden_devices: tuple[ReportedDevice, ...] = ()
    driver_only_devices: tuple[ReportedDevice, ...] = ()
    stand_ins: tuple[ReportedDevice, ...] = ()
    assumed_gpus: tuple[str, ...] = ()
    host: Host = Host()
    icds: tuple[ReportedIcd, ...] = ()
    linkages: tuple[Linkage, ...] = ()
    trials: tuple[Trial, ...] = ()
    program: Program | None = None
    pasted: Pasted | None = None
    installed: Installed | None = None
    package_run: PackageRun | None = None
    command_run: CommandRun | None = None

    @property
    def ok(self) -> bool:
        """Whether `probe` would exit with 0."""
        return self.exit_status("fail") == 0

    @property
    def reason(self) -> str:
        """Why it is not ok, in a sentence. Empty if it is."""
        problems = (f for f in self.findings if f.status in ("fail", "error") and f.counts)
        return "" if self.ok else next((f.summary for f in problems), self.untested or "No check ran.")

    @property
    def all_devices(self) -> tuple[ReportedDevice, ...]:
        """Whether or not SYCL lists them. Stand-ins do not count."""
        return (*self.devices, *self.hidden_devices, *self.driver_only_devices)

    @property
    def nothing_ran(self) -> bool:
        return all(finding.status == "skip" for finding in self.findings)

    @property
    def unexplained_gap(self) -> str | None:
        """What was not tested, unless a failure says more."""
        has_failed = any(finding.status == "fail" and not finding.waived for finding in self.findings)
        return None if has_failed else self.untested

    def devices_of(self, runtime: str | None) -> list[ReportedDevice]:
        return [device for device in self.all_devices if device.runtime == runtime]

    def plain_trials_of(self, runtime: str | None) -> list[Trial]:
        """Without those that try a fix or a workaround."""
        return [each for each in self.trials if each.runtime == runtime and not each.environment and not each.subject]

    def findings_of(self, runtime: str | None) -> list[Finding]:
        return [finding for finding in self.findings if finding.runtime == runtime]

    def exit_status(self, fail_on: str) -> int:
        if fail_on == "never":
            return 0
        statuses = {finding.status for finding in self.findings if not finding.waived}
        if "fail" in statuses or (fail_on == "warn" and "warn" in statuses):
            return 1
        return 3 if "error" in statuses or self.untested or self.nothing_ran else 0
