"""Runs the checks on a Snapshot, so that one cause gives one finding."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from ..advice.steps import fix, set_variables
from ..advice.text import AdviceWriter
from ..model.cure import Goal, Remedy, TriedFix
from ..model.expectations import Expectation
from ..model.fact import Fact
from ..model.findings import PROBLEM_STATUSES, WORST_FIRST, Finding, Status
from ..model.snapshot import Snapshot
from ..phrases import listed
from . import goals, one_gpu, order
from .check import Check, Verdict
from .grading import Policy
from .problems import LISTING_DIED, NO_DEVICE, Kind, Problem, broken
from .scope import Concluded, Scope, scopes
from .wording import what_happened

IF_IT_IS_USED = "The active environment does not use this runtime. If you do, probe it from outside that."


class Selection(Fact, frozen=True, kw_only=True):
    """What the checks are asked."""

    check_ids: tuple[str, ...]
    named: tuple[str, ...] = ()  # The user named these, so each says something even where it does not apply.
    required: tuple[str, ...] | None = None  # If given, the run is no pass unless each of these ran.
    needs_kernel: bool = False  # The run is no pass unless a kernel ran through SYCL.
    runtimes_were_named: bool = False
    waivers: dict[str, str] = {}
    expectations: tuple[Expectation, ...] = ()

    @property
    def checks(self) -> list[Check]:
        return [order.BY_ID[check_id] for check_id in self.check_ids]


def judge(snapshot: Snapshot, selection: Selection) -> tuple[Finding, ...]:
    findings = []
    for scope in scopes(snapshot, selection.expectations, selection.runtimes_were_named):
        writer = AdviceWriter(scope.host, scope.runtime, snapshot.installed)
        for concluded in _Judgement(scope, selection).verdicts():
            findings.append(_finding(scope, concluded, selection.waivers.get(concluded.check_id), writer))
    return tuple(sorted(findings, key=lambda finding: WORST_FIRST.index(finding.status)))


def remedies_to_try(snapshot: Snapshot, selection: Selection) -> list[list[Remedy]]:
    """For each problem that has any."""
    (scope,) = scopes(snapshot, selection.expectations)
    concluded = _Judgement(scope, selection).verdicts()
    proposed = [goals.remedies_of(scope, each.verdict) for each in concluded if each.verdict.remedies]
    with_one_gpu = one_gpu.remedies(scope, [each for each in concluded if each.check_id not in selection.waivers])
    return [*proposed, with_one_gpu] if with_one_gpu else proposed


def goal_for_elimination(snapshot: Snapshot, selection: Selection) -> Goal | None:
    """None unless the outcome is bad, and no fix that a set-up check gives was seen to mend it."""
    (scope,) = scopes(snapshot, selection.expectations)
    if order.ENVIRONMENT.id not in selection.check_ids or not (goal := goals.bad_outcome(scope)):
        return None
    if scope.runtimes_missing_dlls:  # The file at fault is known.
        return None
    for check_id, verdict, status in _Judgement(scope, selection).verdicts():
        is_about_it = not goal.working or any(problem in verdict.explains for problem in broken(goal.working))
        if status == "fail" and order.BY_ID[check_id] in order.SETUP and is_about_it and _fix_tried(scope, verdict):
            return None
    return goal


class _Judgement:
    """For one runtime."""

    def __init__(self, scope: Scope, selection: Selection) -> None:
        self._scope, self._selection, self._policy = scope, selection, Policy(scope)
        self._causes: dict[Problem, str] = {}  # The check that first accounted for each problem.
        self._concluded: list[Concluded] = []

    def verdicts(self) -> list[Concluded]:
        for check in order.ALL:
            if check.id in self._selection.check_ids:
                self._run(check)
            elif check in order.SETUP:
                self._note_lost_gpus(check)
        return self._concluded

    def _function_of(self, check: Check) -> Callable[[Scope], Iterable[Verdict]] | None:
        """A program's own checks come first. One that has failed gets the machine's too, to say why."""
        program, command = self._scope.snapshot.program, self._scope.snapshot.command_run
        if not check.examines(self._scope.host):
            return None
        if not program:
            return check.on_machine
        if not command or not command.failed:
            return check.on_program
        return check.on_program or check.on_machine if program.needs else check.on_machine or check.on_program

    def _ask(self, check: Check) -> list[Verdict]:
        examine = self._function_of(check)
        return list(examine(self._scope.after(self._concluded))) if examine else []

    def _note_lost_gpus(self, left_out: Check) -> None:
        """A GPU that was lost for a reason that is left out must not be blamed on the next link."""
        for verdict in self._ask(left_out):
            problems = (*verdict.about, *verdict.explains)
            self._account_for([problem for problem in problems if problem.kind is Kind.LOST_GPU], left_out)

    def _run(self, check: Check) -> None:
        verdicts = _with_compiled(self._scope, check, self._ask(check))
        if not verdicts and check.id in self._selection.named:
            verdicts = [self._for_silence(check)]
        # All before any is recorded, so that a check never follows from itself.
        for verdict in [self._unless_it_follows(verdict) for verdict in verdicts]:
            status = self._policy.status_of(verdict)
            self._account_for([*verdict.about, *verdict.explains, *self._implied(check, status)], check)
            # What would mend a bystander was not tried on the job's own runtime, and could break that.
            if self._scope.is_bystander:
                verdict = replace(verdict, remedies=(), fixes=[fix(IF_IT_IS_USED)] if verdict.fixes else ())
            verdict = (
                _with_remedy(self._scope, verdict) if status in PROBLEM_STATUSES else replace(verdict, remedies=())
            )
            self._concluded.append(Concluded(check.id, verdict, self._policy.for_the_job(status)))

    def _unless_it_follows(self, verdict: Verdict) -> Verdict:
        if not verdict.about or not all(problem in self._causes for problem in verdict.about):
            return verdict
        causes = " and ".join(dict.fromkeys(self._causes[problem] for problem in verdict.about))
        return Verdict("skip", f"Follows from {causes}.", [verdict.summary], devices=verdict.devices)

    def _implied(self, check: Check, status: Status) -> list[Problem]:
        """A failed link explains an empty list, unless it is waived: a machine with no device must never pass."""
        if status != "fail" or check not in order.SETUP or check.id in self._selection.waivers:
            return []
        return [NO_DEVICE, LISTING_DIED] if check in order.FILTERS and self._scope.hidden else [NO_DEVICE]

    def _account_for(self, problems: Sequence[Problem], check: Check) -> None:
        for problem in problems:
            self._causes.setdefault(problem, check.id)

    def _for_silence(self, check: Check) -> Verdict:
        """A check that only reads facts has had all that it needs once SYCL lists an Intel GPU."""
        if (system := check.only_on or check.examined_only_on) and not check.examines(self._scope.host):
            return Verdict("skip", f"This check is for {system.name}.")
        only_reads_facts = (
            check.on_machine
            and not (check.experiments or check.experiments_if_named)
            and not self._scope.snapshot.program
        )
        if only_reads_facts and any(gpu.is_intel_gpu for gpu in self._scope.gpus):
            return Verdict("pass", "Nothing that can be seen here points to this problem.")
        if self._function_of(check):
            return Verdict("skip", "It does not apply here.")
        command = "probe" if check.on_machine else "app" if check.on_program else "explain"
        return Verdict("skip", f"This command has no such check; `syclcheck {command}` has.")


def _finding(scope: Scope, concluded: Concluded, waiver: str | None, writer: AdviceWriter) -> Finding:
    check, verdict, status = order.BY_ID[concluded.check_id], concluded.verdict, concluded.status
    is_users_problem = status in ("fail", "warn")
    advice = writer.write(verdict.fixes or ([fix(check.fix_for(scope.host))] if is_users_problem else []))
    finding = Finding(
        check=check.id,
        status=status,
        summary=verdict.summary,
        evidence=tuple(dict.fromkeys(filter(None, verdict.evidence))),
        fix=advice.text,
        lines_of_first_fix=advice.lines_of_first,
        commands=advice.commands,
        fix_tried=_fix_tried(scope, verdict),
        other_commands=advice.other_commands,
        runtime=scope.runtime.path if scope.runtime else None,
        devices=tuple(dict.fromkeys(verdict.devices)),
        comparison=verdict.comparison,
        waived=waiver if status in PROBLEM_STATUSES else None,
    )
    if is_users_problem:
        return replace(finding, affects=check.affects, links=check.links, project=verdict.project or check.project)
    return replace(finding, project="syclcheck") if status == "error" else finding


def _with_remedy(scope: Scope, verdict: Verdict) -> Verdict:
    """A remedy that failed is not offered, and neither are the commands that would make it last."""
    if not (tried := _tried_remedies(scope, verdict)):
        return verdict
    if tried[0].ok:
        return replace(verdict, fixes=[fix(*set_variables(tried[0].remedy.variables), tried=True), *verdict.fixes])
    changes = tried[0].remedy.variables.items()
    in_words = ", ".join(_in_words(scope, name, value) for name, value in changes)
    evidence = [*verdict.evidence, f"Tried, but not enough on its own: {in_words}"]
    return replace(verdict, evidence=evidence, fixes=[each for each in verdict.fixes if not each.has_commands])


def _in_words(scope: Scope, variable: str, value: str | None) -> str:
    if variable == "PATH" and value:  # All of it would fill the screen.
        added = [entry for entry in value.split(";") if entry not in scope.host.library_path]
        return f"PATH with {listed(added)}" if added else "PATH in another order"
    return f"{variable} unset" if value is None else f"{variable}={value}"


def _tried_remedies(scope: Scope, verdict: Verdict) -> list[TriedFix]:
    """The first that worked, or else all."""
    remedies = goals.remedies_of(scope, verdict) if verdict.remedies else []
    tried = [result for remedy in remedies for result in scope.tried_fixes if result.remedy == remedy]
    return [result for result in tried if result.ok][:1] or tried


def _fix_tried(scope: Scope, verdict: Verdict) -> bool | None:
    """It speaks of the first fix's commands, so a change to the user's own code leaves it None."""
    if verdict.fixes and verdict.fixes[0].has_commands:
        return verdict.fixes[0].tried or None
    return False if _tried_remedies(scope, verdict) else None


def _with_compiled(scope: Scope, check: Check, verdicts: list[Verdict]) -> list[Verdict]:
    """A compiled program has the last word where it fails and the probe saw nothing."""
    compiled = next((run for run in scope.experiments.compiled if run.check == check.id), None)
    if not compiled or not verdicts:
        return verdicts
    note = f"Compiled reproducer: {'passes' if compiled.ok else what_happened(compiled.failure)}"
    if compiled.fault and all(verdict.claim == "pass" for verdict in verdicts):
        return [Verdict("broken", "The probe saw nothing wrong, but the compiled reproducer fails.", [note])]
    return [replace(verdict, evidence=[*verdict.evidence, note]) for verdict in verdicts]
