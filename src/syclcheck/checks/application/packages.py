"""Whether the installed packages that use SYCL can be loaded, and fit each other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...advice.steps import Fix, InstallInEnvironment, InstallLibraries, SetVariable, Step, fix
from ...knowledge import providers, traits
from ...knowledge.messages.message import Strength
from ...knowledge.traits import Trait
from ...knowledge.variables import LIBRARY_PATH
from ...knowledge.vendors import AMD, NVIDIA
from ...model.application import Application, Conflict, Installed
from ...model.paths import inside
from ...model.results import attempts_in
from ...model.runtime import MissingLibrary
from ...model.versions import version_numbers
from ...phrases import listed
from .. import dlls, needs
from ..check import Check, Claim, Guess, Verdict, always
from ..goals import bad_outcome
from ..listings import if_it_fails
from ..problems import LISTING_DIED, NO_DEVICE, NO_RUNTIME, RUNTIME_UNUSABLE, Problem, broken, not_found, unloadable
from ..scope import Scope
from ..setup.driver_dlls import drivers_that_lack_a_dll

NAMES_SHOWN = 3
BUILD_NAMES = {"cpu": "CPU-only", "cuda": "CUDA", "rocm": "ROCm"}
OTHER_MAKERS = {"cuda": NVIDIA, "rocm": AMD}
IMPORTS_ALL_THE_SAME = "It can be imported all the same, so it loads this part later, or does without the GPU."
FIRST_TORCH_FOR_XPU = (2, 6)


def wheel_mismatch(scope: Scope) -> Iterator[Verdict]:
    """Wheels that do not fit often work all the same, so one is blamed only where something is seen to be broken."""
    if not (installed := scope.installed):
        return
    lacking = {_wheel_of(each) for application in installed.applications for each in application.missing}
    culprits = [each for each in installed.conflicts if each.unresolved or (each.wheel in lacking and each.release)]
    if _runtime_is_at_fault(scope, installed):
        culprits += [each for each in installed.conflicts if providers.RUNTIME_WHEELS.fullmatch(each.wheel)]
    if culprits:
        yield _mismatch(scope, "broken", [*dict.fromkeys([*culprits, *installed.conflicts])])
    elif present := [each for each in installed.conflicts if each.release]:
        yield _mismatch(scope, "latent", present)
    elif installed.applications:
        yield Verdict("pass", "Intel's wheels fit each other, and what the installed packages ask for.")


def _runtime_is_at_fault(scope: Scope, installed: Installed) -> bool:
    """The outcome is bad, though the driver has the device, and no change to the environment mends it."""
    if not scope.runtime or not scope.listing or scope.runtime.prefix != (installed.real_prefix or installed.prefix):
        return False
    # To do without one of the runtime's own adapters is a way round such a fault, and no other cause.
    cure = scope.elimination.cure if scope.elimination else ()
    is_mended = any(tried.ok for tried in scope.tried_fixes) or any(each.action != "leave out adapter" for each in cure)
    drivers_work = not any(attempt.fault for attempt in attempts_in(scope.experiments.driver_runs))
    goes_wrong = (
        scope.listing.fault or any(map(scope.fails, scope.outcomes)) or any(g.in_a_driver for g in scope.all_lost)
    )
    return bool(bad_outcome(scope) and goes_wrong and drivers_work and not is_mended)


def _mismatch(scope: Scope, claim: Claim, conflicts: Sequence[Conflict]) -> Verdict:
    def described(conflict: Conflict) -> str:
        state = f"{conflict.wheel} is {conflict.release}" if conflict.release else f"{conflict.wheel} is not installed"
        return f"{state}, but {conflict.required_by[0]} needs {conflict.requirement}"

    advice = _fitting(conflicts)
    summary = f"Intel's wheels do not fit together: {described(conflicts[0])}."
    evidence = [f"{described(conflict)}." for conflict in conflicts[1:]]
    if claim != "broken":
        return Verdict(claim, summary, [*evidence, "Nothing was seen to fail because of it."], [advice])
    assert scope.installed
    replaced = {conflict.wheel for conflict in conflicts}
    libraries = [each for app in scope.installed.applications for each in app.missing if _wheel_of(each) in replaced]
    evidence += [
        f"So {dlls.cause([each])}." if each.unfit else f"So {each.needed_by} does not find {each.library}."
        for each in libraries[:1]
    ]
    evidence += [
        f"So a library cannot be loaded. {conflict.unresolved}" for conflict in conflicts if conflict.unresolved
    ]
    follows = not_found(each.library for each in libraries)
    if any(providers.RUNTIME_WHEELS.fullmatch(wheel) for wheel in replaced):
        follows += _all_that_a_runtime_breaks(scope)
    return Verdict(claim, summary, evidence, [advice], explains=follows)


def _fitting(conflicts: Sequence[Conflict]) -> Fix:
    first = conflicts[0]
    if not first.held_by:
        return fix(InstallInEnvironment(tuple(each.requirement for each in conflicts if not each.held_by)))
    return fix(
        f"No release of {first.wheel} suits both {first.required_by[0]} and {first.held_by[0]}. Keep them in separate "
        "environments, or install releases of both that are built for the same oneAPI."
    )


def _all_that_a_runtime_breaks(scope: Scope) -> list[Problem]:
    lost = [gpu.problem for gpu in scope.all_lost if gpu.in_a_driver]
    failing = broken(device.id for device in scope.devices if scope.fails(device.id))
    return [
        NO_DEVICE,
        NO_RUNTIME,
        LISTING_DIED,
        RUNTIME_UNUSABLE,
        *lost,
        *failing,
        *unloadable(scope.discovery.adapters),
    ]


def _wheel_of(missing: MissingLibrary) -> str | None:
    return providers.wheel_with(missing.library) if missing.requirement else None


def missing_library(scope: Scope) -> Iterator[Verdict]:
    """What the loader would refuse as the package is imported, or the program started."""
    yield from drivers_that_lack_a_dll(scope)
    if not (installed := scope.installed):
        return
    for application in installed.applications:
        if application.missing:
            yield _cannot_load(scope, installed, application)
    if scope.snapshot.target and not installed.applications and not installed.torch_build:
        yield Verdict("skip", f"Nothing in {scope.snapshot.target} uses SYCL.")
    if whole := [_named(application) for application in installed.applications if not application.missing]:
        yield Verdict("pass", f"Every library that {listed(whole)} would load is there.")


def _named(application: Application) -> str:
    return f"{application.package} {application.release or ''}".strip()


def _cannot_load(scope: Scope, installed: Installed, application: Application) -> Verdict:
    missing = application.missing
    names = [each.library for each in missing]
    part = "A part of " if application.may_do_without else ""
    if scope.host.is_windows:
        host = scope.host
        advice = dlls.for_package(host, installed, missing) if installed.python else dlls.for_program(host, missing)
        reason, evidence, fixes = dlls.cause(missing), dlls.evidence(missing), advice.untried
    else:
        reason = f"it does not find {listed(names, NAMES_SHOWN)}"
        evidence, fixes = _whereabouts(installed, missing), [_providing(scope, installed, missing)]
    run = scope.snapshot.package_run
    claim: Claim = "note" if run and run.found_a_device else "latent" if application.may_do_without else "broken"
    return Verdict(
        claim,
        f"{part}{_named(application)} cannot be loaded: {reason}.",
        [*evidence, IMPORTS_ALL_THE_SAME if run and run.ok else ""],
        fixes,
        about=not_found(names),
        explains=_following_from(scope, names) if claim == "broken" else [],
    )


def _following_from(scope: Scope, names: Sequence[str]) -> list[Problem]:
    of_the_runtime = {each.library for each in scope.runtimes_missing_dlls}
    if not of_the_runtime or not of_the_runtime.issubset(names):
        return [NO_RUNTIME]
    return [*_all_that_a_runtime_breaks(scope), *(gpu.problem for gpu in scope.all_lost)]


def _whereabouts(installed: Installed, missing: Sequence[MissingLibrary]) -> list[str]:
    by_place: dict[str, list[str]] = {}
    for each in missing:
        by_place.setdefault(_where_it_is(installed, each), []).append(each.library)
    places = [f"{place}: {', '.join(names)}" for place, names in by_place.items()]
    return [f"{missing[0].needed_by} links {missing[0].library}.", *places]


def _where_it_is(installed: Installed, missing: MissingLibrary) -> str:
    if missing.in_environment:
        return f"In {installed.prefix}/lib, where the package does not look"
    if missing.was_installed:
        return f"Installed with {missing.requirement}, but gone or cut short"
    return f"Not installed, and part of the wheel {_wheel_of(missing)}" if missing.requirement else "Not installed"


def _providing(scope: Scope, installed: Installed, missing: Sequence[MissingLibrary]) -> Fix:
    absent = [each for each in missing if not each.in_environment]
    from_wheels = [each for each in absent if each.requirement and installed.python]
    steps: list[Step] = []
    for is_gone in (True, False):
        if wanted := [each.requirement or "" for each in from_wheels if each.was_installed == is_gone]:
            steps.append(InstallInEnvironment(tuple(dict.fromkeys(wanted)), again=is_gone))
    if of_the_system := [each.library for each in absent if not each.requirement]:
        steps.append(InstallLibraries(tuple(of_the_system)))
    if any(each.requirement and not installed.python for each in absent):
        steps.append("Source the setvars.sh of the oneAPI release that it was built with, or install that release.")
    will_be_in_lib = [
        each for each in missing if each.in_environment or (each in from_wheels and not each.was_installed)
    ]
    if not all(each.looks_in_environment for each in will_be_in_lib):
        folders = [inside(installed.prefix, "lib"), *scope.host.library_path]
        steps.append(SetVariable(LIBRARY_PATH, ":".join(dict.fromkeys(folders))))
    return fix(*steps)


def wrong_torch_wheel(scope: Scope) -> Iterator[Verdict]:
    """PyPI's own torch is the CUDA build, so a plain `pip install torch` never gives one for Intel's GPUs."""
    if not (installed := scope.installed) or not installed.torch_build:
        return
    if installed.torch_build == "xpu":
        yield Verdict("pass", "PyTorch is the build for Intel GPUs (XPU).")
    elif scope.has_intel_gpu:
        release, build = installed.python_packages["torch"], BUILD_NAMES[installed.torch_build]
        summary = f"torch {release} is the {build} build, which cannot use an Intel GPU."
        claim = _claim_on_torch(scope, installed)
        follows = [NO_RUNTIME] if claim != "note" else []
        yield Verdict(claim, summary, [], [_xpu_build(installed)], explains=follows)


def _claim_on_torch(scope: Scope, installed: Installed) -> Claim:
    makers = {gpu.vendor_id for gpu in scope.host.gpus} | {device.vendor_id for device in scope.seen_by_any}
    kinds = {wanted.name for wanted in needs.counts(scope)}
    is_asked_for = bool(scope.snapshot.target) or bool(kinds - {"cpu", "accelerator"})
    is_meant = bool(kinds) or OTHER_MAKERS.get(installed.torch_build or "") in makers
    if is_meant and not is_asked_for:
        return "note"
    if installed.applications:  # The GPU may be meant for those, and PyTorch for the CPU.
        return "latent"
    cards = [gpu for gpu in scope.seen_by_any if gpu.is_intel_gpu and gpu.is_discrete]
    return "broken" if is_asked_for or cards or any(gpu.discrete for gpu in scope.lost_gpus) else "latent"


def _xpu_build(installed: Installed) -> Fix:
    """Of the same release, so that what depends on it keeps working. PyTorch's packages must all be of one build."""
    releases = {
        name: release.partition("+")[0] for name, release in installed.python_packages.items() if "torch" in name
    }
    has_one = (
        version_numbers(releases["torch"]) >= FIRST_TORCH_FOR_XPU and releases["torch"].replace(".", "").isdecimal()
    )
    wanted = [f"{name}=={release}+xpu" if has_one else name for name, release in releases.items()]
    return fix(
        "Install its XPU build:",
        InstallInEnvironment(tuple(wanted), index=providers.TORCH_XPU_INDEX, upgrade=not has_one),
    )


