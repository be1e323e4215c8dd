"""Linux. What the first worker needs is imported at once, and the rest when it is asked for; see fast_start.py."""

from __future__ import annotations

import os
import time

from . import loader, worker_specs
from .installs import InstallFinder, importable_from
from .supervisor import LinuxSupervisor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from ...model.application import Installed
    from ...model.devices import Icd
    from ...model.failure import Failure
    from ...model.host import Host
    from ...model.program import Program
    from ...model.runtime import Linkage, Runtime
    from ...processes.worker_spec import WorkerSpec
    from ..distributions import Distribution
    from ..install import Install
    from ..protocol import Environment

START_TIME_FIELD = 19  # Of /proc/self/stat, counted from the one after the program's name.


class Linux:
    can_fork = True

    def __init__(self) -> None:
        self.supervisor = LinuxSupervisor()
        self._finder = InstallFinder(self.supervisor)

    def describe_host(self, environment: Environment, tested: Sequence[Install]) -> Host:
        from . import host

        libraries = {install.library for install in tested}
        untested = [install for install in self._finder.everything() if install.library not in libraries]
        return host.describe(environment, untested, self._finder.inactive_local_environment())

    def with_attachments(self, host: Host) -> Host:
        from .attachments import with_attachments

        return with_attachments(self.supervisor, host)

    def process_start_time(self) -> float:
        with open("/proc/self/stat") as stat:
            ticks_after_boot = int(stat.read().rpartition(")")[2].split()[START_TIME_FIELD])
        boot_time = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
        return boot_time + ticks_after_boot / os.sysconf("SC_CLK_TCK")

    def standard_output_file(self) -> str | None:
        return os.path.realpath("/proc/self/fd/1") if os.path.isfile("/proc/self/fd/1") else None

    def installs_to_test(self, named: Sequence[str]) -> list[Install]:
        return self._finder.to_test(named)

    def bundled_install(self) -> Install | None:
        return self._finder.bundled()

    def describe_runtime(self, install: Install) -> Runtime:
        from .runtime_facts import describe

        return describe(install)

    def find_library(self, name: str, environment: Environment, install: Install | None) -> str | None:
        return loader.find(name, environment, [install.folder] if install else [])

    def trace_libraries(self, path: str, environment: Environment) -> Linkage:
        from .linkage import trace

        return trace(self.supervisor, path, environment)

    def damaged_libraries(self, files_and_folders: Sequence[str]) -> list[str]:
        from .elf import cut_short

        return cut_short(files_and_folders)

    def folders_with_missing(self, runtime: Runtime, load_error: str) -> list[str]:
        from .runtime_facts import folders_with_missing

        return folders_with_missing(runtime, load_error)

    def opencl_drivers(self, environment: Environment, install: Install | None) -> list[Icd]:
        from .icds import survey

        return survey(environment, install)

    def worker_spec(
        self, install: Install | None, traced: bool = False, changes: Mapping[str, str | None] | None = None
    ) -> WorkerSpec:
        return worker_specs.for_runtime(install, traced, changes)

    def with_only_opencl_drivers(self, spec: WorkerSpec, drivers: Sequence[str]) -> WorkerSpec:
        return worker_specs.with_only(spec, drivers, self.supervisor.folder())

    def with_no_level_zero_driver(self, spec: WorkerSpec) -> WorkerSpec:
        return spec.with_variables({"ZE_ENABLE_ALT_DRIVERS": os.devnull})

    def with_lent_cpu(self, spec: WorkerSpec, install: Install, lender: Install) -> WorkerSpec:
        return worker_specs.with_lent_cpu(spec, install, lender, self.supervisor.folder())

    def with_library_folder(self, spec: WorkerSpec, folder: str) -> WorkerSpec:
        return worker_specs.with_library_folder(spec, folder)

    def pyopencls_loader(self) -> str:
        return worker_specs.pyopencls_loader()

    def failure_of_dead_worker(self, status: int | None, output: str) -> Failure:
        from .deaths import failure_of

        return failure_of(status, output)

    def python_environment(self, named_runtimes: Sequence[str]) -> str | None:
        return self._finder.python_environment(named_runtimes)

    def python_packages(self, prefix: str) -> Mapping[str, Distribution]:
        from ..distributions import installed_in

        return installed_in(importable_from(prefix))

    def survey_environment(self, prefix: str, only: Sequence[str] = ()) -> Installed:
        from .applications import survey_environment

        return survey_environment(self.supervisor, prefix, os.environ, only)

    def survey_folder(self, folder: str) -> Installed:
        from .applications import survey_folder

        prefix = self.python_environment(())
        return survey_folder(folder, os.environ, self.python_packages(prefix) if prefix else {})

    def installs_of(self, installed: Installed) -> list[Install]:
        from .applications import installs_of

        return installs_of(installed)

    def examine_program(self, name: str, will_run: bool) -> tuple[Program, Linkage, list[Install]]:
        from .program import examine

        return examine(self.supervisor, name, will_run)

    def run_program(self, program: Program, arguments: Sequence[str], timeout: float) -> Program:
        from .program import with_runs

        return with_runs(self.supervisor, program, arguments, timeout)
