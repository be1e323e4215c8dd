"""Compiles the standalone C++ reproducers with icpx, and runs them on the runtime under test."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import partial

from ... import kernels
from ...knowledge.abis import ABIS
from ...knowledge.systems import HERE, LINUX
from ...model.failure import Failure, FailureKind
from ...model.results import CompiledRun
from ...model.runtime import Runtime
from ...processes import commands
from ...processes.scratch_variables import writing_only_in
from ...processes.supervisor import cause_of_death
from ...processes.worker_spec import WorkerSpec
from ...system.files import on_path
from ..runner import Runner, side_by_side

COMPILE_SECONDS = 300
KIND_OF_STATUS: dict[int | None, FailureKind] = {1: "failed", kernels.NOT_APPLICABLE: "skipped", None: "hung"}


def compile_and_run(
    runner: Runner, spec: WorkerSpec, runtime: Runtime, checks: Sequence[str]
) -> tuple[CompiledRun, ...]:
    own_compiler = f"{runtime.prefix}/bin/icpx"
    compiler = own_compiler if os.path.isfile(own_compiler) else on_path("icpx")
    if not compiler or HERE is not LINUX:
        skip = Failure("skipped", "icpx was not found" if HERE is LINUX else "syclcheck compiles on Linux only")
        return tuple(CompiledRun(check=check, failure=skip) for check in checks)
    supervisor = runner.system.supervisor
    folder = supervisor.folder()
    untraced = spec.with_variables({abi.trace_variable: None for abi in ABIS.values()})
    environment = writing_only_in(folder, untraced.environment)
    on_runtime = untraced.with_library_folder(os.path.dirname(runtime.path))

    runner.progress("compile the reproducers")
    builds = [_build_command(compiler, check, folder) for check in checks]
    jobs = (partial(commands.run, supervisor, build, environment, COMPILE_SECONDS, folder) for build in builds)
    runs = []
    for check, build, compiled in zip(checks, builds, side_by_side(jobs), strict=True):
        if compiled.status == 0:
            program = os.path.join(folder, check)
            failure, output = _run(runner, runtime, program, writing_only_in(folder, on_runtime.environment))
        else:
            failure, output = Failure("skipped", "icpx could not compile it"), compiled.output
        runs.append(CompiledRun(check=check, command=build, failure=failure, output=output))
    return tuple(runs)


def _build_command(compiler: str, check: str, folder: str) -> tuple[str, ...]:
    """The source is linked into the folder, so that the command names no path of syclcheck's."""
    source = kernels.REPRODUCERS[check]
    os.symlink(kernels.path(source), os.path.join(folder, source))
    prefix = os.path.dirname(os.path.dirname(os.path.realpath(compiler)))
    flags = kernels.conda_flags(prefix) if os.path.isdir(f"{prefix}/conda-meta") else []
    return compiler, "-fsycl", *flags, source, "-o", check


def _run(runner: Runner, runtime: Runtime, program: str, environment: Mapping[str, str]) -> tuple[Failure | None, str]:
    linkage = runner.system.trace_libraries(program, environment)
    loads = not (linkage.problems or linkage.refusal or None in linkage.resolved.values())
    if not loads or os.path.basename(runtime.path) not in linkage.resolved:
        return Failure("skipped", "the icpx that was found builds for another release than the one under test"), ""
    runner.progress(f"run the reproducer of {os.path.basename(program)}")
    ended = commands.run(runner.system.supervisor, [program], environment, runner.timeout, os.path.dirname(program))
    return _failure_of(ended), ended.output


def _failure_of(ended: commands.Ended) -> Failure | None:
    if ended.status == 0:
        return None
    lines = ended.output.splitlines() or [""]
    message = next((line for line in lines if "FAILED" in line), lines[-1])
    if ended.status in KIND_OF_STATUS:
        return Failure(KIND_OF_STATUS[ended.status], message, "run")
    return Failure("crashed", message, "run", signal=cause_of_death(ended.status))
