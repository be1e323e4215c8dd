import re

import pytest
from msgspec.structs import replace

from syclcheck.model.application import CommandRun
from syclcheck.model.report import Trial
from syclcheck.privacy.names import Identity
from syclcheck.privacy.redaction import redact
from tests.support.recorded import NAMES, UNLIKE_PAIR, recorded

REPORT = recorded("kernel-too-old")
ALICE = Identity(["alice"], ["node7"], "/home/alice")


def in_a_log(text):
    return redact(replace(REPORT, trials=(Trial(experiment="load", outcome="failed", log=text),)), ALICE).trials[0].log


def on_the_host(identity=ALICE, **facts):
    return redact(replace(REPORT, host=replace(REPORT.host, **facts)), identity).host


PATHS = {
    "/home/ACME/nnguyen/venv/lib": "/home/<user-N>/<user-N>/venv/lib",
    "/mnt/c/Users/Ivan Petrov/lib": "/mnt/c/Users/<user-N>/lib",
    "/mnt/c/Users/Ivan Petrov": "/mnt/c/Users/<user-N>",
    "/global/homes/f/fkhan/lib64": "/<name-N>/homes/<user-N>/<user-N>/lib64",
    "/lus/flare/projects/X/bsmith/lib/libsycl.so.8": "/<name-N>/<name-N>/projects/<name-N>/<name-N>/lib/libsycl.so.8",
    "/home/alice/envs/thesis/lib/python3.12/site-packages": "~/envs/<name-N>/lib/python3.12/site-packages",
    "/srv/Acme (old), 2/lib": "/srv/<name-N>/lib",
    "/run/user/100432/josé/acme.icd": "/run/user/<name-N>/<name-N>/<name-N>.icd",
    "../bsmith/lib": "../<name-N>/lib",
    "/opt/intel/oneapi/compiler/2025.1/lib": "/opt/intel/oneapi/compiler/2025.1/lib",
}


def unnumbered(text):
    return re.sub(r"-\d+>", "-N>", text)


@pytest.mark.parametrize("path", PATHS)
def test_a_path_keeps_its_harmless_parts(path):
    assert unnumbered(on_the_host(variables={"LD_LIBRARY_PATH": f"{path}:/usr/lib"}).variables["LD_LIBRARY_PATH"]) == (
        f"{PATHS[path]}:/usr/lib"
    )
    assert unnumbered(in_a_log(f"cannot open {path}: denied")) == f"cannot open {PATHS[path]}: denied"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("on node7.hpc.acme.example now", "on <host-N> now"),
        ("mount nfs01.acme.example:/export", "mount <host-N>:/export"),
        ("filer:/usr/lib ann@bastion licserv:27000", "<host-N>:/usr/lib <user-N>@<host-N> <host-N>:27000"),
        ("See https://wiki.ith.intel.com/x/y.", "See https://<host-N>/<name-N>."),
        ("https://github.com/acme/private", "https://github.com/<name-N>"),
        ("rank 3 on nid001234 and x3001c0s1b0n0", "rank 3 on <host-N> and <host-N>"),
        ("hostname=osprey user: bsmith, for bsmith", "hostname=<host-N> user: <user-N>, for <user-N>"),
        (r"C:\Users\Ivan Petrov\AppData\sycl8.dll", r"C:\Users\<user-N>\AppData\sycl8.dll"),
        (r"ACME\ipetrov on \\filer\acme\lib", r"<user-N> on \\<name-N>\<name-N>\lib"),
        ("open '/srv/big deal' failed", "open '/srv/<name-N>' failed"),
        ("GPU HANG: ecode 12:1:85dffffb, in acme_sim [4242]", "GPU HANG: ecode 12:1:85dffffb, in <name-N> [4242]"),
        ("srun: error: osprey: task 0: Killed", "srun: error: <host-N>: task 0: Killed"),
        (
            "JOB 44 ON osprey CANCELLED, PID 44 RUNNING AT heron",
            "JOB 44 ON <host-N> CANCELLED, PID 44 RUNNING AT <host-N>",
        ),
        ("osprey:4411:4411 [0] [heron][[1,1],0]", "<host-N>:4411:4411 [0] [<host-N>][[1,1],0]"),
        ("Jan  4 10:00:01 osprey kernel: x", "Jan  4 10:00:01 <host-N> kernel: x"),
        ("ip-10-12-3-44 DESKTOP-7KQ2M9P gpu[017-019] gpu-a12 c12-34", " ".join(["<host-N>"] * 5)),
        ("-rw-r--r-- 1 bsmith fusion 12 %2Fhome%2Fann", "-rw-r--r-- 1 <user-N> <name-N> 12 <name-N>"),
        ("/opt/acme/libacme_ocl.so /work/u42/lib", "/opt/<name-N>/<name-N>.so /work/<name-N>/lib"),
        (
            "/home/bob/kernels/k.cl zeKernelSetArgumentValue",
            "/home/<user-N>/<name-N>/<name-N>.cl zeKernelSetArgumentValue",
        ),
        ("https://gitlab.freedesktop.org/jdoe/acme", "https://gitlab.freedesktop.org/<name-N>"),
        ("/home/cs/jdoe/lib and jdoe did", "/home/<user-N>/<user-N>/lib and <user-N> did"),
        ("acme.safetensors Acme.H5 u32", "<name-N>.safetensors <name-N>.H5 u32"),
        ("File thesis.py, line 3", "File <name-N>.py, line 3"),
    ],
)
def test_hosts_and_names_in_a_log(text, left):
    assert unnumbered(in_a_log(text)) == left


