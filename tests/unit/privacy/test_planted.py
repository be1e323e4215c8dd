"""Random names, hosts and secrets are planted wherever a machine can hold them, and must come out nowhere."""

import pytest
from msgspec.structs import replace

from syclcheck.privacy.names import Identity
from syclcheck.privacy.redaction import redact
from syclcheck.render import machine_readable
from syclcheck.report.archive import archive
from tests.support.planting import Planter, found_in, unpacked
from tests.support.recorded import recorded, with_trials

REPORT = recorded("one-gpu-2025.0")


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
