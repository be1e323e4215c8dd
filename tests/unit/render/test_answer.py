"""The short answer, on every recorded machine and on an 80-column screen."""

import re

import pytest
from msgspec.structs import replace

from syclcheck.cli import publishing
from syclcheck.conclusion.concluding import conclusion_of
from syclcheck.explain.subjects import explain_file
from syclcheck.pipeline import conclude
from syclcheck.render import markdown
from tests.support.recorded import RECORDED, UNLIKE_PAIR, recording

INTERNAL_WORDS = r"stand-in|half of|-only:\d|\bbundle\b|https://github\S+/issues|--ignore"


@pytest.fixture
def screen(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    return lambda report, verbose=False: publishing.as_text(report, "table", verbose, on_stdout=True)


def report_of(name):
    return conclude(recording(name).observed)


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize("name", RECORDED)
def test_every_run_ends_with_its_conclusion_on_one_screen(screen, name):
    report = report_of(name)
    text, verdict = screen(report), report.verdict
    last_words = words(text.rpartition("\n\n")[2])
    assert verdict.ok == report.ok
    assert last_words.startswith(words(verdict.summary))
    assert last_words.endswith(words(verdict.fix or verdict.summary))
    assert verdict.fix or report.exit_status("fail") != 1
    assert markdown.inline(verdict.summary) in markdown.render(report).splitlines()[0]
    assert not re.search(INTERNAL_WORDS, text)
    is_healthy = report.ok and not any(finding.is_problem for finding in report.findings)
    is_a_usual_probe = report.command == "probe" and len(report.runtimes) == 1 and len(report.findings) > 3
    assert len(text.splitlines()) <= (12 if is_healthy and is_a_usual_probe else 40)


@pytest.mark.parametrize("name", [name for name in RECORDED if recording(name).observed.command != "app"])
def test_explain_reads_the_answer_back(screen, tmp_path, name):
    report = report_of(name)
    (tmp_path / "pasted").write_text(screen(report), "utf-8")
    read_back = {finding.check for finding in explain_file(str(tmp_path / "pasted")).findings if finding.is_problem}
    assert read_back == {finding.check for finding in report.findings if finding.status in ("fail", "warn")}


def test_the_whole_answer_for_two_unlike_gpus(screen):
    assert screen(report_of(UNLIKE_PAIR)) == (
        "Runtime  oneAPI 2025.0.4, from the active environment\n"
        "\n"
        "Device                            runs kernels  shared build  from source\n"
        "level_zero:0  Simulated Arc B580  yes           ok            FAILS together\n"
        "level_zero:1  Simulated UHD 770   yes           NOT BUILT     FAILS together\n"
        "\n"
        "FAIL   device0-only-build: Kernels that are built for several GPUs at once are\n"
        "       built for level_zero:0 only, and fail on level_zero:1.\n"
        "       Fix  For good, upgrade the runtime:\n"
        "            python3 -m pip install 'intel-sycl-rt>=2025.1,<2026'\n"
        "FAIL   ocloc-mixed-gpus: OpenCL C source code compiles for each GPU alone, but\n"
        "       not for level_zero:0 and level_zero:1 together. Few programs compile it\n"
        "       as they run.\n"
        "       Fix  In such a program's code, add the build option -cl-std=CL3.0 (tried\n"
        "            here: works).\n"
        "\n"
        "Checks: 2 failed, 4 noted, 19 passed. -v shows the details.\n"
        "\n"
        "Each GPU works alone. Programs that use both can fail.\n"
        "Do this first (tried here, it works):\n"
        "    Let programs in this terminal see only the strongest GPU:\n"
        "    export ONEAPI_DEVICE_SELECTOR=level_zero:0\n"
    )


@pytest.mark.parametrize(
    ("name", "summary"),
    [
        ("two-like-gpus", "Both GPUs work."),
        ("nvidia-server", "The CPU works. SYCL programs get no GPU here."),
        ("not-in-the-render-group", "Programs cannot use the GPU."),
        ("selector-quotes-2025.3", "Programs cannot use either GPU."),
        ("relative-paths", "The GPU works. PyTorch cannot use the GPU, as programs get only OpenCL here."),
        ("lost-copies", "Programs that use several devices together can fail."),
        ("no-ocloc", "Nothing failed, but ocloc-mixed-gpus could not be tested."),
        ("no-igc", "Programs fail on the GPU."),
        ("torch-cpu-beside-a-card", "This build of PyTorch cannot use an Intel GPU. The GPU works."),
        ("windows-dpnp-without-blas", "The CPU works, but dpnp cannot run."),
    ],
)
def test_conclusions(name, summary):
    assert report_of(name).verdict.summary == summary


def test_a_gpu_on_two_backends_has_one_row_and_many_like_gpus_share_one(screen):
    report = report_of("two-like-gpus")
    assert screen(report).count("[0x4680]") == 2
    first = next(device for device in report.devices if device.id == "level_zero:0")
    many = [replace(first, id=f"level_zero:{n}", selector=f"level_zero:{n}", physical_id=str(n)) for n in range(12)]
    text = screen(replace(report, devices=tuple(many), trials=(), verdict=None))
    assert re.search(r"level_zero:0 to 11 +12 x Intel.* yes\n", text)
    assert text.endswith("All 12 GPUs work.\n")


def test_a_warning_is_not_ok_where_the_user_gates_on_it():
    report = report_of("device0-masked-by-opencl")
    assert (conclusion_of(report).ok, conclusion_of(report, "warn").ok) == (True, False)


def test_conda_is_named_only_where_there_is_one(screen):
    assert "conda" not in screen(report_of("vendors-variable"))
    assert "conda-icd" in screen(report_of("condas-loader"))


def test_the_details_wait_for_verbose(screen):
    text = screen(report_of(UNLIKE_PAIR), verbose=True)
    assert all(detail in text for detail in ("urProgramBuildExp", "issues/15127", "--ignore", "fp64", "driver"))
