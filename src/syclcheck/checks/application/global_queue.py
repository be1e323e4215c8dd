"""Whether a program gets as far as main on a machine with no device."""

from __future__ import annotations

from collections.abc import Iterator

from ...advice.steps import fix
from ...knowledge.systems import LINUX
from ...model.program import Program, ProgramRun
from ...phrases import listed
from ..check import Check, Verdict, github
from ..scope import Scope

ONEDPL_FIX = "Compile with -DONEDPL_USE_PREDEFINED_POLICIES=0, or use oneDPL 2022.7.0 or later."
QUEUE_FIX = "Make the queue in main, or as a static inside a function, so that it is built on first use."
OUTPUT_LINES_SHOWN = 3


def global_queue(scope: Scope) -> Iterator[Verdict]:
    """A queue that is built during static initialisation throws before the program can catch anything."""
    program = scope.snapshot.program
    if not program or not program.runs:
        yield Verdict("skip", "It takes a run to tell: add --run.")
        return
    run = program.runs[0]
    evidence = [f"With no device visible it {run.ending}.", *run.output.splitlines()[-OUTPUT_LINES_SHOWN:]]
    if not run.loaded_sycl:
        yield Verdict("skip", "The command never loaded libsycl.", evidence)
    elif run.reached_main:
        yield _reached_main(run, evidence)
    else:
        yield _stopped_before_main(program, evidence)


def _reached_main(run: ProgramRun, evidence: list[str]) -> Verdict:
    if run.drivers_loaded:
        summary = (
            f"syclcheck could not hide every device: the command loaded {listed(run.drivers_loaded)}. "
            "It may set OCL_ICD_FILENAMES, OCL_ICD_VENDORS or ZE_ENABLE_ALT_DRIVERS itself, as setvars.sh does."
        )
        return Verdict(
            "unknown", summary, fixes=[fix("Set up the environment first, and give syclcheck the program itself.")]
        )
    if run.signal:
        advice = fix("Catch sycl::exception where the queue is made, to exit with a message.")
        return Verdict("note", "With no device it reaches main, and dies later: not at start-up.", evidence, [advice])
    return Verdict("pass", f"With no device visible it reaches main and {run.ending}.", evidence[1:])


def _stopped_before_main(program: Program, evidence: list[str]) -> Verdict:
    run, control = program.runs
    if "No device of requested type" not in run.output and not control.reached_main:
        return Verdict("unknown", "It stops before main with or without devices, so the cause is another.", evidence)
    evidence = [*evidence, f"With devices visible it {'reaches main' if control.reached_main else 'stops too'}."]
    stops = f"With no device it {'hangs' if run.status is None else 'aborts'} before main"
    if program.has_onedpl_policy:
        summary = f"{stops}: oneDPL's predefined policy dpcpp_default builds a queue."
        return Verdict("broken", summary, evidence, [fix(ONEDPL_FIX)])
    may_be_onedpls = (
        [fix("The file is stripped, so the queue may be oneDPL's.", ONEDPL_FIX)] if program.stripped else []
    )
    return Verdict(
        "broken", f"{stops}: static initialisation builds a queue.", evidence, [fix(QUEUE_FIX), *may_be_onedpls]
    )


GLOBAL_QUEUE = Check(
    id="global-queue",
    title="A global queue aborts the program before main when there is no device",
    symptom="'No device of requested type available' even for --help; dpcpp_default in the backtrace.",
    cause=(
        "A queue is built during static initialisation. oneDPL before 2022.7 does so in every file that includes it."
    ),
    fix=f"{QUEUE_FIX} For oneDPL: {ONEDPL_FIX}",
    links=github("uxlfoundation/oneDPL#1060"),
    affects="Runs on machines with no device, such as --help and CMake's test discovery on a build server.",
    examined_only_on=LINUX,
    on_program=global_queue,
    confirm="syclcheck app --run -- PROGRAM --help",
)
