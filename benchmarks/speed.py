"""Times syclcheck beside what it is measured against, on the same devices and with kernel caches cold.

Run it with `make benchmark`. It prints the tables of docs/speed.md.
"""

import compileall
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from syclcheck import kernels
from tests.lab.rig.sandbox import B580, ICPX, UHD770, Sandbox
from tests.support.command import clean_environment
from tests.support.recorded import saved
from tests.support.wheels import LAB, PROJECT, run

SYCLCHECK = Path(sys.executable).parent / "syclcheck"
CPU_DRIVER = Path(sys.prefix) / "lib/libintelocl.so"
# The peak of the main process alone; the rusage of a finished child includes its workers.
PEAK_MEMORY = """
import os, sys
from syclcheck.__main__ import main
exit_now = os._exit
os._exit = lambda status: (os.write(2, open("/proc/self/status", "rb").read()), exit_now(status))
main()
"""
SURVEY = """
import sys, time
from syclcheck import pipeline, system
start = time.perf_counter()
system.this_system().survey_environment(sys.argv[1])
print(time.perf_counter() - start)
"""


def job(*command, environment=None):
    environment = environment or clean_environment(OCL_ICD_FILENAMES=CPU_DRIVER)

    def timed():
        start = time.perf_counter()
        done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, cwd="/", check=False)
        assert done.returncode in (0, 1), (command, done.stderr)
        return time.perf_counter() - start

    return timed


