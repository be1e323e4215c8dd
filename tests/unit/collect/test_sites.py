"""Packages are looked for where a real Python looks, and in its order."""

import os
import subprocess
import sys
import sysconfig
import venv

import pytest

from syclcheck.processes.supervisor import Supervisor
from syclcheck.system.install import Install
from syclcheck.system.linux.layout import LinuxLayout
from syclcheck.system.linux.load_errors import folders_with_missing

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It lays folders out as on Linux")
THIS_PYTHON = f"python{sysconfig.get_python_version()}"
LAYOUT = LinuxLayout(Supervisor())


@pytest.fixture
def user_site(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONUSERBASE", str(tmp_path / "user"))
    monkeypatch.delenv("PYTHONNOUSERSITE", raising=False)
    for python in ("python3.1", THIS_PYTHON):
        (tmp_path / f"user/lib/{python}/site-packages").mkdir(parents=True)
    return str(tmp_path / f"user/lib/{THIS_PYTHON}/site-packages")


@pytest.mark.parametrize("has_no_user_site", [False, True])
@pytest.mark.parametrize("kind", ["isolated", "shared", "no venv"])
def test_the_users_packages_come_where_python_puts_them(tmp_path, monkeypatch, user_site, kind, has_no_user_site):
    if has_no_user_site:
        monkeypatch.setenv("PYTHONNOUSERSITE", "1")
    venv.create(tmp_path / "venv", symlinks=True, system_site_packages=kind == "shared")
    prefix = sys.base_prefix if kind == "no venv" else str(tmp_path / "venv")
    ours = LAYOUT.importable_from(prefix)
    path = subprocess.check_output([f"{prefix}/bin/{THIS_PYTHON}", "-c", "import sys; print(*sys.path)"], text=True)
    assert (user_site in ours) == (user_site in path.split()) == (kind != "isolated" and not has_no_user_site)
    assert [folder for folder in path.split() if folder in ours] == [each for each in ours if each in path.split()]


def test_packages_of_an_earlier_python_are_left_out(tmp_path, monkeypatch, user_site):
    (tmp_path / THIS_PYTHON).touch(mode=0o755)
    (tmp_path / "python3").symlink_to(THIS_PYTHON)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert LAYOUT.importable_from(os.environ["PYTHONUSERBASE"]) == [user_site]


def test_the_newest_umf_that_has_the_library_is_advised(tmp_path):
    for release in ("0.9", "0.10", "0.11"):
        (tmp_path / f"umf/{release}/lib").mkdir(parents=True)
        (tmp_path / f"umf/{release}/lib/libumf.so.0").touch()
    prefix = f"{tmp_path}/compiler/2025.2"
    toolkit = Install(f"{prefix}/lib/libsycl.so.8", 8, prefix=prefix, origin="toolkit", reason="", active=True)
    assert folders_with_missing(toolkit, "libumf.so.0: cannot open shared object file") == [f"{tmp_path}/umf/0.11/lib"]