def mismatch_in_text(scope: Scope) -> Iterator[Guess]:
    """IPEX has the number of the PyTorch that it is built for."""
    torch, ipex = scope.details.get(traits.PYTORCH), scope.details.get(traits.IPEX)
    if torch and ipex and version_numbers(torch)[:2] != version_numbers(ipex)[:2]:
        advice = fix(f"Install the PyTorch that IPEX {ipex} names. From PyTorch 2.6, its XPU build does without IPEX.")
        yield Guess(if_it_fails(scope, Strength.LIKELY), f"IPEX is {ipex}, and PyTorch is {torch}.", fixes=[advice])


def torch_build_in_text(scope: Scope) -> Iterator[Guess]:
    if Trait.OTHER_TORCH_BUILD in scope.traits and Trait.WANTS_XPU in scope.traits:
        torch = scope.details.get(traits.PYTORCH, "a build for other hardware")
        yield Guess(if_it_fails(scope, Strength.LIKELY), f"IPEX is the one for Intel GPUs, but PyTorch is {torch}.")


def _library_for_a_guess(scope: Scope) -> list[Fix]:
    if scope.host.is_windows:
        return [fix(MISSING_LIBRARY.fix)]
    library = scope.details.get(traits.LIBRARY, "")
    if wheel := providers.wheel_with(library):
        elsewhere = f"If that is installed, put the environment's lib folder on {LIBRARY_PATH}."
        return [fix(f"{library} comes with the wheel {wheel}:", InstallInEnvironment((wheel,)), elsewhere)]
    return [fix(InstallLibraries((library,)) if library in providers.DEBIAN_PACKAGES else MISSING_LIBRARY.fix)]