def medians(jobs, rounds):
    """Alternates the jobs, so that a busy moment costs each the same. The first round warms the file cache."""
    times = [[one() for one in jobs] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def in_lab(gpus, command=("python3", "-m", "syclcheck", "probe"), **variables):
    sandbox = Sandbox().with_gpus(gpus).using("2025.3.2").having(**variables)
    return job(*sandbox.command(*command), environment=sandbox.environment)


def pairs(folder):
    prefix, source = ICPX["2025.3"], kernels.path("context_build.cpp")
    arguments = " ".join(["-fsycl", *kernels.conda_flags(str(prefix))])
    build = f"{prefix}/bin/icpx {arguments} {source} -o {folder}/reproducer && {folder}/reproducer"
    reproducer = "icpx compiling and running one reproducer", job("sh", "-c", build, environment=clean_environment())
    dpctl = "`python -m dpctl -f`", job(sys.executable, "-m", "dpctl", "-f")
    click = '`python -c "import click"`', job(sys.executable, "-c", "import click")
    rows = [
        ("probe", reproducer, 8, 7),
        ("probe --select device0-only-build", reproducer, 10, 7),
        ("list --format sycl-ls", dpctl, 2, 101),
        ("list", dpctl, 1 / 1.5, 21),
        ("list --format json", dpctl, 1 / 1.5, 21),
        ("--help", click, 1 / 1.3, 41),
        ("--version", click, 1 / 1.3, 41),
    ]
    timed = [(f"`{words}`", job(SYCLCHECK, *words.split()), *rest) for words, *rest in rows]
    on_two = "the same reproducer on them", in_lab(2, ("sh", "-c", build), OCL_ICD_VENDORS="/etc/OpenCL/vendors")
    timed.append(("`probe` on 2 simulated GPUs", in_lab(2), on_two, 4, 7))
    timed.append(("`probe` on 12 simulated GPUs", in_lab(12), ("`probe` on 2", in_lab(2)), 1 / 2, 7))
    print("| what | time | against | time | result | target |\n|---|---|---|---|---|---|")
    for what, ours, (against, theirs), target, rounds in timed:
        mine, other = medians([ours, theirs], rounds)
        result = f"{other / mine:.1f}x faster" if target > 1 else f"{mine / other:.2f}x the time"
        goal = f"{target}x faster" if target > 1 else f"at most {1 / target:g}x the time"
        missed = " (MISSED)" * (other / mine < target)
        print(f"| {what} | {mine:.3f} s | {against} | {other:.3f} s | {result}{missed} | {goal} |", flush=True)


def write_log(path, megabytes):
    """A CI log of varied lines, with a listing in the middle and an error at the end."""
    generator = random.Random(1)
    words = (PROJECT / "LICENSE").read_text().split() + ("device kernel error failed sycl gpu libfoo.so 0x7f3a").split()  # noqa: SIM905
    lines = [f"2027-01-02T10:{i % 60:02}:00.{i}Z {' '.join(generator.choices(words, k=12))}\n" for i in range(20_000)]
    block = "".join(lines).encode()[: 10**6]
    listing = b"\n[level_zero:gpu][level_zero:0] Intel(R) Level-Zero, Intel(R) Arc(TM) A770 Graphics 1.3 [1.3.26241]\n"
    path.write_bytes(block * (megabytes // 2) + listing + block * (megabytes // 2) + b"\nNative API returns: -36\n")
    return path


def write_worst_log(path):
    """Long lines made only of the words that the patterns look for."""
    generator, words = random.Random(2), re.findall(r"\w+", (PROJECT / "docs/checks.md").read_text())
    path.write_text("\n".join(" ".join(generator.choices(words, k=400)) for _ in range(5000))[: 10**7])
    return path


def sizes(folder):
    report = saved("two-like-gpus").read_text()
    for number in range(1000):
        (folder / f"node{number}.json").write_text(
            report.replace("2026.2.1", "2026.1.2") if number % 97 == 0 else report
        )
    nodes = sorted(folder.glob("node*.json"))
    small, large = LAB / "programs/queue-in-main", ICPX["2025.3"] / "lib/libsycl-jit.so"
    on_runtime = {"LD_LIBRARY_PATH": str(ICPX["2025.3"] / "lib")}
    with_dpnp = {"VIRTUAL_ENV": LAB / "dpnp", "OCL_ICD_FILENAMES": LAB / "dpnp/lib/libintelocl.so"}
    rows = [
        ("`probe`", ["probe"], {}),
        ("`report`", ["report", "--force", "-o", folder / "report.zip"], {}),
        ("`explain`, 10 MB log", ["explain", write_log(folder / "10.log", 10)], {}),
        ("`explain`, 100 MB log", ["explain", write_log(folder / "100.log", 100)], {}),
        ("`explain`, 10 MB of nothing but SYCL words", ["explain", write_worst_log(folder / "worst.log")], {}),
        ("`diff`, 100 reports", ["diff", *nodes[:100]], {}),
        ("`diff`, 1,000 reports", ["diff", *nodes], {}),
        (f"`app`, {small.stat().st_size // 1000} kB program", ["app", small], on_runtime),
        (f"`app`, {large.stat().st_size // 10**6} MB library", ["app", "--fail-on", "never", large], on_runtime),
        ("`app --run`", ["app", "--run", small], on_runtime),
        ("`app dpnp`", ["app", "dpnp"], with_dpnp),
        ("`app --run dpnp`", ["app", "--run", "dpnp"], with_dpnp),
    ]
    print("\n| what | time | peak memory of the main process |\n|---|---|---|")
    for what, arguments, variables in rows:
        environment = clean_environment(**variables)
        (seconds,) = medians([job(SYCLCHECK, *arguments, environment=environment)], 3)
        command = [sys.executable, "-c", PEAK_MEMORY, *map(str, arguments)]
        status = subprocess.run(command, env=environment, capture_output=True, cwd="/", check=False).stderr.decode()
        print(f"| {what} | {seconds:.2f} s | {int(status.split('VmHWM:')[1].split()[0]) // 1024} MB |", flush=True)
    (seconds,) = medians([job(sys.executable, "-c", "import syclcheck; syclcheck.probe()")], 3)
    print(f"| `syclcheck.probe()`, with Python's start | {seconds:.2f} s | |")
    seconds = statistics.median(float(run(sys.executable, "-c", SURVEY, LAB / "dpnp")) for _ in range(5))
    print(f"| The part of `probe` that reads dpnp's 3 GB environment | {seconds:.2f} s | |")


def on_gpus(folder):
    two, many = (Sandbox().with_gpus(count).using("2025.3.2") for count in (2, 20))
    syclcheck = "python3", "-m", "syclcheck"
    report = *syclcheck, "report", "--force", "-o", folder / "report.zip"
    program = two.having(LD_LIBRARY_PATH="/lab/sycl-2025.3.2/lib"), "/lab/programs/computes"
    rows = [
        ("`report`, 2 GPUs", two, report),
        ("`report`, 20 GPUs", many, report),
        ("`syclcheck.probe()`, 2 GPUs", two, ("python3", "-c", "import syclcheck; syclcheck.probe()")),
        ("`app --run`, 2 GPUs", program[0], (*syclcheck, "app", "--run", program[1])),
        ("For comparison: that program by itself", program[0], program[1:]),
        (
            "`probe`, 2 unlike GPUs with both defects",
            Sandbox().with_cards(B580, UHD770).using("2025.0.5"),
            (*syclcheck, "probe"),
        ),
        (
            "`probe`, 2 GPUs, and elimination finds the variable that breaks builds",
            two.having(SYCL_PROGRAM_APPEND_COMPILE_OPTIONS="-ze-exp-register-file-size=7"),
            (*syclcheck, "probe"),
        ),
    ]
    print("\n| on simulated GPUs | time |\n|---|---|")
    for what, sandbox, command in rows:
        (seconds,) = medians([job(*sandbox.command(*command), environment=sandbox.environment)], 3)
        print(f"| {what} | {seconds:.2f} s |", flush=True)


if __name__ == "__main__":
    cpu = next(line for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line).split(": ")[1]
    print(f"{cpu}, {os.cpu_count()} cores, Python {sys.version.split()[0]}\n")
    compileall.compile_dir(PROJECT / "src", quiet=1)  # As an install does.
    with tempfile.TemporaryDirectory() as scratch:
        pairs(Path(scratch))
        sizes(Path(scratch))
        on_gpus(Path(scratch))
