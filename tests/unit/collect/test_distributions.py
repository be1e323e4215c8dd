import pytest

from syclcheck.knowledge.systems import HERE
from syclcheck.system.distributions import conflicts_among, installed_in

MARKERS = {"python_version": "3.12", "extra": ""}


@pytest.fixture
def conflicts(tmp_path):
    def among(users, **packages):
        for name, (release, *requirements) in packages.items():
            (info := tmp_path / f"{name}-{release}.dist-info").mkdir()
            (info / "METADATA").write_text("".join(f"Requires-Dist: {each}\n" for each in requirements))
        installed = installed_in([str(tmp_path)])
        return conflicts_among(installed, [installed[name] for name in users], MARKERS)

    return among


def test_what_a_wheel_of_the_wrong_release_asks_for_is_left_out(conflicts):
    found = conflicts(
        ["dpnp"],
        dpnp=["0.20.0", "intel-cmplr-lib-ur==2026.2.1"],
        intel_cmplr_lib_ur=["2026.2.1", "umf==1.2.*"],
        umf=["0.10.0", "tcmlib==1.3.*"],
        tcmlib=["1.6.0"],
    )
    assert [(each.requirement, each.required_by) for each in found] == [
        ("umf==1.2.*", ("intel-cmplr-lib-ur 2026.2.1",))
    ]


def test_two_applications_that_no_release_suits(conflicts):
    (found,) = conflicts(
        ["dpnp", "torch"],
        dpnp=["0.20.0", "intel-sycl-rt>=2026.0"],
        torch=["2.11.0+xpu", "intel-sycl-rt==2025.3.2"],
        intel_sycl_rt=["2026.2.1"],
    )
    assert (found.required_by, found.held_by) == (("torch 2.11.0+xpu",), ("dpnp 0.20.0",))


def test_a_looser_wish_that_the_pin_meets_does_not_hold_the_wheel(conflicts):
    (found,) = conflicts(["dpnp"], dpnp=["0.20.0", "tbb==2023.*"], mkl=["2026.2.0", "tbb>=2021"], tbb=["2022.3.1"])
    assert (found.requirement, found.held_by) == ("tbb==2023.*", ())


@pytest.mark.parametrize("marker", ['sys_platform == "darwin"', 'extra == "gpu"', 'python_version < "3.10"'])
def test_a_requirement_for_another_system_is_no_conflict(conflicts, marker):
    assert conflicts(["torch"], torch=["2.11.0+xpu", f"umf==0.9.1; {marker}"], umf=["1.0.3"]) == []


@pytest.mark.parametrize("stale", ["0.10.0", "9.0"])
def test_a_record_that_an_upgrade_left_behind(tmp_path, stale):
    (tmp_path / f"new{HERE.library_suffix}").touch()
    for release, library in (("1.2.0", "new"), (stale, "old")):
        (info := tmp_path / f"umf-{release}.dist-info").mkdir()
        (info / "RECORD").write_text(f"{library}{HERE.library_suffix},,\n")
    (tmp_path / "umf-0.9.dist-info").mkdir()
    assert installed_in([str(tmp_path)])["umf"].version == "1.2.0"


def test_what_an_interrupted_upgrade_moved_aside_is_no_package(tmp_path):
    for name in ("torch-2.9.0+xpu", "~orch-2.7.0+xpu", "-umpy-2.0.0"):
        (tmp_path / f"{name}.dist-info").mkdir()
    assert list(installed_in([str(tmp_path)])) == ["torch"]
