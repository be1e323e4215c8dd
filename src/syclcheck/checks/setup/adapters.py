"""SYCL's adapters: the libraries through which libsycl reaches each backend."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ...advice.steps import Fix, fix, install_driver, set_variables
from ...knowledge.distributions import Part
from ...knowledge.gpus import is_banned
from ...knowledge.libraries import OPENCL_LOADER
from ...knowledge.messages.message import Strength
from ...knowledge.variables import FORCED_ADAPTERS, USE_V2
from ...model.devices import Device, library_stem
from ...model.paths import file_name, folder_of
from ...model.physical import ids_of
from ...model.results import LibraryLoad, VariableChanges
from ...model.runtime import Runtime
from ...model.versions import version_numbers
from ...phrases import listed
from .. import dlls
from ..check import Check, Guess, Verdict, github
from ..listings import shows_every_backend
from ..mixing import with_library_folders
from ..problems import LISTING_DIED, unloadable
from ..scope import Scope
from ..wording import device_names, load_error, message_of, what_happened
from .losses import lost

V2_SINCE = (2025, 3)
ABSENT_LIBRARY = re.compile(r"^(\S+): cannot open shared object file")


def adapter_failures(scope: Scope, backend: str) -> list[LibraryLoad]:
    loads = [load for load in scope.discovery.adapters if backend in file_name(load.library).lower()]
    return [load for load in loads if load.fault or load.missing]


def why_unloadable(load: LibraryLoad) -> str:
    return f"{dlls.cause(load.missing)}." if load.missing else what_happened(load.failure)


def adapter_dependency(scope: Scope) -> Iterator[Verdict]:
    """A driver lists devices, and SYCL lists none of that backend, so the adapter between them is at fault."""
    if not scope.runtime or not scope.abi or not scope.tests_sycl:
        return
    verdicts = list(filter(None, (_cut_off(scope, scope.runtime, name) for name in _backends_that_sycl_misses(scope))))
    # Both adapters can lack the same thing, which is said once.
    yield from verdicts[:1] if verdicts and verdicts[0].fixes == verdicts[-1].fixes else verdicts
    if scope.known and not verdicts:
        yield _in_order(scope, scope.runtime)


def _backends_that_sycl_misses(scope: Scope) -> list[str]:
    missed = {device.backend for device in _offered(scope)} - {device.backend for device in scope.known}
    return [backend for backend in ("level_zero", "opencl") if backend in missed]


def _offered(scope: Scope) -> list[Device]:
    return [device for device in scope.driver_only if not device.hidden_by and not is_banned(device.platform)]


def _cut_off(scope: Scope, runtime: Runtime, backend: str) -> Verdict | None:
    def because(reason: str, evidence: Sequence[str] = (), fixes: Sequence[Fix] = ()) -> Verdict:
        if backend == "level_zero":
            return lost(scope.lost_gpus, reason, evidence, fixes)
        devices = [device for device in _offered(scope) if device.backend == backend]
        summary = f"SYCL does not reach {device_names(devices)} through OpenCL: {reason}."
        return Verdict("missing", summary, evidence, fixes, ids_of(devices), about=unloadable(failures))

    failures = adapter_failures(scope, backend)
    if scope.variables.get(FORCED_ADAPTERS):
        return replace(
            because(f"{FORCED_ADAPTERS} replaces the parts of SYCL that talk to the drivers"),
            remedies=[{FORCED_ADAPTERS: None}],
        )
    if missing := [*{each.library.lower(): each for load in reversed(failures) for each in load.missing}.values()]:
        advice = dlls.for_runtime(scope.host, runtime, missing)
        verdict = because(dlls.cause(missing), dlls.evidence(missing), advice.fixes)
        return replace(verdict, remedies=advice.remedies, explains=[LISTING_DIED])
    if failures:
        evidence = [f"{load.library}: {load_error(load)}" for load in failures]
        verdict = because(_why_unloadable(failures), evidence, [_providing(scope, runtime, failures)])
        remedies = [*_with_folders(scope, failures), *_on_the_other_adapter(scope, backend)]
        return replace(verdict, remedies=remedies, explains=[LISTING_DIED] if any(f.died for f in failures) else [])
    if absent := _absent_adapter(scope, runtime, backend):
        verdict = because(
            f"the SYCL runtime lacks {absent}, the part that talks to that driver", fixes=[_reinstall(scope, runtime)]
        )
        return replace(verdict, remedies=_on_the_other_adapter(scope, backend))
    return None


def _why_unloadable(failures: Sequence[LibraryLoad]) -> str:
    if needed := absent_libraries(failures):
        return f"the part of SYCL that talks to its driver (the adapter) cannot load {listed(needed)}"
    return f"{file_name(failures[0].library)} does not load"


def absent_libraries(failures: Sequence[LibraryLoad]) -> list[str]:
    return [found[1] for load in failures if (found := ABSENT_LIBRARY.search(message_of(load.failure)))]


def _providing(scope: Scope, runtime: Runtime, failures: Sequence[LibraryLoad]) -> Fix:
    lacks_only_the_loader = set(absent_libraries(failures)) == {OPENCL_LOADER}
    return fix(install_driver(Part.OPENCL_LOADER)) if lacks_only_the_loader else _reinstall(scope, runtime)


def _with_folders(scope: Scope, failures: Sequence[LibraryLoad]) -> list[VariableChanges]:
    return with_library_folders(scope, [folder for load in failures for folder in load.folders_with_missing])


def _absent_adapter(scope: Scope, runtime: Runtime, backend: str) -> str | None:
    """From 2025.3 each of Level Zero's two adapters leaves some GPUs to the other."""
    assert scope.abi
    names = [backend] if backend in scope.abi.adapters_in_files else []
    names += ["level_zero_v2"] if backend == "level_zero" and version_numbers(runtime.version) >= V2_SINCE else []
    names = [name for name in names if name not in runtime.built_in_adapters]
    present = {library_stem(path) for path in runtime.adapters}
    conventions = scope.host.conventions
    stems = (f"{conventions.library_prefix}{scope.abi.adapter_prefix}{name}" for name in names)
    return next((stem + conventions.library_suffix for stem in stems if stem not in present), None)


