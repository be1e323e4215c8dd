"""Imports run one way, start nothing, and stay light where speed depends on it."""

import ast
import sys
from functools import cache
from importlib.util import resolve_name

import pytest

from syclcheck import fast_start
from syclcheck.cli.group import syclcheck
from tests.support.command import clean_environment, execute
from tests.support.wheels import PROJECT

SOURCE = PROJECT / "src/syclcheck"
# A package may import those before it.
LAYERS = (
    *(
        "errors",
        "phrases",
        "core_dumps",
        "kernels",
        "knowledge",
        "model",
        "worker",
        "processes",
        "system",
        "fast_start",
    ),
    *("collect", "advice", "checks", "conclusion", "pipeline", "privacy", "render", "report", "explain", "cli"),
    *("api", "__init__", "__main__"),
)
RUNS_THINGS = {"worker", "processes", "system", "collect"}
HEAVY = {"typing", "enum", "dataclasses", "re", "msgspec", "click", "rich"}


def imported_modules(path):
    package = ".".join(path.relative_to(SOURCE.parent).parent.parts)
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}".removeprefix("syclcheck.") for alias in node.names)


@cache
def imported_by(layer):
    files = [*(SOURCE / layer).rglob("*.py"), *SOURCE.glob(f"{layer}.py")]
    return {module for path in files for module in imported_modules(path) if module != "__version__"}


def layers_of(modules):
    return {module.partition(".")[0] for module in modules}


def python(code):
    command = [sys.executable, "-S", "-c", f"import sys; sys.path += {[str(SOURCE.parent), *sys.path]!r}; {code}"]
    result = execute(command, clean_environment())
    assert result.status == 0, result.err
    return result.out


def test_every_package_has_its_place():
    assert {path.stem for path in SOURCE.iterdir() if path.suffix == ".py" or (path / "__init__.py").exists()} == {
        *LAYERS
    }


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    assert layers_of(imported_by(layer)) <= set(LAYERS[: LAYERS.index(layer) + 1])


@pytest.mark.parametrize("layer", ["advice", "checks", "privacy", "render", "report", "explain"])
def test_what_judges_and_renders_runs_nothing(layer):
    assert layers_of(imported_by(layer)) & RUNS_THINGS == set()


@pytest.mark.parametrize("layer", [layer for layer in LAYERS if layer not in ("worker", "fast_start")])
def test_the_parent_knows_only_the_workers_protocol(layer):
    assert {module.split(".")[1] for module in imported_by(layer) if module.startswith("worker.")} <= {"protocol"}


@pytest.mark.parametrize("layer", [layer for layer in LAYERS if layer != "system"])
def test_each_system_stays_behind_the_protocol(layer):
    assert [module for module in imported_by(layer) if module.startswith(("system.linux", "system.windows"))] == []


@pytest.mark.skipif(sys.platform != "linux", reason="It imports the code for Linux")
def test_importing_starts_nothing_and_takes_no_signal():
    state = "(threading.active_count(), [*map(signal.getsignal, signal.valid_signals())], dict(os.environ))"
    modules = "pkgutil.walk_packages(syclcheck.__path__, 'syclcheck.')"
    everything = f"[__import__(module.name) for module in {modules} if '.worker.' not in module.name]"
    code = f"import os, pkgutil, signal, threading; a = {state}; import syclcheck; {everything}; print(a == {state})"
    assert python(code) == "True\n"


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(
            "import syclcheck.__main__ as main; main.this_system().installs_to_test(())",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks"),
        ),
        "import syclcheck.worker.serve, syclcheck.worker.libsycl.devices",
    ],
    ids=["before the fork", "in a worker"],
)
def test_the_start_is_light(code):
    assert set(python(f"{code}; print(*sys.modules)").split()) & HEAVY == set()


def test_the_terse_listing_needs_no_msgspec_and_no_rich():
    modules = "syclcheck.cli.group, syclcheck.collect.terse, syclcheck.render.sycl_ls, syclcheck.cli.streams"
    assert set(python(f"import {modules}; print(*sys.modules)").split()) & {"msgspec", "rich"} == set()


def test_the_early_start_knows_the_real_options():
    options = {
        name for command in fast_start.TRACED for option in syclcheck.commands[command].params for name in option.opts
    }
    assert set(fast_start.NO_EARLY_WORKER) <= options | set(syclcheck.context_settings["help_option_names"])