@pytest.mark.parametrize(
    "text",
    [
        "24.35.30872.22 1.6.31294.120000 2025.0.4.20241205 31.0.101.2114 2024.18.7.0.11_160000",
        "libigc.so.2.40.14.1 and driver version 1.3.26.1 and torch==2.1.0.40",
        "0000:03:00.0 level_zero:0 level_zero:999 sycl::_V1::exception std::bad_alloc 12:30:45",
        "Intel(R) Arc(TM) B580 Graphics [0xe20b] https://github.com/intel/llvm/issues/1",
        "/opt/pkg@2.1/lib /opt/tool/3.2.1.0/lib /dev/dri/renderD128 /sys/bus/pci/devices/0000:03:00.0/devcoredump",
        "Serial bus controller; malice aforethought; I/O and/or 16GT/s; out of host memory",
        "Abort was called at 15 line in file:\n./shared/source/gmm_helper/resource_info.cpp",
        "/lib/libstdc++.so.6: version `GLIBCXX_3.4.32' not found (required by /usr/lib/libze_intel_gpu.so.1)",
        "memcpy@GLIBC_2.14 pid:4411 threads:16 i7-12700 atomic64 avx512 x86-64-v3 self.weight gmm 22.5.2.0",
        "firmware xe/bmg_guc_70.bin, 'stddef.h', /usr/bin/ld, /dev/kfd, /etc/ld.so.cache, SPIRVUtil.cpp:1887",
        "Native API returns: 4 (UR_RESULT_ERROR_INVALID_VALUE) torch.xpu.is_available() gfx1030 bmg-g21 fp64",
    ],
)
def test_what_a_maintainer_needs_stays(text):
    assert in_a_log(text) == text


@pytest.mark.parametrize("name", NAMES)
def test_recorded_findings_read_the_same_once_redacted(name):
    assert redact(recorded(name), ALICE).findings == recorded(name).findings


@pytest.mark.parametrize("name", ["osprey solver", "osprey heron v2", "osprey-heron"])
def test_a_programs_name_is_hidden_in_sentences_too(name):
    report = recorded("app-healthy")
    log = Trial(experiment="load", outcome="failed", log=f"/srv/{name} cannot start, and {name} stops.")
    report = replace(report, program=replace(report.program, path=f"/srv/{name}"), trials=(log,))
    assert not re.search("osprey|heron|solver", repr(redact(report, ALICE)))


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("osprey --run-name 'Acme Merger'", "<name-N> --run-name '<name-N>'"),
        ("llama-cli -p 'Ask acme/legal or ann@acme.example' -n 8", "llama-cli -p '<name-N>' -n 8"),
        ("python3 -m pytest --customer=acme+beta", "python3 -m pytest --customer=<name-N>"),
        pytest.param(" ".join(["python", *(f"'Acme call {n}'" for n in range(300))]), None, id="many"),
        ('osprey.exe /title:"Acme Merger"', None),
        ("python -c 'import torch; print(torch.xpu)'", "python -c 'import torch; print(torch.xpu)'"),
    ],
)
def test_a_commands_own_words_go_from_its_output_too(line, left):
    command = CommandRun(line=line, status=1, output=f"Started {line}")
    redacted = redact(replace(REPORT, command_run=command), ALICE).command_run
    assert not re.search("(?i)osprey|acme|merger|legal", redacted.line + redacted.output)
    assert left in (None, unnumbered(redacted.line))


def test_compiler_options_keep_their_flags():
    options = {"SYCL_PROGRAM_COMPILE_OPTIONS": "-cl-fast-relaxed-math -I/opt/acme/include -g"}
    assert (
        unnumbered(*on_the_host(variables=options).variables.values())
        == "-cl-fast-relaxed-math -I/opt/<name-N>/include -g"
    )


def test_two_installs_can_be_told_apart():
    text = in_a_log("/srv/apollo/lib/libsycl.so.8 /srv/gemini/lib/libur_loader.so.0 /srv/apollo/lib/libumf.so.1")
    first, second, third = (path.split("/")[2] for path in text.split())
    assert first == third != second


def test_a_folder_under_home_does_not_damage_messages():
    assert in_a_log("/home/shared/a.so: cannot open shared object file") == (
        "/home/<user-1>/a.so: cannot open shared object file"
    )


def test_the_same_value_gets_the_same_placeholder():
    assert in_a_log("/home/alice/lib alice 10.0.0.1 10.0.0.2 10.0.0.1 NODE7 node7") == (
        "~/lib <user-1> <address-1> <address-2> <address-1> <host-1> <host-1>"
    )


def test_settings_keep_only_known_words():
    host = on_the_host(
        boot_options="ro osprey i915.force_probe=56a0 modprobe.blacklist=nouveau,acmedrv rootpw=... quiet",
        variables={"ONEAPI_DEVICE_SELECTOR": "levelzero:0;opencl:bsmith"},
        kernel="6.8.0-51-acme",
    )
    assert unnumbered(f"{host.boot_options} | {host.variables['ONEAPI_DEVICE_SELECTOR']} | {host.kernel}") == (
        "ro <name-N> i915.force_probe=56a0 modprobe.blacklist=nouveau,<name-N> <name-N>=... quiet"
        " | levelzero:0;opencl:<name-N> | 6.8.0-51-<name-N>"
    )


@pytest.mark.parametrize("name", ["vm", "arc", "b580", "intel", "level", "gpu", "fail"])
def test_a_user_or_host_named_like_a_product(name):
    report = recorded(UNLIKE_PAIR)
    report = replace(report, runtimes=(replace(report.runtimes[0], python_packages={"onemkl-sycl-vm": "2025.0.1"}),))
    redacted = redact(report, Identity([name], [name], f"/home/{name}"))
    assert (redacted.devices, redacted.runtimes[0].python_packages) == (report.devices, {"onemkl-sycl-vm": "2025.0.1"})
    assert [finding.status for finding in redacted.findings] == [finding.status for finding in report.findings]
