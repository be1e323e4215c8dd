import string

import pytest

from tests.support import tiny_driver
from tests.support.command import syclcheck
from tests.support.planting import Planter, found_in, unpacked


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
