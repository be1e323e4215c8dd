"""However a run ends, it ends at once, with the status that a shell expects and nothing left behind."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import tiny_driver
from tests.support.command import clean_environment, execute, probe

pytestmark = pytest.mark.real
COMMAND = sys.executable, "-m", "syclcheck"
SIGNALS = [signal.Signals[f"SIG{name}"] for name in ("INT", "TERM", "HUP", "QUIT", "USR1", "USR2", "XCPU", "ALRM")]


def processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            found += [process.name] * os.readlink(process / "cwd").startswith(str(folder))
        except OSError:
            continue
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def default_signals():
    """A shell's background jobs start with SIGINT and SIGQUIT ignored."""
    for number in SIGNALS:
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def started(scratch, *arguments, **variables):
    environment = clean_environment(TMPDIR=scratch, **variables)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [*COMMAND, *arguments], env=environment, cwd="/", preexec_fn=default_signals, **streams
    ) as run:
        yield run
        run.kill()


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.mark.parametrize("number", SIGNALS, ids=lambda number: number.name)
def test_a_signal_while_a_driver_hangs(tmp_path, scratch, number):
    with started(scratch, "probe", OCL_ICD_VENDORS=tiny_driver.registered(tmp_path, tiny_driver.HANG)) as run:
        wait_until(lambda: processes_in(scratch))
        run.send_signal(number)
        assert (run.communicate()[1], run.returncode) == ("", 128 + number)
    assert (processes_in(scratch), list(scratch.iterdir())) == ([], [])


def test_sigterm_at_any_moment(tmp_path, scratch, cpu_only):
    moments = random.Random(0)
    for _ in range(30):
        with started(scratch, "probe", "-o", tmp_path / "out/a.json", **cpu_only) as run:
            time.sleep(moments.uniform(0, 0.5))
            run.terminate()
            out, err = run.communicate()
        assert err == ""
        assert run.returncode in (143, -signal.SIGTERM) or "passed" in out
        assert (processes_in(scratch), list(scratch.iterdir())) == ([], [])
        assert {path.name for path in tmp_path.glob("out/*")} | {p.name for p in tmp_path.glob("out/.*")} <= {"a.json"}


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM], ids=lambda number: number.name)
def test_the_users_program_ends_with_syclcheck(tmp_path, scratch, number):
    (its_folder := tmp_path / "program").mkdir()
    # `timeout` moves to a process group of its own.
    with started(scratch, "app", "--run", "--", "sh", "-c", f"cd {its_folder}; timeout 100 sleep 100; :") as run:
        wait_until(lambda: len(processes_in(its_folder)) == 3)
        run.send_signal(number)
    wait_until(lambda: not processes_in(its_folder) and not list(scratch.iterdir()))


def test_time_spent_suspended_is_not_a_hang(scratch, cpu_only):
    with started(scratch, "probe", "--timeout", "3", **cpu_only) as run:
        wait_until(lambda: processes_in(scratch))
        time.sleep(0.15)
        run.send_signal(signal.SIGSTOP)
        for stop_or_go, pause in ((signal.SIGSTOP, 3.5), (signal.SIGCONT, 0)):
            for worker in processes_in(scratch):
                os.kill(int(worker), stop_or_go)
            time.sleep(pause)
        run.send_signal(signal.SIGCONT)
        assert (run.communicate()[1], run.returncode) == ("", 0)


def test_a_driver_that_forks_and_crashes_is_a_crash(tmp_path, scratch):
    result = probe(OCL_ICD_VENDORS=tiny_driver.registered(tmp_path, tiny_driver.FORK_THEN_SEGFAULT), TMPDIR=scratch)
    assert "SIGSEGV" in result.finding("icd-crash")["evidence"][0]
    wait_until(lambda: not processes_in(scratch))


def test_an_ignored_sigchld_hides_no_crash(tmp_path):
    environment = clean_environment(OCL_ICD_VENDORS=tiny_driver.registered(tmp_path, tiny_driver.SEGFAULT))
    result = execute(["env", "--ignore-signal=CHLD", *COMMAND, "probe", "--format", "json"], environment)
    assert "SIGSEGV" in result.finding("icd-crash")["evidence"][0]


@pytest.mark.parametrize("command", ["probe", "list", "report"])
def test_a_deleted_working_directory_is_named(tmp_path, command):
    script = f"mkdir gone; cd gone; rmdir ../gone; exec {sys.executable} -m syclcheck {command}"
    result = execute(["sh", "-c", script], clean_environment(), cwd=tmp_path)
    assert result.status == 0 or (result.status, "working directory has been deleted" in result.err) == (2, True)
