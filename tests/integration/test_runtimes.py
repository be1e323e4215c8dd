"""Which runtime is chosen, on folders laid out as each installer does."""

import pytest

from tests.support.command import syclcheck

pytestmark = pytest.mark.real


def lay_out(prefix, *others, abi=8):
    for name in (f"lib/libsycl.so.{abi}", *others):
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).touch(mode=0o755)
    return prefix


def chosen(*arguments, **variables):
    return [
        (r["prefix"], r["origin"])
        for r in syclcheck("list", "--format", "json", *arguments, **variables).report["runtimes"]
    ]


def test_active_ones_come_before_installed_ones(tmp_path):
    conda = lay_out(tmp_path / "conda", "conda-meta/history")
    toolkit = lay_out(tmp_path / "oneapi/compiler/2026.0", abi=9)
    assert chosen(CONDA_PREFIX=conda, ONEAPI_ROOT=tmp_path / "oneapi") == [(str(conda), "conda")]
    assert chosen(CONDA_PREFIX=conda, LD_LIBRARY_PATH=toolkit / "lib") == [
        (str(conda), "conda"),
        (str(toolkit), "toolkit"),
    ]


def test_the_newest_installed_is_taken(tmp_path):
    for release, abi in (("2024.2", 7), ("2025.10", 8), ("2025.2", 8)):
        lay_out(tmp_path / f"intel/oneapi/compiler/{release}", abi=abi)
    (tmp_path / "intel/oneapi/compiler/latest").symlink_to("2025.10")
    assert chosen(HOME=tmp_path) == [(str(tmp_path / "intel/oneapi/compiler/2025.10"), "toolkit")]
    assert [origin for _, origin in chosen("--runtime", "all", HOME=tmp_path)] == ["toolkit"] * 3 + ["bundled"]


def test_python_on_path_and_its_user_site(tmp_path):
    environment = lay_out(tmp_path / "venv", "bin/python", "pyvenv.cfg", "lib/python3.12/site-packages/x")
    user = lay_out(tmp_path / ".local", "lib/python3.12/site-packages/x")
    assert chosen(PATH=environment / "bin", HOME=tmp_path) == [(str(environment), "wheel")]
    (environment / "pyvenv.cfg").unlink()
    assert chosen(PATH=environment / "bin", HOME=tmp_path) == [(str(environment), "wheel"), (str(user), "wheel")]


def test_a_link_to_another_soname_is_no_runtime(tmp_path):
    (lay_out(tmp_path, abi=9) / "lib/libsycl.so.8").symlink_to("libsycl.so.9")
    assert [r["abi"] for r in syclcheck("list", "--format", "json", "--runtime", tmp_path).report["runtimes"]] == [9]


def test_what_pins_the_runtime_is_found(tmp_path):
    metadata = "lib/python3.12/site-packages/torch-2.6.0+xpu.dist-info/METADATA"
    (lay_out(tmp_path, metadata) / metadata).write_text("Name: torch\nRequires-Dist: intel-sycl-rt==2025.0.2\n")
    (found,) = syclcheck("list", "--format", "json", VIRTUAL_ENV=tmp_path).report["runtimes"]
    assert (found["pinned_by"], found["python_packages"]) == ("torch", {"torch": "2.6.0+xpu"})
