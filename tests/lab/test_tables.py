"""The tables and bindings that restate outside facts, held to the real headers and ocloc."""

import ctypes
import re
from pathlib import Path

import pytest

from syclcheck.knowledge import error_codes
from syclcheck.knowledge.abis import ABIS
from syclcheck.knowledge.aspects import aspects_of
from syclcheck.knowledge.gpus import family_of
from syclcheck.worker.backends import opencl, ze_api
from tests.lab.rig.sandbox import ICPX, ROOT
from tests.support.wheels import run, runtime


def assertions_about(name, value):
    if isinstance(value, int):
        return [f"{name} == {value}"]
    fields = {field: getattr(value, field) for field, _ in value._fields_}
    return [
        f"sizeof({name}) == {ctypes.sizeof(value)}",
        *(f"offsetof({name}, {field}) == {place.offset}" for field, place in fields.items()),
        *(f"sizeof({name}::{field}) == {place.size}" for field, place in fields.items()),
    ]


@pytest.mark.parametrize(("module", "header"), [(ze_api, "level_zero/ze_api.h"), (opencl, "CL/cl_ext.h")])
def test_bindings_are_the_headers(lab, scratch, module, header):
    named = {name: value for name, value in vars(module).items() if name.startswith(("ze_", "ZE_", "CL_"))}
    assert len(named) > 20
    lines = [f"static_assert({claim});" for pair in named.items() for claim in assertions_about(*pair)]
    (scratch / "claims.cpp").write_text("\n".join(["#include <cstddef>", f"#include <{header}>", *lines]))
    lab.check("g++", "-fsyntax-only", scratch / "claims.cpp")


@pytest.mark.parametrize(("abi", "prefix"), [(7, ICPX["2024.2"]), (8, "2025.0.5"), (8, "2025.3.2"), (9, "2026.2.1")])
def test_aspect_numbers_are_the_headers(abi, prefix):
    text = ((runtime(prefix) if isinstance(prefix, str) else prefix) / "include/sycl/info/aspects.def").read_text()
    defined = {name: int(number) for name, number in re.findall(r"__SYCL_ASPECT\((\w+),\s*(\d+)", text)}
    assert len(defined) > 50
    assert {name: aspects_of(abi).get(name) for name in defined} == defined


def test_families_agree_with_ocloc(lab):
    ids = "9a49 4c8a 4680 a780 46a6 a7a0 46d0 4905 56a0 56a5 56c0 0bd5 7d55 7d67 7d51 e20b e223 64a0 b080"
    resolved = lab.probe("--assume-gpus", ids.replace(" ", ","), "--select", "ocloc-too-old").trials("ocloc-resolve")
    assert len(resolved) == len(ids.split())
    for trial in resolved:
        # Flex cards have Alchemist's chips, and no IP versions of their own.
        designs = family_of(int(trial["subject"], 16)).ip_versions or family_of(0x56A0).ip_versions
        assert trial["message"].rpartition(".")[0] + "=" in designs


@pytest.mark.parametrize(("abi", "prefix"), [(7, ICPX["2024.2"]), (8, "2025.0.5"), (8, "2025.1.0"), (8, "2025.3.2")])
def test_handler_offsets_are_the_headers(scratch, abi, prefix):
    prefix = runtime(prefix) if isinstance(prefix, str) else prefix
    headers = f"-I{prefix}/include", f"-I{prefix}/include/sycl"
    library = f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lsycl"
    source = Path(__file__).parent / "rig/handler_offsets.cpp"
    run("g++", "-std=c++17", "-w", "-fno-access-control", *headers, source, "-o", scratch / "offsets", *library)
    printed = dict(line.split() for line in run(scratch / "offsets").splitlines())
    assert {name: int(offset) for name, offset in printed.items()} == ABIS[abi].handler_offsets


def test_level_zero_error_names_are_the_headers():
    header = (ROOT / "usr/include/level_zero/ze_api.h").read_text()
    defined = {int(code, 16): name for name, code in re.findall(r"ZE_RESULT_ERROR_(\w+) = (0x7\w+)", header)}
    assert len(defined) > 35
    assert {code: error_codes.LEVEL_ZERO.get(code) for code in defined} == defined


@pytest.mark.parametrize("cache_format", ["new", "compat"])
@pytest.mark.parametrize("folders", [("a", "b"), ("b", "a")], ids="".join)
def test_of_two_copies_in_the_loaders_cache_the_loaders_own_is_found(lab, scratch, folders, cache_format):
    for name in folders:
        (scratch / name).mkdir()
        lab.check(
            "gcc", "-shared", "-xc", "/dev/null", "-Wl,-soname,libtwice.so.1", "-o", scratch / name / "libtwice.so.1"
        )
    (scratch / "conf").write_text("".join(f"{scratch / name}\n" for name in folders))
    lab.check("/sbin/ldconfig", "-X", "-i", "-c", cache_format, "-f", scratch / "conf", "-C", scratch / "cache")
    code = (
        "import ctypes; from syclcheck.system.linux import loader; ctypes.CDLL('libtwice.so.1');"
        "print(loader.find('libtwice.so.1', {}));"
        "print(*{word for word in open('/proc/self/maps').read().split() if 'twice' in word})"
    )
    found, loaded = lab.mounting({"/etc/ld.so.cache": scratch / "cache"}).check("python3", "-c", code).split()
    assert found == loaded == str(scratch / folders[0] / "libtwice.so.1")
