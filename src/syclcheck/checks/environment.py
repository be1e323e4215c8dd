"""What elimination found: the smallest change to the environment that mends a bad outcome."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..advice.steps import Fix, fix, set_variables, unregister
from ..knowledge.variables import LIBRARY_PATH
from ..model.cure import Change, DeviceKind, Elimination
from ..model.paths import file_name
from ..model.plan import Experiment
from ..phrases import capitalised, counted, listed
from .check import Check, Verdict
from .goals import bad_outcome
from .problems import LISTING_DIED, NO_DEVICE, RUNTIME_UNUSABLE, Problem, unloadable
from .scope import Scope
from .wording import each_once, what_happened

KIND_NAMES = {"gpu": "the GPU", "cpu": "the CPU", "accelerator": "the accelerator"}


def environment(scope: Scope) -> Iterator[Verdict]:
    """Elimination runs only after a failure that no other check's fix mends."""
    search = scope.elimination
    if libraries := scope.discovery.in_working_directory:
        yield _loaded_from_here(libraries)
    elif search and search.cure:
        yield _culprit(scope, search)
    elif search and search.recurred:
        yield Verdict("skip", f"The failure stays through {counted(search.trials - 1, 'change')} to the environment.")
    elif search:
        yield Verdict("note", "The failure did not show again when the experiment was repeated, so it comes and goes.")
    elif scope.tests_sycl and not scope.is_bystander and scope.outcomes and not bad_outcome(scope):
        yield Verdict("pass", "Nothing in the environment keeps a wanted device from working.")


def _loaded_from_here(libraries: Sequence[str]) -> Verdict:
    summary = (
        f"An empty entry or a dot in {LIBRARY_PATH} lets programs started here load {listed(libraries)} from the "
        "working directory. syclcheck loads nothing from there unasked, so it could not tell how they fare."
    )
    advice = fix(f"Take that entry out of {LIBRARY_PATH}, or write the folder's full path in its place.")
    return Verdict("unknown", summary, fixes=[advice], explains=[RUNTIME_UNUSABLE])


def _culprit(scope: Scope, search: Elimination) -> Verdict:
    names = capitalised(listed(_named(scope, change) for change in search.cure))
    is_one = len(search.cure) == 1
    if search.mended:
        effect = f"{'breaks' if is_one else 'break'} {each_once(map(scope.device, search.mended))}"
        symptom = f"As things are, the test {what_happened(scope.outcomes[search.mended[0]])}"
    else:
        kinds = listed(_in_words(scope, kind) for kind in search.goal.listed) or "any device at all"
        effect = f"{'keeps' if is_one else 'keep'} SYCL from listing {kinds}"
        failure = scope.listing.failure if scope.listing else None
        symptom = f"As things are, SYCL {what_happened(failure)}" if failure else ""
    method = (
        f"This was found by repeating the test {counted(search.trials, 'time')} with parts of the environment changed."
    )
    return Verdict(
        "broken",
        f"{names} {effect}.",
        [symptom, method],
        [_cure(search)],
        search.mended,
        explains=_follows(scope, search),
    )


def _in_words(scope: Scope, kind: DeviceKind) -> str:
    is_listed_otherwise = kind.backend != "*" and any(device.type == kind.type for device in scope.devices)
    return KIND_NAMES.get(kind.type, "any device") + f" on {kind.backend}" * is_listed_otherwise


def _named(scope: Scope, change: Change) -> str:
    """A variable's value could be anything, a secret too, so it is left out."""
    return {
        "unset": f"the variable {change.subject}",
        "drop entry": f"{change.subject} in {change.variable}",
        "unregister driver": f"the OpenCL driver that {change.subject} registers",
        "leave out adapter": f"SYCL's adapter {file_name(change.subject)}",
        "add folder": f"the absence of {change.subject} from the front of {scope.host.conventions.library_path}",
    }[change.action]


def _cure(search: Elimination) -> Fix:
    files = [change.subject for change in search.cure if change.action == "unregister driver"]
    return fix(*set_variables(search.variables), *map(unregister, files), tried=True)


def _follows(scope: Scope, search: Elimination) -> list[Problem]:
    """What the set-up checks would otherwise blame on a driver or a runtime that is in order."""
    if search.mended:
        return unloadable(scope.experiments.compiler_loads)
    if not search.goal.listed:
        return [NO_DEVICE, LISTING_DIED, RUNTIME_UNUSABLE]
    lost = [gpu.problem for gpu in scope.all_lost if gpu.is_within_reach]
    loads = unloadable([*scope.driver_loads, *scope.discovery.adapters])
    return [NO_DEVICE, LISTING_DIED, RUNTIME_UNUSABLE, *lost, *loads]


ENVIRONMENT = Check(
    id="environment",
    title="Something in the environment breaks a device",
    symptom="A program works in one shell, job or user's account, and fails or finds no GPU in another.",
    cause="A variable, a library folder, a preloaded library, an OpenCL driver or an adapter gets in the way.",
    fix="Run `syclcheck probe` in the shell where the program fails. It takes things away until the device works.",
    experiments_if_named=(Experiment.KERNEL,),
    on_machine=environment,
)
