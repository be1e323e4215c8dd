import io
import ipaddress
import string
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from syclcheck.report.archive import archive
from syclcheck.report.redaction import Identity, redact
from tests.support import tiny_driver
from tests.support.command import syclcheck
from tests.support.recorded import UNLIKE_PAIR, recorded, with_trials

REPORT = recorded(UNLIKE_PAIR)
# The fixed start keeps a generated word from being one that the report has anyway.
words = st.text(string.ascii_lowercase + string.digits, min_size=2, max_size=10).map("zq{}".format)
passwords = st.text(string.ascii_letters + string.digits + "!$%*+-._~@:/#", min_size=4, max_size=20).map("zQ{}".format)


def unpacked(content):
    with zipfile.ZipFile(io.BytesIO(content)) as zipped:
        return "\n".join(name + zipped.read(name).decode() for name in zipped.namelist())


def redacted_text(text, user="alice", host="node7.example.org"):
    report = replace(REPORT, host=replace(REPORT.host, variables={"LD_PRELOAD": text}))
    return redact(report, Identity([user], [host], f"/home/{user}")).host.variables["LD_PRELOAD"]


@settings(max_examples=40)
@given(words, words, words, passwords, st.uuids(version=4), st.ip_addresses(), st.binary(min_size=6, max_size=6), words)
def test_nothing_planted_survives(user, host, colleague, password, uuid, address, mac, serial):
    if address.version == 6:
        address = ipaddress.ip_address(int(address) | 0x2001 << 112)
    planted = [
        f"/home/{user}/venv/lib:/scratch/{user}/x /home/{colleague}/lib",
        f"{user}@{host}:~$ on {host.upper()}.corp.example",
        f"https://{user}:{password}@mirror.corp.example/simple?token={serial}",
        f"uuid {uuid} GPU-{str(uuid).upper()} {uuid.hex}",
        f"connect to {address} from {mac.hex(':')}",
        f"Device Serial Number {serial}",
        f"{address}: refused by host/{address} [{address}]",
        f"password:{password} --password {password} AWS_SECRET_ACCESS_KEY = {password}",
    ]
    text, prefix = "\n".join(planted), f"/home/{user}/venv"
    report = with_trials(REPORT, lambda trial: {"message": text, "log": text, "command": tuple(planted)})
    report = replace(
        report,
        runtimes=(replace(report.runtimes[0], prefix=prefix, loaded=(f"{prefix}/lib/libsycl.so.8",)),),
        devices=tuple(replace(device, uuid=str(uuid), name=f"GPU on {host}") for device in report.devices),
        findings=tuple(
            replace(finding, summary=text, evidence=tuple(planted), fix=text) for finding in report.findings
        ),
        host=replace(report.host, variables={"LD_LIBRARY_PATH": text}),
    )
    everything = unpacked(archive(redact(report, Identity([user], [f"{host}.corp.example"], f"/home/{user}")))).lower()
    for secret in (user, host, colleague, password, uuid, uuid.hex, address, mac.hex(":"), serial, "corp.example"):
        assert str(secret).lower() not in everything


@pytest.mark.parametrize(
    "text",
    [
        "24.35.30872.22 1.6.31294.120000 2025.0.4.20241205 31.0.101.2114 2024.18.7.0.11_160000",
        "libigc.so.2.40.14.1 and driver version 1.3.26.1 and torch==2.1.0.40",
        "0000:03:00.0 level_zero:0 sycl::_V1::exception std::bad_alloc 12:30:45",
        "Intel(R) Arc(TM) B580 Graphics [0xe20b] https://github.com/intel/llvm/issues/1",
        "/opt/pkg@2.1.el/lib /opt/tool/3.2.1.0/lib",
        "Serial bus controller; malice aforethought",
    ],
)
def test_versions_and_names_are_not_damaged(text):
    assert redacted_text(text) == text


def test_a_folder_under_home_does_not_damage_messages():
    text = "/home/shared/a.so: cannot open shared object file"
    assert redacted_text(text) == "/home/<user-1>/a.so: cannot open shared object file"


def test_the_same_value_gets_the_same_placeholder():
    assert redacted_text("/home/alice/x alice 10.0.0.1 10.0.0.2 10.0.0.1 NODE7 node7") == (
        "~/x <user-1> <address-1> <address-2> <address-1> <host-1> <host-1>"
    )


@pytest.mark.parametrize("name", ["arc", "b580", "intel", "level", "gpu", "fail"])
def test_a_user_or_host_named_like_hardware(name):
    redacted = redact(REPORT, Identity([name], [name], f"/home/{name}"))
    assert (redacted.devices, [f.status for f in redacted.findings]) == (
        REPORT.devices,
        [f.status for f in REPORT.findings],
    )


@pytest.mark.real
def test_a_real_run_leaks_nothing(tmp_path):
    home = tmp_path / "zqalice"
    vendors = tiny_driver.register(home / "icds", "gone", "/srv/zqalice/10.9.8.7/libgone.so")
    secrets = {"HF_TOKEN": "zqsecret", "SYCL_PASSWORD": "zqsecret", "LD_LIBRARY_PATH": f"{home}/lib"}
    syclcheck("report", "-o", tmp_path / "r.zip", HOME=home, USER="zqalice", OCL_ICD_VENDORS=vendors, **secrets)
    everything = unpacked((tmp_path / "r.zip").read_bytes())
    assert "/srv/<user-1>/<address-1>/libgone.so" in everything
    assert "zq" not in everything
