"""Says in a sentence or two whether the user's programs will work."""

from __future__ import annotations

from ..checks import order
from ..checks.setup.devices import census
from ..knowledge.gpus import INTEL
from ..model.findings import Finding
from ..model.paths import file_name
from ..model.report import Report
from ..phrases import counted, listed
from .devices import Devices

OF_AN_APPLICATION = {check.id for check in (order.WHEELS, *order.PACKAGES, order.PACKAGE_RUN)}
COULD_NOT_TELL = "syclcheck could not tell whether programs work here."


def summary_of(report: Report, cause: Finding | None, ok: bool) -> str:
    if cause and cause.status == "fail":
        words = _failure(report, Devices(report, cause.runtime), cause)
        return f"With the runtime {cause.runtime}: {words}" if len(report.runtimes) > 1 and cause.runtime else words
    if cause and cause.status == "error":
        return _joined(COULD_NOT_TELL, report.untested)
    if report.command == "list":
        next_step = "To test that programs work, run `syclcheck probe`." if report.devices else ""
        return _joined(_listing(report), _warnings(report, ok) or next_step)
    devices = Devices(report, report.runtimes[0].path if report.runtimes else None)
    if report.untested or report.nothing_ran:
        return _gap(report, devices)
    return _joined(_success(report, devices), _limit(devices), _warnings(report, ok))


def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def _failure(report: Report, devices: Devices, cause: Finding) -> str:
    working = f"{devices.that_work()}." if devices.usable else ""
    if cause.check == order.COMMAND_FAILED.id:
        has_other_failures = any(
            each.counts and each.status == "fail" and each is not cause for each in report.findings
        )
        return _joined("Your command fails.", "" if has_other_failures else working)
    if report.program or (cause.check in OF_AN_APPLICATION and report.installed):
        return _of_the_application(report, devices, cause)
    if report.assumed_gpus and not report.devices:
        return f"Programs that compile OpenCL C for {listed(report.assumed_gpus)} together would fail."
    if cause.check == order.SHARED_CONTEXT.id:
        return "Programs fail while they can see more than one GPU."
    if failing := [each for each in devices.in_state("fails") if each.problems]:
        return _joined(f"Programs fail on {devices.named(failing)}.", working)
    if any(cause.check == check.id for check in order.OF_SEVERAL_GPUS):
        return _only_together(devices)
    if cause.check == order.EXPECTATIONS.id:
        return _joined("This machine does not have what the job expects.", "What it has works." if working else "")
    return _of_absence(report, devices, cause, working)


def _only_together(devices: Devices) -> str:
    kind, group = ("GPU", devices.gpus) if len(devices.gpus) > 1 else ("device", devices.all)
    if not all(each.is_usable for each in group):
        return f"Programs that use several {kind}s together can fail."
    return f"Each {kind} works alone. Programs that use {'both' if len(group) == 2 else 'several'} can fail."


def _of_absence(report: Report, devices: Devices, cause: Finding, working: str) -> str:
    touched = [each for each in devices.all if any(problem.status == "fail" for problem in each.problems)]
    if absent := [each for each in touched if each.state in ("missing", "hidden")]:
        return _joined(f"Programs cannot use {devices.named(absent, after_not=True)}.", working)
    if on_opencl := [each for each in touched if each.lacks_level_zero]:
        return f"Programs that need Level Zero, such as PyTorch, cannot use {devices.named(on_opencl, after_not=True)}."
    if any(trial.experiment == "list-sycl" and trial.outcome in ("crashed", "hung") for trial in report.trials):
        return "SYCL programs crash or hang as they look for devices."
    if not any(device.runtime == cause.runtime for device in report.devices):
        return "SYCL programs cannot use any device here."
    return f"Programs can fail on {devices.named(touched)}." if touched else f"Programs can fail here. {cause.summary}"


def _of_the_application(report: Report, devices: Devices, cause: Finding) -> str:
    name = _application(report, cause)
    if cause.check == order.NEEDS_A_RUN.id:
        return f"{name} cannot start on a machine with no device."
    if cause.check == order.WRONG_BUILD.id:
        working = f"{devices.that_work()}." if devices.usable_gpus else ""
        return _joined("This build of PyTorch cannot use an Intel GPU.", working)
    trouble = f"{devices.that_work()}, but {name} cannot run." if devices.usable else f"{name} cannot run here."
    shows_a_gpu = devices.gpus or report.host.wsl or any(gpu.vendor_id == INTEL for gpu in report.host.gpus)
    needs_one = report.installed and report.installed.torch_build == "xpu"
    return _joined(trouble, "No Intel GPU was found in this machine, either." if needs_one and not shows_a_gpu else "")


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


def _gap(report: Report, devices: Devices) -> str:
    if any(finding.waived for finding in report.findings) and (failing := devices.in_state("fails")):
        return f"Programs fail on {devices.named(failing)}. That is waived, but a run passes only if a device works."
    if any((report.untested or "").startswith(check) for check in report.checks_run):
        return f"Nothing failed, but {report.untested}"
    return report.untested or "No check ran, so nothing is known."


def _success(report: Report, devices: Devices) -> str:
    if report.command == "app":
        has_run = report.package_run or report.command_run
        name = "Your command" if report.command_run else _application(report)
        return f"{name} ran, and nothing failed." if has_run else f"Nothing was found that keeps {name} from running."
    if devices.usable:
        return f"{devices.that_work()}."
    if report.assumed_gpus and not report.devices:
        return f"Nothing failed in a replay on the compiler for {listed(report.assumed_gpus)}, with no GPU."
    return "None of the checks that ran has failed."


def _limit(devices: Devices) -> str:
    """What a reader would wrongly take from the word "works"."""
    if copied := devices.in_state("copies"):
        return f"Only copies could be tested on {devices.named(copied)}, and no kernel."
    if busy := devices.in_state("busy"):
        return f"Another program kept the test off {devices.named(busy)}."
    if on_opencl := [each for each in devices.usable_gpus if each.lacks_level_zero]:
        return f"PyTorch cannot use {devices.named(on_opencl, after_not=True)}, as programs get only OpenCL here."
    gets_a_gpu = any(each.state not in ("missing", "hidden") for each in devices.gpus)
    return "SYCL programs get no GPU here." if devices.usable and not gets_a_gpu else ""


def _warnings(report: Report, ok: bool) -> str:
    warnings = sum(finding.counts for finding in report.findings)
    if not ok:
        return f"The run fails on {counted(warnings, 'warning')}, as --fail-on asks."
    if warnings:
        verb = "is" if warnings == 1 else "are"
        return f"There {verb} {counted(warnings, 'warning')}, which can matter to some programs."
    waived = sum(bool(finding.waived) for finding in report.findings)
    return f"{counted(waived, 'problem')} {'is' if waived == 1 else 'are'} waived." if waived else ""
