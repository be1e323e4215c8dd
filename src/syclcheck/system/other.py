"""A system on which syclcheck cannot drive libsycl. It tests OpenCL there, through the system's own loader."""

from __future__ import annotations

import platform
import sys
import time
from collections.abc import Mapping, Sequence
from typing import NoReturn

from ..errors import BadInput
from ..knowledge import variables
from ..model.application import Installed
from ..model.failure import Failure
from ..model.host import Host
from ..model.program import Program
from ..model.results import LibraryLoad
from ..processes.supervisor import Supervisor, cause_of_death
from ..processes.worker_spec import WorkerSpec, workers_environment
from .distributions import Distribution
from .install import Install
from .protocol import Environment

OPENCL_LOADERS = {"win32": "OpenCL.dll", "darwin": "/System/Library/Frameworks/OpenCL.framework/OpenCL"}


class OtherSystem:
    can_fork = False
    can_watch_programs_start = False

    def __init__(self) -> None:
        self.supervisor = Supervisor()

    def describe_host(self, environment: Environment, tested: Sequence[Install]) -> Host:
        return Host(
            system=f"{platform.system()} {platform.version()}",
            kernel=platform.release(),
            machine=f"{platform.system()} {platform.machine()}",
            can_drive_sycl=False,
            variables={name: environment[name] for name in variables.RECORDED if name in environment},
        )

    def with_attachments(self, host: Host) -> Host:
        return host

    def process_start_time(self) -> float:
        return time.time()

    def standard_output_file(self) -> None:
        return None

    def installs_to_test(self, named: Sequence[str]) -> list[Install]:
        return _not_here("--runtime") if named else []

    def bundled_install(self) -> None:
        return None

    def describe_runtime(self, install: Install) -> NoReturn:
        _not_here("Testing a SYCL runtime")

    def find_library(self, name: str, environment: Environment, install: Install | None) -> None:
        return None

    def trace_libraries(self, path: str, environment: Environment, install: Install | None = None) -> NoReturn:
        _not_here("Tracing libraries")

    def damaged_libraries(self, files_and_folders: Sequence[str]) -> list[str]:
        return []

    def explain_load(self, load: LibraryLoad, environment: Environment, install: Install | None) -> LibraryLoad:
        return load

    def opencl_drivers(self, environment: Environment, install: Install | None) -> None:
        return None

    def worker_spec(
        self, install: Install | None, traced: bool = False, changes: Mapping[str, str | None] | None = None
    ) -> WorkerSpec:
        return WorkerSpec(workers_environment(changes), {})

    def with_only_opencl_drivers(self, spec: WorkerSpec, drivers: Sequence[str]) -> WorkerSpec:
        return spec

    def with_no_level_zero_driver(self, spec: WorkerSpec) -> WorkerSpec:
        return spec

    def with_lent_cpu(self, spec: WorkerSpec, install: Install, lender: Install) -> WorkerSpec:
        return spec

    def pyopencls_loader(self) -> str:
        return OPENCL_LOADERS.get(sys.platform, "libOpenCL.so.1")

    def failure_of_dead_worker(self, status: int | None, output: str) -> Failure:
        return Failure("crashed", signal=cause_of_death(status))

    def python_environment(self, named_runtimes: Sequence[str]) -> None:
        return None

    def python_packages(self, prefix: str) -> dict[str, Distribution]:
        return {}

    def survey_environment(self, prefix: str, only: Sequence[str] = ()) -> Installed:
        return Installed(prefix=prefix)

    def survey_folder(self, folder: str) -> NoReturn:
        _not_here("`syclcheck app`")

    def installs_of(self, installed: Installed) -> list[Install]:
        return []

    def examine_program(self, name: str, will_run: bool) -> NoReturn:
        _not_here("`syclcheck app`")

    def run_program(self, program: Program, arguments: Sequence[str], timeout: float) -> NoReturn:
        _not_here("`syclcheck app`")


def _not_here(what: str) -> NoReturn:
    raise BadInput(f"{what} works only on Linux, and with a 64-bit x86 Python on Windows")
