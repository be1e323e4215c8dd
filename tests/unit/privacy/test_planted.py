"""Random names, hosts and secrets are planted wherever a machine can hold them, and must come out nowhere."""

import io
import random
import string
import uuid
import zipfile

import pytest
from msgspec.structs import replace

from syclcheck.privacy.names import Identity
from syclcheck.privacy.redaction import redact
from syclcheck.render import machine_readable
from syclcheck.report.archive import archive
from tests.support import tiny_driver
from tests.support.command import syclcheck
from tests.support.recorded import recorded, with_trials

REPORT = recorded("one-gpu-2025.0")
PATH_FORMS = (
    "/home/{a}/{b}/lib",
    "/{a}/{b}/projects/{c}/lib64",
    "/mnt/c/Users/{A} {B}/{c}",
    "/scratch/{a}.{b}/{c}-2025.1/lib",
    "/opt/{a}_{b}/{A} ({c})/lib",
    "/net/{a}.{b}.example/{c}'s/lib",
    "/data/{a}/é{b}/lib",
)
HOST_FORMS = (
    "{a}.{b}.example",
    "{a}.{b}.intel.com:/{c}",
    "https://{a}.{b}.org:8443/{c}?q={a}",
    "ssh {a}@{b}",
    "{a}:/export/{b}",
    "host={a} user={b}",
    "{a}.{b}@{c}.example",
    "connect to {a}:27000",
    r"C:\Users\{A} {B}\{c}\sycl8.dll",
)
SECRET_FORMS = (
    "Authorization: token {a}",
    'password="{a} {b} {c}" rejected',
    "APP_SECRET={b} {c}",
    "'api_key': '{a} {b}'",
    "--token {a}",
    "https://{a}:{b}@github.com/intel",
    "Cookie: id={a}; other={b}",
    "sent ghp_{a}{b}",
    "sent eyJ{a}.{b}.{c}",
    "sent {hex}",
    "sent {base62}",
)


class Planter:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.names, self.secrets = set(), set()

    def text(self, alphabet, length):
        return "".join(self.chance.choices(alphabet, k=length))

    def name(self):
        self.names.add(name := self.text(string.ascii_lowercase, self.chance.randint(6, 10)))
        return name

    def fill(self, forms, planted):
        form = self.chance.choice(forms)
        words = {key: self.text(string.ascii_lowercase, self.chance.randint(6, 10)) for key in "abc"}
        words |= {
            "hex": self.text("0123456789abcdef", 40),
            "base62": self.text(string.ascii_letters + string.digits, 40),
        }
        planted.update(word for key, word in words.items() if f"{{{key}}}" in form.lower())
        return form.format(**words, A=words["a"].title(), B=words["b"].title())

    def path(self):
        return self.fill(PATH_FORMS, self.names)

    def address(self):
        self.names.add(address := self.chance.choice(self._addresses()))
        return address

    def log(self):
        lines = [f"cannot open {self.path()}/libx.so: denied", f"loading '{self.path()}'", f"from {self.address()}"]
        lines += [self.fill(HOST_FORMS, self.names) for _ in range(3)]
        lines += [self.fill(SECRET_FORMS, self.secrets) for _ in range(3)]
        self.chance.shuffle(lines)
        return "\n".join(lines)

    def _addresses(self):
        octets = [self.chance.randrange(100, 256) for _ in range(6)]
        return [
            "10.{}.{}.{}".format(*octets),
            "2001:db8::{:x}:{:x}".format(*octets),
            bytes(octets).hex(":"),
            str(uuid.UUID(int=self.chance.getrandbits(128))),
        ]


def unpacked(content):
    with zipfile.ZipFile(io.BytesIO(content)) as zipped:
        return "\n".join(name + zipped.read(name).decode() for name in zipped.namelist())


def found_in(text, planted):
    text = text.lower()
    return {text[max(at - 60, 0) : at + 40] for word in planted if (at := text.find(word.lower())) >= 0}


@pytest.mark.parametrize("seed", range(40))
def test_in_a_recorded_report(seed):
    plant = Planter(seed)
    user, host, prefix = plant.name(), plant.name(), plant.path()
    log = f"{plant.log()}\n{user} on {host.upper()}"
    variables = {
        "LD_LIBRARY_PATH": f"{plant.path()}:{prefix}",
        "ONEAPI_DEVICE_SELECTOR": f"opencl:{plant.name()}",
        "SYCL_PROGRAM_COMPILE_OPTIONS": f"-I{plant.path()} -D{plant.name()}={plant.name()}",
    }
    boot_options = f"ro {plant.name()} {plant.name()}.{plant.name()}.example i915.{plant.name()}={plant.name()}"
    report = replace(
        with_trials(REPORT, lambda trial: {"message": log, "log": log}),
        runtimes=(replace(REPORT.runtimes[0], prefix=prefix, loaded=(f"{prefix}/libsycl.so.8",)),),
        devices=tuple(replace(device, name=f"GPU on {host}") for device in REPORT.devices),
        findings=tuple(replace(f, summary=f"{prefix}/libx.so fails.", evidence=(log,)) for f in REPORT.findings),
        host=replace(REPORT.host, variables=variables, boot_options=boot_options),
        settings_file=f"{plant.path()}/pyproject.toml",
    )
    redacted = redact(report, Identity([user], [host], f"/home/{user}"))
    published = unpacked(archive(redacted)) + machine_readable.github_annotations(redacted)
    assert found_in(published, plant.names | plant.secrets) == set()


@pytest.mark.real
@pytest.mark.parametrize("seed", range(6))
def test_in_a_real_run_whose_driver_prints_them(tmp_path, seed):
    plant = Planter(seed)
    user, token = plant.name(), plant.text(string.ascii_lowercase, 12)
    plant.secrets.add(token)
    (folder := tmp_path / plant.name() / f"{plant.name()} {plant.name()}").mkdir(parents=True)
    machine = {
        "USER": user,
        "DEPLOY_TOKEN": token,
        "LD_LIBRARY_PATH": f"{plant.path()}:{plant.path()}",
        "OCL_ICD_VENDORS": tiny_driver.registered(folder, tiny_driver.printing(f"{plant.log()}\n{user} {token}\n")),
    }
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
    outputs = [word for kind in ("json", "xml", "md", "txt") for word in ("-o", tmp_path / f"out.{kind}")]
    probed = syclcheck("probe", "--format", "json", *outputs, **machine, **github)
    syclcheck("report", "-o", tmp_path / "report.zip", **machine)

    published = probed.err + (tmp_path / "summary").read_text() + unpacked((tmp_path / "report.zip").read_bytes())
    assert "::error title=syclcheck icd-crash" in published
    assert found_in(published, plant.names | plant.secrets) == set()

    private = [probed.out, *(path.read_text() for path in tmp_path.glob("out.*"))]
    private += [
        syclcheck(*command, **machine).out for command in (["list"], ["report", "--no-redact", "--format", "json"])
    ]
    private += [syclcheck("list", "--format", "sycl-ls", **machine).err]
    assert user in probed.out
    assert found_in("\n".join(private), plant.secrets) == set()
