"""Compiles the standalone C++ reproducers with icpx and runs them on the runtime under test."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial

from .. import kernels
from ..host import loader
from ..host.files import on_path
from ..model.facts import Runtime
from ..processes import commands
from ..processes.supervisor import SUPERVISOR, signal_name
from .bench import Bench, side_by_side
from .launch import Launch

COMPILE_SECONDS = 300


def compile_and_run(bench: Bench, launch: Launch, runtime: Runtime, checks: Sequence[str]) -> None:
    compiler = next(filter(os.path.isfile, [f"{runtime.prefix}/bin/icpx"]), None) or on_path("icpx")
    if not compiler:
        for check in checks:
            bench.record("compiled", {"outcome": "skipped", "message": "icpx was not found"}, subject=check)
        return
    folder = SUPERVISOR.folder()
    environment = launch.changed({"SYCL_UR_TRACE": None, "SYCL_PI_TRACE": None}).environment_in(folder)
    library_path = os.pathsep.join(filter(None, [os.path.dirname(runtime.path), environment.get("LD_LIBRARY_PATH")]))
    on_runtime = environment | {"LD_LIBRARY_PATH": library_path}
    bench.progress("compile the reproducers")
    prefix = os.path.dirname(os.path.dirname(os.path.realpath(compiler)))
    flags = kernels.conda_flags(prefix) if os.path.isdir(f"{prefix}/conda-meta") else []
    builds = [[compiler, "-fsycl", *flags, kernels.REPRODUCERS[check], "-o", check] for check in checks]
    for check in checks:
        os.symlink(kernels.path(kernels.REPRODUCERS[check]), os.path.join(folder, kernels.REPRODUCERS[check]))
    compiled = side_by_side(partial(commands.run, build, environment, COMPILE_SECONDS, folder) for build in builds)
    for check, build, ended in zip(checks, builds, compiled, strict=True):
        program = os.path.join(folder, build[-1])
        if ended.status != 0:
            result = {"outcome": "skipped", "message": "icpx could not compile it", "log": ended.output}
        elif mismatch := _mismatch(program, on_runtime, runtime):
            result = {"outcome": "skipped", "message": mismatch}
        else:
            bench.progress(f"run the reproducer of {check}")
            result = _outcome(commands.run([program], on_runtime, bench.timeout, folder))
        bench.record("compiled", result, subject=check, command=build)


def _mismatch(program: str, environment: dict[str, str], runtime: Runtime) -> str | None:
    linkage = loader.trace(program, environment)
    if linkage.problems or None in linkage.resolved.values() or os.path.basename(runtime.path) not in linkage.resolved:
        return "the icpx that was found builds for another release than the one under test"
    return None


def _outcome(ended: commands.Ended) -> dict[str, str]:
    outcomes = {0: "ok", 1: "failed", kernels.NOT_APPLICABLE: "skipped", None: "hung"}
    lines = ended.output.splitlines()
    message = next((line for line in lines if "FAILED" in line), lines[-1] if lines else "")
    result = {"outcome": outcomes.get(ended.status, "crashed"), "step": "run", "message": message, "log": ended.output}
    if result["outcome"] == "crashed":
        result["signal"] = signal_name(ended.status) or f"exit status {ended.status}"
    return result
