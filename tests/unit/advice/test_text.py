"""The same advice, as it is written for unlike machines. The lab pastes it into real shells."""

import pytest

from syclcheck.advice.steps import ActivateRuntime, InstallBesideRuntime, SetVariable, fix, install_driver
from syclcheck.advice.text import AdviceWriter
from syclcheck.knowledge.distributions import DRIVER_RELEASES, Part
from syclcheck.model.host import Host
from syclcheck.model.runtime import Runtime

LEVEL_ZERO = install_driver(Part.LEVEL_ZERO_LOADER, Part.LEVEL_ZERO_DRIVER)


def written(step, host=None, **runtime):
    return AdviceWriter(host or Host(), Runtime(path="/env/lib/libsycl.so.8", **runtime)).write([fix(step)])


@pytest.mark.parametrize(
    ("ids", "release", "command"),
    [
        ("debian", "12", "apt install libze1 intel-opencl-icd"),
        ("debian", "13", "apt install libze1"),
        ("linuxmint ubuntu debian", "noble", "apt install libze1 libze-intel-gpu1"),
        ("fedora", "43", "dnf install oneapi-level-zero intel-level-zero"),
        ("rocky rhel centos fedora", "9.4", "dnf install level-zero intel-level-zero-gpu"),
        ("opensuse-tumbleweed opensuse suse", "", "zypper install level-zero libze_intel_gpu1"),
        ("manjaro arch", "", "pacman -S level-zero-loader intel-compute-runtime"),
    ],
)
def test_the_distributions_own_package_manager(ids, release, command):
    host = Host(distribution=tuple(ids.split()), releases=(release,))
    assert written(LEVEL_ZERO, host).commands == (f"sudo {command}",)


@pytest.mark.parametrize(("ids", "release"), [(("debian",), "13"), (("gentoo",), "2")])
def test_what_is_not_packaged_comes_from_intel(ids, release):
    assert DRIVER_RELEASES in written(LEVEL_ZERO, Host(distribution=ids, releases=(release,))).text


def test_root_needs_no_sudo():
    assert written(LEVEL_ZERO, Host(distribution=("arch",), is_root=True)).commands[0].startswith("pacman ")


@pytest.mark.parametrize(
    ("runtime", "command"),
    [
        ({"installer": "pip", "python": "/my env/bin/python"}, "'/my env/bin/python' -m pip install"),
        ({"installer": "uv", "python": "/env/bin/python"}, "uv pip install --python /env/bin/python"),
        ({"installer": "conda", "conda_tool": "conda", "prefix": "/env"}, "conda install --prefix /env -c conda-forge"),
        ({"installer": "pixi", "conda_tool": "pixi", "prefix": "/w/.pixi/envs/default"}, "pixi add --manifest-path /w"),
        ({"installer": "uv", "conda_tool": "pixi", "prefix": "/w/.pixi/envs/a"}, "pixi add --manifest-path /w --pypi"),
    ],
)
def test_the_tool_that_installed_the_runtime(runtime, command):
    assert written(InstallBesideRuntime("x>=2"), **runtime).commands == (f"{command} 'x>=2'",)


@pytest.mark.parametrize(
    ("shell", "script", "command"),
    [
        ("zsh", "/opt/intel/oneapi/setvars.sh", "source /opt/intel/oneapi/setvars.sh"),
        ("fish", "/opt/intel/oneapi/setvars.sh", "bash -c 'source /opt/intel/oneapi/setvars.sh && exec fish'"),
        ("fish", "/env/bin/activate", "source /env/bin/activate.fish"),
    ],
)
def test_activation(shell, script, command):
    assert written(ActivateRuntime(), Host(shell=shell), activation_script=script).commands == (command,)


def test_only_the_first_way_is_in_commands_and_nothing_follows_a_command_on_its_line():
    ways = [fix(SetVariable("A", "*"), tried=True), fix("Or:", SetVariable("A", None))]
    advice = AdviceWriter(Host(), None).write(ways)
    assert advice == ("export A='*'\n(tried here: works)\nOr:\nunset A", ("export A='*'",), ("unset A",), 2)


def test_pytorchs_xpu_build_is_installed_again_from_its_own_index():
    (command,) = written(InstallBesideRuntime("torch==2.9.0+xpu", again=True)).commands
    assert "--index-url https://download.pytorch.org/whl/xpu" in command
