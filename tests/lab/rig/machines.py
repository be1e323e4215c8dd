"""Pieces of /sys and /dev to mount into the sandbox, and copies of runtimes to break."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.wheels import LAB, run

RENDER_GID = 1109
GIB = 2**30


class Machine:
    def __init__(self, folder):
        self.bus, self.dri = folder / "pci", folder / "dri"
        self.bus.mkdir()
        (self.dri / "by-path").mkdir(parents=True)
        self.mounts = {"/sys/bus/pci/devices": self.bus, "/dev/dri": self.dri}
        self._folder = folder

    def add_gpu(self, address, pci_id, driver, vendor=0x8086, bar=16 * GIB, node=True):
        device = self.bus / address
        device.mkdir(exist_ok=True)
        bars = [(0xA0000000, 0xA0FFFFFF), (0, 0), (0x4000000000, 0x4000000000 + bar - 1)]
        resource = "".join(f"{start:#018x} {end:#018x} 0x000000000014220c\n" for start, end in bars)
        files = {"class": "0x030000", "vendor": f"{vendor:#06x}", "device": f"{pci_id:#06x}", "resource": resource}
        for name, text in files.items():
            (device / name).write_text(f"{text}\n")
        (device / "driver").unlink(missing_ok=True)
        if driver:
            (device / "driver").symlink_to(f"../../../bus/pci/drivers/{driver}")
            name = f"renderD{128 + sorted(self.bus.iterdir()).index(device)}"
            (device / "drm" / name).mkdir(parents=True, exist_ok=True)
            if node:
                (self.dri / name).touch()
                (self.dri / name).chmod(0o660)
                os.chown(self.dri / name, 0, RENDER_GID)
        return self

    def set_file(self, path, text):
        source = self._folder / path.strip("/").replace("/", "-")
        source.write_text(text)
        self.mounts[path] = source
        return self


@contextmanager
def scratch_folder():
    """A folder that every user of the sandbox can read, and where lab files can be hard-linked."""
    folder = Path(tempfile.mkdtemp(prefix="scratch-", dir=LAB))
    folder.chmod(0o755)
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


def copy_of_wheel(release, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    run("cp", "-al", LAB / f"sycl-{release}", destination)
    return destination


def remove(folder, pattern):
    files = list(folder.glob(pattern))
    assert files, pattern
    for file in files:
        file.unlink()
