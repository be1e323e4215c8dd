"""Says in a sentence or two whether the user's programs will work."""

from __future__ import annotations

from collections.abc import Sequence

from ..checks import order
from ..checks.setup.devices import census
from ..model.findings import Finding
from ..model.paths import file_name
from ..model.report import Report
from ..model.standings import Standing, standings
from ..phrases import capitalised, counted, listed

OF_AN_APPLICATION = {check.id for check in (order.WHEELS, *order.PACKAGES, order.PACKAGE_RUN)}
COULD_NOT_TELL = "syclcheck could not tell whether programs work here."
NO_GPU = "SYCL programs get no GPU here."


class _Devices:
    """Those of one runtime, in words."""

    def __init__(self, report: Report, runtime: str | None) -> None:
        self.all = standings(report, runtime)
        self.gpus = [each for each in self.all if each.is_gpu]
        self.usable = [each for each in self.all if each.is_usable]
        self.usable_gpus = [each for each in self.usable if each.is_gpu]

    def named(self, some: Sequence[Standing], after_not: bool = False) -> str:
        gpus = [each for each in some if each.is_gpu]
        if gpus and len(gpus) == len(self.gpus):
            two, many = ("either GPU", "any of the") if after_not else ("both GPUs", "all")
            names = [{1: "the GPU", 2: two}.get(len(gpus), f"{many} {len(gpus)} GPUs")]
        elif len(gpus) > 2:
            names = [f"{len(gpus)} of the {len(self.gpus)} GPUs"]
        else:
            names = list(map(self._name_of, gpus))
        return listed([*names, *(self._name_of(each) for each in some if not each.is_gpu)])

    def that_work(self) -> str:
        """A clause, or nothing. Beside a working GPU, the CPU is not worth a word."""
        some = self.usable_gpus or self.usable
        if not some:
            return ""
        names = self.named(some)
        subject = names if names.startswith(some[0].selector or "?") else capitalised(names)
        return f"{subject} {'works' if len(some) == 1 else 'work'}"

    def _name_of(self, one: Standing) -> str:
        if one.type == "cpu" and sum(each.type == "cpu" for each in self.all) == 1:
            return "the CPU"
        is_unique = sum(each.name == one.name for each in self.all) == 1
        return f"the {one.name}" if is_unique else one.selector or f"the {one.name} at {one.address or 'no address'}"


def needs_several_gpus(finding: Finding) -> bool:
    return any(check.id == finding.check for check in order.OF_SEVERAL_GPUS)


def summary_of(report: Report, cause: Finding | None, ok: bool) -> str:
    first_runtime = report.runtimes[0].path if report.runtimes else None
    is_decisive = cause and cause.status in ("fail", "error")
    devices = _Devices(report, cause.runtime if cause and is_decisive else first_runtime)
    if cause and cause.status == "fail":
        return _joined(*_failure(report, devices, cause))
    if report.command == "list" and not is_decisive:
        return _joined(_listing(report), "To test that programs work, run `syclcheck probe`." * bool(report.devices))
    if is_decisive:
        return _joined(COULD_NOT_TELL, report.untested)
    if report.untested or report.nothing_ran:
        return report.untested or "No check ran, so nothing is known."
    return _joined(_success(report, devices), _caveat(report, devices, ok))


def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def _failure(report: Report, devices: _Devices, cause: Finding) -> tuple[str, str]:
    working = f"{devices.that_work()}." if devices.usable else ""
    if cause.check == order.COMMAND_FAILED.id:
        others = any(each.counts and each.status == "fail" and each is not cause for each in report.findings)
        return "Your command fails.", "" if others else working
    if report.program or (cause.check in OF_AN_APPLICATION and report.installed):
        return _of_the_application(report, devices, cause), ""
    if report.assumed_gpus and not report.devices:
        return f"Programs that compile OpenCL C for {listed(report.assumed_gpus)} together would fail.", ""
    if failing := [each for each in devices.all if each.state == "fails" and each.problems]:
        return f"Programs fail on {devices.named(failing)}.", working
    if needs_several_gpus(cause):
        kind = "GPU" if len(devices.gpus) > 1 else "device"
        several = "both" if len(devices.gpus if kind == "GPU" else devices.all) == 2 else "several"
        return f"Each {kind} works alone.", f"Programs that use {several} can fail."
    if cause.check == order.EXPECTATIONS.id:
        return "This machine does not have what the job expects.", working
    return _of_absence(report, devices, cause, working)


