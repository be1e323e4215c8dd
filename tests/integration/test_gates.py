"""Exit status 0 means that what was asked for was tested."""

import random
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from syclcheck.errors import BadInput
from syclcheck.system.linux import elf
from tests.support.command import clean_environment, execute, probe, syclcheck

pytestmark = pytest.mark.real
EIGHT_GPUS = 'expect = ["gpu>=8"]\n'


@pytest.fixture
def project(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "inner").mkdir()
    return tmp_path


@pytest.mark.parametrize(
    "table",
    [
        *("tools.syclcheck", "syclcheck", "tool.sycl-check", "tool.sycl_check", "tool.SyclCheck", "Tool.syclcheck"),
        *("tool.syclchek", "tool.sycl.check", "tool.pytest.syclcheck", "project.tool.syclcheck"),
    ],
)
def test_a_misspelt_table_is_named(project, table):
    (project / "pyproject.toml").write_text(f"[{table}]\n{EIGHT_GPUS}")
    result = syclcheck("probe", cwd=project / "inner")
    assert (result.status, f"[{table}]" in result.err) == (2, True)


def test_a_dependency_on_syclcheck_is_no_misspelt_table(project, cpu_only):
    entries = '[tool.uv.sources]\nsyclcheck = { path = "x" }\n[tool.poetry.dependencies.syclcheck]\nversion = "1"\n'
    (project / "pyproject.toml").write_text(entries + "[tool.pycheck]\nunrelated = 1\n")
    result = probe(cwd=project, **cpu_only)
    assert (result.status, result.report["settings_file"]) == (0, None)


def test_the_roots_settings_are_read_past_a_file_with_none_and_named(project, cpu_only):
    (project / "pyproject.toml").write_text(f"[tool.syclcheck]\n{EIGHT_GPUS}")
    (project / "inner/pyproject.toml").write_text('[project]\nname = "inner"\n')
    result = syclcheck("probe", cwd=project / "inner", COLUMNS=200, **cpu_only)
    assert (result.status, f"Settings {project}/pyproject.toml" in result.out) == (1, True)


def test_settings_that_would_be_shadowed_or_never_read_are_refused(project):
    (project / "pyproject.toml").write_text(f"[tool.syclcheck]\n{EIGHT_GPUS}")
    (project / "inner/pyproject.toml").write_text("[tool.syclcheck]\ntimeout = 60\n")
    assert "would hide 'expect'" in syclcheck("probe", cwd=project / "inner").err
    (project / "setup.cfg").write_text("[tool:syclcheck]\n")
    assert "setup.cfg is not read" in syclcheck("probe", cwd=project).err
    (project / "syclcheck.toml").write_text(EIGHT_GPUS)
    assert "syclcheck.toml is not read" in syclcheck("probe", cwd=project).err


def test_capitals_and_commas_are_understood(project, cpu_only):
    (project / "pyproject.toml").write_text('[tool.syclcheck]\nexpect = ["cpu, fp64"]\nfail-on = "WARN"\n')
    result = probe("--fail-on", "WARN", cwd=project, **cpu_only)
    assert (result.status, result.finding("expectations")["summary"]) == (0, "Met: cpu, fp64.")


@pytest.mark.parametrize(
    "typed",
    ["cpu>=2", "cpu>1", "cpu>=$UNSET", "fp64,cpu>=2,fp16", "cpu>=2 >log", "cpu>=2 | cat; exit ${PIPESTATUS[0]}"],
)
def test_a_count_that_the_shell_ate_is_refused(tmp_path, cpu_only, typed):
    command = f"{sys.executable} -m syclcheck probe --expect"
    result = execute(["bash", "-c", f"{command} {typed}"], clean_environment(**cpu_only), cwd=tmp_path)
    assert (result.status, "quotes" in result.err) == (2, True)
    assert (
        execute(
            ["bash", "-c", f"sleep 0.1; {command} cpu; exit $?"], clean_environment(**cpu_only), cwd=tmp_path
        ).status
        == 0
    )


def test_syclchecks_own_runtime_meets_no_runtime_expectation(cpu_only):
    assert probe("--expect", "runtime>=2025.1", **cpu_only).problems == [("expectations", "fail")]
    assert probe("--expect", "runtime>=2025.1", VIRTUAL_ENV=sys.prefix, **cpu_only).status == 0


def test_with_no_kernel_run_every_format_says_so(tmp_path, cpu_only):
    arguments = "probe", "--ignore", "context-build", "-o", tmp_path / "a.xml"
    result = syclcheck(*arguments, GITHUB_ACTIONS="true", **cpu_only)
    assert (result.status, "::error title=syclcheck not-tested::SYCL was not tested" in result.out) == (3, True)
    assert "SYCL was not tested" in ElementTree.parse(tmp_path / "a.xml").find(".//error").get("message")
    assert syclcheck(*arguments, "--fail-on", "never", **cpu_only).status == 0


def test_each_selected_check_must_run(cpu_only):
    result = probe("--select", "devices-found,ocloc-mixed-gpus", **cpu_only)
    assert (result.status, result.report["untested"]) == (3, "ocloc-mixed-gpus could not be tested.")


def test_a_named_runtime_that_cannot_be_driven_is_no_pass(tmp_path, cpu_only):
    (tmp_path / "libsycl.so.12").touch()
    assert probe("--runtime", sys.prefix, "--runtime", tmp_path, **cpu_only).status == 3


def test_a_command_on_path_is_not_hidden_by_a_folder_of_its_name(tmp_path):
    (tmp_path / "true").mkdir()
    result = syclcheck("app", "--format", "json", "--run", "--", "true", cwd=tmp_path)
    assert (result.status, result.report["program"]["runs"][0]["status"]) == (3, 0)


def test_a_damaged_program_is_described_or_refused(tmp_path):
    original, chance = Path("/bin/true").read_bytes(), random.Random(0)
    refusals = 0
    for _ in range(400):
        damaged = bytearray(original)
        for _ in range(chance.randint(1, 30)):
            damaged[chance.choice([chance.randrange(4, 2000), -chance.randrange(1, 4000)])] = chance.randrange(256)
        (tmp_path / "program").write_bytes(damaged)
        try:
            elf.describe(str(tmp_path / "program"))
        except BadInput:
            refusals += 1
    assert 0 < refusals < 400
