"""Real runtimes from PyPI, kept between runs."""

import os
import platform
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

PROJECT = Path(__file__).parents[2]
LAB = Path(os.environ.get("SYCLCHECK_LAB") or Path.home() / ".cache/syclcheck-lab")
HAS_RUNTIMES = (platform.system(), platform.machine()) == ("Linux", "x86_64")
RELEASES = ("2024.1.2", "2024.2.1", "2025.0.5", "2025.1.0", "2025.3.2", "2026.2.1", "2026.3.1")
WITH_DEVICE0_DEFECT = ("2024.1.2", "2024.2.1", "2025.0.5")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace", **options)
    assert done.returncode == 0, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


def pip_install(*arguments):
    run(sys.executable, "-m", "pip", "install", "--quiet", "--ignore-installed", *arguments)


@contextmanager
def once(name, recipe=""):
    """Yields the folder to fill, or None if the same recipe has filled it already."""
    folder, stamp = LAB / name, LAB / "done" / name
    if folder.exists() and stamp.exists() and stamp.read_text() == recipe:
        yield None
        return
    print(f"Setting up {folder}", flush=True)
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(exist_ok=True)
    yield folder
    stamp.write_text(recipe)


def install_under(prefix, *requirements):
    # Debian's Python would put --prefix installs under local/.
    scheme = {**os.environ, "DEB_PYTHON_INSTALL_LAYOUT": "deb"}
    command = "-m", "pip", "install", "--quiet", "--ignore-installed", "--no-compile", "--prefix", prefix
    run(sys.executable, *command, *requirements, env=scheme)


def runtime_requirements(release):
    """From 2026.3 libumf is linked in, so three wheels hold all the code that is loaded."""
    if release < "2026.3":
        return [f"intel-sycl-rt=={release}"]
    return ["--no-deps", *(f"intel-{part}=={release}" for part in ("sycl-rt", "cmplr-lib-rt", "cmplr-lib-ur"))]


def runtime(release):
    with once(f"sycl-{release}") as prefix:
        if prefix:
            install_under(prefix, *runtime_requirements(release))
    return LAB / f"sycl-{release}"
