"""Runs the user's own code, which happens only under --run or after --."""

from __future__ import annotations

import errno
import os
import shlex
import subprocess
from collections.abc import Sequence

import msgspec

from ..errors import BadInput
from ..knowledge.applications import recipe_for
from ..model.application import CommandRun, Computation, PackageRun
from ..model.failure import Failure, Step
from ..processes import commands
from ..processes.scratch_variables import writing_only_in
from ..processes.supervisor import signal_name
from ..system.files import read_text
from ..system.protocol import System
from . import failures

# It makes syclcheck importable without putting its folder on the path, where other packages lie beside it.
BOOTSTRAP = """
import importlib.util, sys
spec = importlib.util.spec_from_file_location("syclcheck", sys.argv.pop(1))
sys.modules["syclcheck"] = importlib.util.module_from_spec(spec)
importlib.import_module("syclcheck.worker.application").main(*sys.argv[1:])
"""
OWN_PACKAGE = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "__init__.py")
# Importing PyTorch and building its first kernels takes as long as several of a driver's steps.
STEPS_IN_A_RUN = 4


class Event(msgspec.Struct):
    step: Step | None = None
    device: str | None = None
    wrong: str | None = None
    error: str | None = None
    finished: bool = False


def run_command(system: System, command: Sequence[str], seconds: float) -> CommandRun:
    """In the user's folder and environment. A prompt would not be seen, so it gets no terminal to read from."""
    try:
        ended = commands.run(system.supervisor, command, os.environ, seconds, passes_input=not os.isatty(0))
    except BlockingIOError:
        raise
    except OSError as error:
        is_a_script = error.errno == errno.ENOEXEC and command[0].endswith(".py")
        reason = "put `python` before a script" if is_a_script else error.strerror
        raise BadInput(f"{command[0]} cannot be run: {reason}") from None
    line = subprocess.list2cmdline(command) if os.name == "nt" else shlex.join(command)
    return CommandRun(line=line, status=ended.status, signal=signal_name(ended.status), output=ended.output)


def run_package(system: System, python: str, package: str, module: str, timeout: float) -> PackageRun:
    """A device that ends the process costs the others nothing: a new one goes on after it."""
    done: dict[str, Failure | None] = {}
    while True:
        events, ended = _one_process(system, [python, "-B", "-c", BOOTSTRAP, OWN_PACKAGE], [module, *done], timeout)
        for event in events:
            if event.device and not event.step:
                done[event.device] = Failure("wrong", f"the sum {event.wrong}") if event.wrong else None
        last = next((event for event in reversed(events) if event.step), Event(step="start"))
        failure = None if events and events[-1].finished else _failure(system, events, last, ended, timeout)
        if not failure or not last.device or last.device in done:
            return _package_run(package, module, done, failure)
        done[last.device] = failure
        if failure.kind == "hung":
            return _package_run(package, module, done, None)


def _package_run(package: str, module: str, done: dict[str, Failure | None], failure: Failure | None) -> PackageRun:
    computations = tuple(Computation(device=device, failure=each) for device, each in done.items())
    return PackageRun(package=package, has_recipe=bool(recipe_for(module)), computations=computations, failure=failure)


def _one_process(
    system: System, start: Sequence[str], arguments: Sequence[str], timeout: float
) -> tuple[list[Event], commands.Ended]:
    folder = system.supervisor.folder()
    diary, environment = os.path.join(folder, "diary"), writing_only_in(folder, system.worker_spec(None).environment)
    ended = commands.run(system.supervisor, [*start, diary, *arguments], environment, STEPS_IN_A_RUN * timeout, folder)
    return [msgspec.json.decode(line, type=Event) for line in read_text(diary).splitlines()], ended


def _failure(system: System, events: Sequence[Event], last: Event, ended: commands.Ended, timeout: float) -> Failure:
    if events and events[-1].error:
        failure = Failure("failed", events[-1].error[: failures.MESSAGE_CHARACTERS_KEPT], log=ended.output)
    elif ended.status is None:
        failure = failures.hung(STEPS_IN_A_RUN * timeout, ended.output)
    else:
        failure = failures.died(system.failure_of_dead_worker(ended.status, ended.output), ended.output)
    return failures.placed(failure, last.step or "start", "")
