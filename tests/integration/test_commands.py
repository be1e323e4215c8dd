"""The user's own command, under `app --run` and `report`."""

import sys

import pytest

from tests.support.command import syclcheck

pytestmark = pytest.mark.real


def reported(*command, **options):
    return syclcheck("report", "--format", "json", "--", *command, **options)


@pytest.mark.parametrize(
    "arguments",
    [("--hf_token", "Zq8rT2mmP9"), ("--wandb.api_key", "Zq8rT2mmP9"), ("--customer", "Acmebank"), ("--host=quillon",)],
)
def test_private_arguments_are_hidden_and_the_rest_stays(arguments):
    result = reported("false", "--device", "xpu", "--batch-size", "16", *arguments)
    assert arguments[-1].rpartition("=")[2] not in result.out
    assert result.report["command_run"]["line"].startswith("false --device xpu --batch-size 16 --")


def test_colours_do_not_shield_a_secret():
    result = reported("cat", stdin=b"\x1b[36mapi_key\x1b[0m=\x1b[35mhunter33\x1b[0m\n")
    assert result.report["command_run"]["output"] == "api_key=<secret-1>"


def test_the_error_after_a_progress_bar_is_kept():
    bar = "".join(f"\rstep {step} of 9000 |###   |" for step in range(9000))
    result = reported("cat", stdin=f"{bar}UR_RESULT_ERROR_DEVICE_LOST\r\n".encode())
    assert result.report["command_run"]["output"] == "step 8999 of 9000 |###   |UR_RESULT_ERROR_DEVICE_LOST"


@pytest.mark.parametrize("interpreter", [[sys.executable], []])
@pytest.mark.parametrize("status", [0, 1])
def test_a_python_script_is_run_once(tmp_path, interpreter, status):
    script = tmp_path / "train.py"
    script.write_text(f"#!{sys.executable}\nprint('ran', file=open('log', 'a'))\nraise SystemExit({status})\n")
    script.chmod(0o755)
    result = syclcheck("app", "--run", "--", *interpreter, script, cwd=tmp_path)
    assert (result.status, (tmp_path / "log").read_text()) == (status, "ran\n")
