"""Installs this checkout of syclcheck into an environment of its own: python3 scripts/install.py FOLDER

It needs neither pip nor the python3-venv package, which Intel's container images lack, and it can be started by a
Python that is too old for syclcheck itself. So it keeps to the standard library and to the syntax of Python 3.6.
"""

import hashlib
import html
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import urlopen

CHECKOUT = Path(__file__).resolve().parents[1]
OLDEST_PYTHON = (3, 10)
NEWER_PYTHONS = [f"python3.{minor}" for minor in range(20, OLDEST_PYTHON[1] - 1, -1)]
DNF_PYTHON = "python3.12"
PIP_WHEEL = "pip-26.3.1-py3-none-any.whl"
PIP_SHA256 = "5a08f47025d7d2502ca1434017098ba9ad26ab253cbfde8065aa4accc0d22afb"


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("Usage: python3 scripts/install.py FOLDER")
    if sys.version_info < OLDEST_PYTHON:
        python = newer_python()
        os.execv(python, [python, *sys.argv])
    folder = Path(sys.argv[1]).resolve()
    if folder.exists() and any(folder.iterdir()) and not (folder / "pyvenv.cfg").exists():
        sys.exit(f"{folder} holds other files. Name a new folder.")
    has_pip = importlib.util.find_spec("ensurepip") is not None
    venv.create(folder, symlinks=True, with_pip=has_pip)
    pip = ["-m", "pip"] if has_pip else [str(download_pip(folder) / "pip")]
    # -I, because the job's PYTHONPATH would make pip take the job's packages for installed ones.
    sys.exit(subprocess.call([str(folder / "bin/python"), "-I", *pip, "install", "--quiet", str(CHECKOUT)]))


def newer_python() -> str:
    """RHEL 9 and its rebuilds have Python 3.9, and newer ones as packages that install beside it."""
    is_disposable = os.geteuid() == 0 and any(map(os.path.exists, ("/.dockerenv", "/run/.containerenv")))
    if not any(map(shutil.which, NEWER_PYTHONS)) and is_disposable and shutil.which("dnf"):
        subprocess.call(["dnf", "install", "--assumeyes", "--quiet", DNF_PYTHON])
    for python in filter(None, map(shutil.which, NEWER_PYTHONS)):
        return python
    sys.exit(f"syclcheck needs Python 3.10 or later. Install one, as with `sudo dnf install {DNF_PYTHON}`.")


def download_pip(folder: Path) -> Path:
    """pip can run from its own wheel."""
    page = os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple").rstrip("/") + "/pip/"
    try:
        with urlopen(page, timeout=60) as listing:
            link = re.search(rf'href="([^"]*{re.escape(PIP_WHEEL)})[#"]', listing.read().decode())
        if not link:
            sys.exit(f"The package index has no {PIP_WHEEL}. Install the system's python3-venv package instead.")
        with urlopen(urljoin(page, html.unescape(link[1])), timeout=60) as download:
            wheel = download.read()
    except (OSError, ValueError) as error:
        sys.exit(f"pip could not be downloaded ({type(error).__name__}). Install the python3-venv package instead.")
    if hashlib.sha256(wheel).hexdigest() != PIP_SHA256:
        sys.exit(f"The {PIP_WHEEL} from the package index has the wrong checksum.")
    (folder / PIP_WHEEL).write_bytes(wheel)
    return folder / PIP_WHEEL


if __name__ == "__main__":
    main()
