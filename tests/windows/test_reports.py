"""What is made on Windows: its text in old code pages, its redaction, and its life on Linux."""

import json
import subprocess

import pytest

from tests.support import command
from tests.support.planting import found_in, unpacked
from tests.windows.rig.machine import HOME, SYSTEM32
from tests.windows.rig.setups import graphics_driver, with_a770

UNUSUAL = rf"{HOME}\Büro Иван\venv"


def test_a_report_opens_and_diffs_on_linux(machine):
    machine.activate("dpctl-2025")
    assert machine.syclcheck("report", "-o", "old.zip").status == 0
    with_a770(machine, graphics_driver(machine, "31.0.101.3959"))
    machine.syclcheck("report", "-o", "new.json")
    old, new = machine.file(rf"{HOME}\old.zip"), machine.file(rf"{HOME}\new.json")

    assert command.syclcheck("explain", new, "--format", "json").report == json.loads(new.read_bytes())
    shown = command.syclcheck("explain", "-v", old).out
    assert "device0-only-build" in shown
    assert r"~\venv\Library\bin\sycl8.dll" in shown
    differences = command.syclcheck("diff", old, new)
    assert differences.status == 1
    assert [
        word for word in ("2025.0.5", "2025.1.0", "31.0.101.3959", "windows-driver") if word not in differences.out
    ] == []
    assert "31.0.101.3959" in machine.syclcheck("diff", "old.*", "*.json").out


def test_a_report_names_nobody(machine):
    planted = {"zebrafish", "quarterly", "wombat", "kestrel", "okapi", "numbat", "quokka"}
    folder = machine.activate("dpctl-2026", at=rf"{HOME}\Zebrafish quarterly\venv")
    machine.remove(rf"{folder}\libmmd.dll")
    machine.copy(r"L:\dpctl-2026\Library\bin\libmmd.dll", r"C:\Wombat tools\bin okapi\libmmd.dll")
    machine.path += [r"C:\Wombat tools\bin okapi", r"\\kestrel\numbat\bin"]
    machine.register(r"C:\Users\Quokka\driver.dll")
    machine.variables["USERDNSDOMAIN"] = "kestrel.example"
    machine.syclcheck("report", "-o", "report.zip", "--", "python", "-c", "import dpctl")
    published = unpacked(machine.file(rf"{HOME}\report.zip").read_bytes())
    assert found_in(published, planted | {r"\ada"}) == set()
    assert "needs libmmd.dll" in published


@pytest.mark.parametrize("code_page", ["cp437", "cp1252", "cp932"])
def test_redirected_text_is_readable_in_any_code_page(machine, code_page):
    machine.activate("sycl-2025.0.5", at=rf"{HOME}\Büro €\venv")
    machine.variables["PYTHONIOENCODING"] = code_page
    machine.check("cmd", "/c", machine.python, "-m", "syclcheck", "list", "-v", ">", "list.txt")
    lines = machine.file(rf"{HOME}\list.txt").read_bytes().decode(code_page).splitlines()
    assert any("opencl:0" in line for line in lines)
    assert [line for line in lines if not line.isascii() and "venv" not in line] == []
    assert [line for line in lines if "\x1b" in line or ("?" in line and "venv" not in line)] == []


def test_json_survives_powershells_recoding(machine):
    machine.activate("sycl-2025.0.5", at=UNUSUAL)
    process = machine.start(machine.python, "-m", "syclcheck", "list", "--format", "json", stdout=subprocess.PIPE)
    saved = machine.file(rf"{HOME}\saved.json")
    saved.write_bytes(process.communicate()[0].decode("cp437").encode("utf-16"))
    assert command.syclcheck("explain", saved, "--format", "json").report["runtimes"][0]["prefix"] == UNUSUAL


def test_a_count_that_cmd_ate_is_refused(machine):
    machine.write(r"C:\ci.bat", f"@{machine.python} -m syclcheck probe --expect gpu>2".encode())
    result = machine.run("cmd", "/c", r"C:\ci.bat")
    assert (result.status, "put quotes around" in result.err) == (2, True)


def test_the_listing_has_the_form_of_sycl_ls(machine):
    machine.activate("sycl-2026.2.1")
    assert machine.syclcheck("list", "--format", "sycl-ls").out.startswith("[opencl:cpu][opencl:0] Intel(R) OpenCL, ")
    machine.remove(rf"{SYSTEM32}\msvcp140.dll")
    assert "sycl9.dll" in machine.syclcheck("list", "--format", "sycl-ls").err
