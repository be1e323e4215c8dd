import json
import platform
import sys
import textwrap
from xml.etree import ElementTree

import jsonschema
import pytest

from tests.support.command import clean_environment, execute, probe, syclcheck
from tests.support.wheels import PROJECT

pytestmark = pytest.mark.real
CPU_ONLY = {"ONEAPI_DEVICE_SELECTOR": "*:cpu"}
SCHEMA = json.loads((PROJECT / "docs/report.schema.json").read_text())


def test_outputs_and_github(tmp_path):
    outputs = [word for name in ("{host}.json", "deep/er.xml", "a.md", "a.txt") for word in ("--output", name)]
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
    result = syclcheck("probe", "--expect", "gpu>=2", *outputs, cwd=tmp_path, **github, **CPU_ONLY)
    assert result.status == 1
    assert "FAIL   expectations: Expected gpu>=2; found 0." in result.out
    assert result.out.splitlines()[-1].startswith("::error title=syclcheck expectations::Expected gpu>=2; found 0.%0A")
    jsonschema.validate(json.loads((tmp_path / f"{platform.node().split('.')[0]}.json").read_text()), SCHEMA)
    assert [case.get("name") for case in ElementTree.parse(tmp_path / "deep/er.xml").findall(".//failure/..")] == [
        "expectations"
    ]
    assert (tmp_path / "summary").read_text().splitlines()[0] == (tmp_path / "a.md").read_text().splitlines()[0]


def test_json_stays_alone_on_stdout_under_github():
    result = probe("--expect", "gpu", GITHUB_ACTIONS="true", **CPU_ONLY)
    assert (result.finding("expectations")["status"], result.err[:7]) == ("fail", "::error")


def test_stand_ins_meet_no_expectation(tmp_path):
    assert probe("--expect", "cpu>=2", OCL_ICD_VENDORS=tmp_path, **CPU_ONLY).problems == [("expectations", "fail")]


@pytest.mark.parametrize(
    "command", [("list",), ("report",), ("app", sys.executable), ("explain", "fp64"), ("explain", "-")], ids=str
)
def test_every_command_keeps_to_the_schema(command):
    report = syclcheck(*command, "--format", "json", stdin=b"libsycl.so.8: cannot open shared object file").report
    jsonschema.validate(report, SCHEMA)
    assert report["command"] == command[0]


def test_settings_and_waivers(tmp_path):
    settings = '[tool.syclcheck]\nexpect = ["gpu"]\nselect = ["devices-found"]\n'
    (tmp_path / "pyproject.toml").write_text(settings.replace("\n", "\r\n"), encoding="utf-8-sig")
    (inner := tmp_path / "inner").mkdir()
    assert probe(cwd=inner, **CPU_ONLY).status == 1
    (tmp_path / "pyproject.toml").write_text(settings + '[tool.syclcheck.waive]\nexpectations = "No GPU on Sundays."\n')
    waived = probe(cwd=inner, **CPU_ONLY)
    assert (waived.status, waived.finding("expectations")["waived"]) == (0, "No GPU on Sundays.")


def test_the_actions_script(tmp_path):
    script = textwrap.dedent((PROJECT / "action.yml").read_text().partition("run: |\n")[2])
    (tmp_path / "syclcheck").symlink_to(sys.prefix)  # As if an earlier step had installed it.
    inputs = {"EXPECT": "cpu>=1, fp64", "FAIL_ON": "warn", "RUNTIME": "", "OUTPUT": "a b.xml\nc.json\n"}
    environment = clean_environment(
        RUNNER_TEMP=tmp_path, **{f"SYCLCHECK_{k}": v for k, v in inputs.items()}, **CPU_ONLY
    )
    assert execute(["bash", "-eo", "pipefail", "-c", script], environment, cwd=tmp_path).status == 0
    assert "Met: cpu&gt;=1, fp64" in (tmp_path / "a b.xml").read_text()
    assert (tmp_path / "c.json").exists()


def test_report_overwrites_nothing_unless_told(tmp_path):
    (tmp_path / "r.zip").write_text("mine")
    refused = syclcheck("report", "-o", "r.zip", cwd=tmp_path)
    assert (refused.status, (tmp_path / "r.zip").read_text()) == (2, "mine")
    assert syclcheck("report", "-o", "r.zip", "--force", cwd=tmp_path).status == 0
    assert [path.name for path in tmp_path.iterdir()] == ["r.zip"]
    assert syclcheck("diff", "r.zip", "r.zip", cwd=tmp_path).status == 0
