"""Installs as a stranger would: from a wheel and from a git URL, outside the checkout."""

import hashlib
import os
import re
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

from tests.lab.rig.build import PYTHONS
from tests.lab.rig.setups.table import own_root
from tests.support.command import clean_environment, execute
from tests.support.wheels import LAB, PROJECT, run

UV = Path(sys.executable).parent / "uv"


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    repository = folder / "repository"
    shutil.copytree(PROJECT / "src", repository / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(PROJECT / name, repository)
    git = "git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Test"]):
        run(*git, *command)
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, repository)
    return {"wheel": next(folder.glob("*.whl")).as_uri(), "git": f"git+file://localhost{repository}"}


def new_environment(folder, version):
    run(LAB / f"python-{version}/bin/python", "-m", "venv", folder)
    return folder / "bin/python"


def install(python, installer, requirement):
    if installer == "uv":
        run(
            UV, "pip", "install", "--quiet", "--python", python, requirement, env={**os.environ, "UV_SYSTEM_CERTS": "1"}
        )
    else:
        run(python, "-m", "pip", "install", "--quiet", "--no-compile", requirement)


def probe(environment):
    return execute([environment / "bin/syclcheck", "probe", "--format", "json"], clean_environment())


@pytest.mark.parametrize("version", ["3.10", "3.14"])
@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_probe_runs(scratch, sources, source, installer, version):
    install(new_environment(scratch, version), installer, f"syclcheck[runtime] @ {sources[source]}")
    result = probe(scratch)
    assert (result.status, result.problems) == (0, [])
    assert result.finding("device0-only-build")["status"] == "pass"


@pytest.mark.parametrize("version", [PYTHONS[0], PYTHONS[-1]])
def test_the_unit_tests_on_the_oldest_and_the_newest_python(scratch, version):
    python = new_environment(scratch, version)
    run(
        python, "-m", "pip", "install", "--quiet", "--editable", PROJECT, "pytest", "hypothesis", "jsonschema", "pefile"
    )
    assert " passed" in run(python, "-m", "pytest", "--quiet", "-p", "no:cacheprovider", "tests/unit", cwd=PROJECT)


def test_base_install_is_small_and_leaves_a_runtime_alone(scratch, sources):
    python = new_environment(scratch, "3.15")
    install(python, "pip", "intel-sycl-rt==2025.0.5")
    install(python, "pip", "intel-opencl-rt==2025.0.5")

    def contents():
        files = (
            path for path in scratch.rglob("*") if path.is_file() and not path.is_symlink() and path.suffix != ".pyc"
        )
        return {path: hashlib.sha1(path.read_bytes()).digest() for path in files}

    before = contents()
    install(python, "pip", f"syclcheck @ {sources['wheel']}")
    after = contents()
    assert {path: after.get(path) for path in before} == before
    assert sum(path.stat().st_size for path in after.keys() - before.keys()) < 100 * 10**6

    unregistered = probe(scratch)
    assert unregistered.problems == [("unregistered-icd", "fail")]
    assert "OCL_ICD_FILENAMES" in unregistered.finding("unregistered-icd")["fix"]
    environment = clean_environment(OCL_ICD_FILENAMES=scratch / "lib/libintelocl.so")
    result = execute([scratch / "bin/syclcheck", "probe", "--format", "json"], environment)
    assert result.problems == [("device0-only-build", "warn")]


def ci_image(sandbox, scratch, **variables):
    """As Intel's images are: Python with no pip, and a setvars.sh that has run and refuses to run again."""
    assert not list(sandbox.root.glob("usr/lib/python3*/ensurepip"))
    (scratch / "oneapi").mkdir()
    (scratch / "oneapi/setvars.sh").write_text("return 3\n")
    (scratch / "tools").mkdir()
    (scratch / "tools/syclcheck").symlink_to("/project")
    network = {path: path for path in ("/etc/resolv.conf", "/etc/hosts", "/etc/ssl/certs")}
    indexes = {name: value for name, value in os.environ.items() if name.startswith(("PIP_INDEX", "PIP_CERT", "SSL_"))}
    job = sandbox.with_pocl().using("2026.2.1").mounting({"/opt/intel/oneapi": scratch / "oneapi", **network})
    return job.having(PYTHONPATH="", HOME=scratch, SETVARS_COMPLETED=1, **indexes, **variables)


def test_the_action_on_an_image_with_no_pip(scratch):
    script = textwrap.dedent((PROJECT / "action.yml").read_text().partition("run: |\n")[2])
    job = ci_image(
        own_root(scratch), scratch, RUNNER_TEMP=scratch, GITHUB_ACTION_PATH="/project", SYCLCHECK_EXPECT="cpu"
    )
    result = job.run("bash", "-eo", "pipefail", "-c", script, cwd=scratch)
    assert (result.status, "passed" in result.out) == (0, True), result.err


def test_the_gitlab_recipe_on_an_image_with_no_pip(scratch):
    lines = re.findall(r"(?m)^    - (.*)", (PROJECT / "docs/ci.md").read_text().partition("## GitLab")[2])
    result = ci_image(own_root(scratch), scratch).run("bash", "-eo", "pipefail", "-c", "\n".join(lines), cwd=scratch)
    assert (result.status, "Expected gpu; found 0" in (scratch / "syclcheck.xml").read_text()) == (1, True)