def _on_the_other_adapter(scope: Scope, backend: str) -> list[VariableChanges]:
    loads = [load for load in scope.discovery.adapters if load.ok and "level_zero" in file_name(load.library)]
    return [{USE_V2: "1" if "_v2" in load.library else "0"} for load in loads if backend == "level_zero"]


def _in_order(scope: Scope, runtime: Runtime) -> Verdict:
    assert scope.abi
    folder = folder_of(runtime.path)
    is_on_the_path = folder in scope.host.library_path.values()
    need_nothing = scope.abi.adapters_have_run_path or scope.host.is_windows
    if need_nothing or runtime.origin != "wheel" or runtime.dpctl or is_on_the_path:
        return Verdict("pass", "The adapters that are needed load.")
    summary = "This release's adapters work only in programs that link libsvml and Intel's other compiler libraries."
    advice = fix("For other programs:", *set_variables(with_library_folders(scope, [folder])[0]))
    return Verdict("note", summary, ["syclcheck tested it as such a program."], [advice])


def _reinstall(scope: Scope, runtime: Runtime) -> Fix:
    if re.search(r"-packages[/\\]", runtime.path):
        return fix(
            "This runtime is a package's own copy. Reinstall that package, or use a build of it that has GPU support."
        )
    if runtime.origin == "toolkit":
        return fix(f"Set the whole toolkit up with {scope.host.conventions.setvars}, or reinstall it.")
    return fix("Reinstall the runtime with its packages intel-cmplr-lib-ur, umf and tcmlib.")


def empty_listing(scope: Scope) -> Iterator[Guess]:
    if shows_every_backend(scope) and not scope.devices:
        yield Guess(Strength.FAINT, "The listing is empty: it lacks even the CPU.")


ADAPTER_DEPENDENCY = Check(
    id="adapter-dependency",
    title="The parts of SYCL that talk to the drivers cannot load a library",
    symptom="No platforms; the trace shows 'libumf.so.0: cannot open shared object file'.",
    cause="Only a part of oneAPI is on the library path. SYCL also needs its umf and tcm folders.",
    fix="Source the whole of setvars.sh, or add the umf and tcm folders to LD_LIBRARY_PATH.",
    fix_on_windows="Run the whole of setvars.bat, or add the umf and tcm folders to PATH.",
    links=github("intel/llvm#15261"),
    on_machine=adapter_dependency,
    on_text=empty_listing,
)