WHEEL_MISMATCH = Check(
    id="wheel-mismatch",
    title="Intel's wheels do not fit each other, or the package that uses them",
    symptom="An import fails, or finds no device, after one of mkl, umf or the intel-* wheels was changed.",
    cause="Each application is built for one release of these wheels. pip warns of a conflict, and installs it anyway.",
    fix="Install the releases that the application asks for. `syclcheck probe` gives the line.",
    on_machine=wheel_mismatch,
    on_text=mismatch_in_text,
)
MISSING_LIBRARY = Check(
    id="missing-library",
    title="A package or program does not find a library that it needs",
    symptom="'ImportError: libNAME.so: cannot open shared object file', or a silent fall back to the CPU.",
    cause="The wheel or system package that holds it is not installed, or the package does not look in its folder.",
    fix="Run `syclcheck app PACKAGE`, which names what provides the library.",
    advice=_library_for_a_guess,
    on_machine=missing_library,
    confirm="syclcheck app PACKAGE",
)
WRONG_TORCH_WHEEL = Check(
    id="wrong-torch-wheel",
    title="PyTorch is the CPU or CUDA build",
    symptom="torch.xpu.is_available() is False, or 'Torch not compiled with XPU enabled'.",
    cause="Only the XPU build can use Intel's GPUs, and it is not on PyPI. Installing another package can replace it.",
    fix=f"Install torch with --index-url {providers.TORCH_XPU_INDEX}",
    advice=always(InstallInEnvironment(("torch",), index=providers.TORCH_XPU_INDEX, upgrade=True)),
    on_machine=wrong_torch_wheel,
    on_text=torch_build_in_text,
)
