import sys

import pytest

from tests.support.command import clean_environment, execute, syclcheck


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("probe", "--select", "device0-only"), "Did you mean 'device0-only-build'"),
        (("probe", "--ignore", "nothing-like-it"), "no check 'nothing-like-it'"),
        (("probe", "--select", ""), "empty"),
        (("probe", "--expect", "levelzero:gpu"), "Did you mean 'level_zero'"),
        (("probe", "--expect", "memory>=16"), "unit"),
        (("probe", "--expect", "runtime"), "redirection"),
        (("probe", "--timeout", "nan"), "more than 0"),
        (("probe", "--runtime", "/nonexistent"), "no such file"),
        (("probe", "--runtime", "/etc"), "no libsycl.so"),
        (("probe", "--output", "result.csv"), "extension"),
        (("probe", "--output", "/dev/null/result.json"), "cannot write"),
        (("probe", "--config", "/nonexistent.toml"), "No such file"),
        (("explain", "ocloc-mixed"), "Did you mean 'ocloc-mixed-gpus'"),
        (("explain", "/etc"), "directory"),
        (("explain", "-"), "does not mean that the machine is healthy"),
        (("diff", "/etc/passwd"), "not a syclcheck report"),
        (("probe", "--expect", "gpu", "--expect", ""), "empty"),
        (("app", "/etc/passwd"), "ELF"),
        (("app", "no-such-program"), "no such file"),
        (("app", sys.executable, "argument"), "--run"),
    ],
    ids=str,
)
def test_arguments(arguments, words):
    result = syclcheck(*arguments)
    assert (result.status, result.out) == (2, "")
    assert words in " ".join(result.err.split())


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('fail_on = "warn"', "Did you mean 'fail-on'"),
        ('fail-on = "sometimes"', "sometimes"),
        ('ignore = ["fp46"]', "Did you mean 'fp64'"),
        ('expect = "gpu"', "array"),
        ('runtime = "."', "unknown key"),
        ('select = ["peer-copy"]', "reset a GPU"),
        ('waive = { fp64 = " " }', "needs a reason"),
        ("timeout = ", "not valid TOML"),
    ],
)
def test_settings(tmp_path, table, words):
    (tmp_path / "pyproject.toml").write_text(f"[tool.syclcheck]\n{table}\n")
    result = syclcheck("probe", cwd=tmp_path)
    assert (result.status, words in result.err) == (2, True), result.err


@pytest.mark.real
def test_a_program_cut_short(tmp_path):
    with open(sys.executable, "rb") as program:
        (tmp_path / "program").write_bytes(program.read(3000))
    result = syclcheck("app", tmp_path / "program")
    assert (result.status, "cut short" in result.err) == (2, True)


def test_shell_completion_offers_check_ids():
    typed = {"_SYCLCHECK_COMPLETE": "bash_complete", "COMP_WORDS": "syclcheck probe --select fp64,oc", "COMP_CWORD": 3}
    assert "fp64,ocloc-mixed-gpus" in syclcheck(**typed).out


@pytest.mark.parametrize(
    ("redirection", "status"), [("list >&-", 0), ("explain <&-", 2), ("explain fp64 >/dev/full", 2)]
)
@pytest.mark.real
def test_streams_that_cannot_be_used(redirection, status):
    assert execute(["sh", "-c", f"{sys.executable} -m syclcheck {redirection}"], clean_environment()).status == status