def _of_absence(report: Report, devices: _Devices, cause: Finding, working: str) -> tuple[str, str]:
    touched = [each for each in devices.all if any(problem.status == "fail" for problem in each.problems)]
    if absent := [each for each in touched if each.state in ("missing", "hidden")]:
        return f"Programs cannot use {devices.named(absent, after_not=True)}.", working
    if on_opencl := [each for each in touched if each.lacks_level_zero]:
        return (
            f"Programs that need Level Zero, such as PyTorch, cannot use {devices.named(on_opencl, after_not=True)}.",
            "",
        )
    if any(trial.experiment == "list-sycl" and trial.outcome in ("crashed", "hung") for trial in report.trials):
        return "SYCL programs crash or hang as they look for devices.", ""
    if not any(device.runtime == cause.runtime for device in report.devices):
        return "SYCL programs cannot use any device here.", ""
    return f"Programs can fail {f'on {devices.named(touched)}' if touched else 'here'}.", ""


def _of_the_application(report: Report, devices: _Devices, cause: Finding) -> str:
    name = _application(report, cause)
    if cause.check == order.NEEDS_A_RUN.id:
        return f"{name} cannot start on a machine with no device."
    if cause.check == order.WRONG_BUILD.id:
        return (
            f"{devices.that_work()}, but this PyTorch cannot use it."
            if devices.usable_gpus
            else "PyTorch cannot use the GPU."
        )
    return f"{devices.that_work()}, but {name} cannot run." if devices.usable else f"{name} cannot run here."


def _application(report: Report, cause: Finding | None = None) -> str:
    if report.program:
        return file_name(report.program.path)
    if report.package_run:
        return report.package_run.package
    applications = report.installed.applications if report.installed else ()
    at_fault = [each for each in applications if cause and (each.missing or each.outdated)]
    return listed(each.package for each in at_fault or applications) or "the application"


def _listing(report: Report) -> str:
    if not report.runtimes:
        return "No SYCL runtime was found, so programs get no device."
    devices = [device for device in report.devices if device.runtime == report.runtimes[0].path]
    return f"SYCL lists {census(devices) or 'no device'}."


def _success(report: Report, devices: _Devices) -> str:
    if report.command == "app":
        has_run = report.package_run or report.command_run
        name = "Your command" if report.command_run else _application(report)
        return f"{name} ran, and nothing failed." if has_run else f"Nothing was found that keeps {name} from running."
    if devices.usable:
        return f"{devices.that_work()}."
    if report.assumed_gpus and not report.devices:
        return f"Nothing failed in a replay on the compiler for {listed(report.assumed_gpus)}, with no GPU."
    return "None of the checks that ran has failed."


def _caveat(report: Report, devices: _Devices, ok: bool) -> str:
    """The one that matters most."""
    warnings = sum(finding.counts for finding in report.findings)
    if not ok:
        return f"The run fails on {counted(warnings, 'warning')}, as --fail-on asks."
    if copied := [each for each in devices.usable if each.state == "copies"]:
        return f"Only copies were tested on {devices.named(copied)}, as syclcheck has no test kernel for it."
    if devices.usable and not devices.usable_gpus and not any(device.is_gpu for device in report.devices):
        return NO_GPU
    if warnings:
        return f"There {'is' if warnings == 1 else 'are'} {counted(warnings, 'warning')}, which some programs may meet."
    waived = sum(bool(finding.waived) for finding in report.findings)
    return f"{counted(waived, 'problem')} {'is' if waived == 1 else 'are'} waived." if waived else ""
