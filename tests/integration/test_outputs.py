"""Nothing that syclcheck did not write is ever replaced."""

import os
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest

from tests.support.command import clean_environment, syclcheck

pytestmark = pytest.mark.real
QUICK = "--select", "devices-found"
NAMES = ["a.json", "a.xml", "a.md", "a.txt"]


def write(folder, name, *options):
    return syclcheck("probe", *QUICK, "-o", name, *options, cwd=folder)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("README.md", "# My project\n"),
        ("package.json", '{"schema_version": 1}'),
        ("pytest.xml", '<?xml version="1.0"?>\n<testsuites name="pytest tests"/>'),
        ("requirements.txt", "syclcheck\n"),
    ],
)
def test_a_foreign_file_is_refused_before_the_probe(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    result = write(tmp_path, name)
    assert (result.status, result.out, (tmp_path / name).read_text()) == (2, "", content)
    assert "--force" in result.err
    assert write(tmp_path, name, "--force").status == 0
    assert "devices-found" in (tmp_path / name).read_text()


@pytest.mark.parametrize("name", NAMES)
def test_earlier_output_is_replaced_and_keeps_its_mode(tmp_path, name):
    (tmp_path / name).touch(mode=0o600)
    assert write(tmp_path, name).status == 0
    assert write(tmp_path, name, "--expect", "cpu>=9").status == 1
    assert "expectations" in (tmp_path / name).read_text()
    assert [(path.name, path.stat().st_mode & 0o777) for path in tmp_path.iterdir()] == [(name, 0o600)]


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_output_that_someone_added_to_is_theirs(tmp_path, name):
    write(tmp_path, name)
    (tmp_path / name).write_text((tmp_path / name).read_text().replace("\n\n", "\n\nMy notes.\n", 1))
    assert write(tmp_path, name).status == 2


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("a.json", "{", '{"notes": 1,'), ("a.xml", "<testcase ", '<testcase name="mine"/><testcase ')],
)
def test_documents_that_were_merged_with_others_are_theirs(tmp_path, name, old, new):
    write(tmp_path, name)
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new, 1))
    assert write(tmp_path, name).status == 2


def test_read_only_output_is_refused(tmp_path):
    write(tmp_path, "a.json")
    (tmp_path / "a.json").chmod(0o444)
    assert "is read-only" in write(tmp_path, "a.json").err


def test_another_users_output_is_refused(tmp_path):
    if os.geteuid():
        return  # Only root can set this up.
    write(tmp_path, "a.json")
    os.chown(tmp_path / "a.json", 1500, 1500)
    assert "another user" in write(tmp_path, "a.json").err
    assert (write(tmp_path, "a.json", "--force").status, (tmp_path / "a.json").stat().st_uid) == (0, 1500)


def test_the_settings_file_and_a_link_to_a_foreign_file_are_refused(tmp_path):
    (tmp_path / "ci.txt").write_text("[tool.syclcheck]\n")
    (tmp_path / "link.json").symlink_to("ci.txt")
    assert write(tmp_path, "ci.txt", "--config", "ci.txt").status == write(tmp_path, "link.json").status == 2
    assert (tmp_path / "ci.txt").read_text() == "[tool.syclcheck]\n"


def test_an_output_option_after_the_program_is_refused(tmp_path):
    result = syclcheck("app", "--run", "/bin/true", "-o", "results.json", cwd=tmp_path)
    assert (result.status, list(tmp_path.iterdir())) == (2, [])


def test_what_the_program_itself_writes_is_kept(tmp_path):
    result = syclcheck("app", "-o", "a.json", "--run", "--", "sh", "-c", "echo mine > a.json", cwd=tmp_path)
    assert (result.status, (tmp_path / "a.json").read_text()) == (2, "mine\n")


@pytest.mark.parametrize("command", [("list",), ("list", "--format", "sycl-ls"), ("probe",), ("app", sys.executable)])
@pytest.mark.parametrize("form", ["{}/ur.log", "ur.log", "../../ur.log"])
def test_the_users_log_is_left_alone(tmp_path, command, form):
    (tmp_path / "ur.log").write_text("the failure")
    logging = {"UR_LOG_LOADER": f"level:debug;output:file,{form.format(tmp_path)}", "TMPDIR": tmp_path}
    syclcheck(*command, cwd=tmp_path, **logging)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"ur.log": "the failure"}


def test_report_to_standard_output(tmp_path):
    command = sys.executable, "-m", "syclcheck", "report", *QUICK, "-o", "-"
    zipped = subprocess.run(command, env=clean_environment(), cwd=tmp_path, capture_output=True, check=True).stdout
    assert ("report.json" in zipfile.ZipFile(BytesIO(zipped)).namelist(), list(tmp_path.iterdir())) == (True, [])


def test_reports_started_together_get_a_name_each(tmp_path):
    with ThreadPoolExecutor(5) as pool:
        statuses = list(pool.map(lambda _: syclcheck("report", *QUICK, cwd=tmp_path).status, range(5)))
    assert (statuses, len(list(tmp_path.iterdir()))) == ([0] * 5, 5)


@pytest.mark.real
def test_one_machine_does_not_differ_from_itself(tmp_path):
    home = tmp_path / "alice"
    machine = {"HOME": home, "LD_LIBRARY_PATH": f"{home}/thesis/lib:/srv/apollo/lib:{home}/lib", "cwd": tmp_path}
    syclcheck("report", "-o", "report.zip", **machine)
    syclcheck("probe", "-o", "probe.json", **machine)
    syclcheck("probe", "--select", "devices-found", "-o", "selected.json", **machine)
    result = syclcheck("diff", "report.zip", "probe.json", "selected.json", **machine)
    assert result.status == 0, result.out
