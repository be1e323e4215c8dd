"""Ways to disturb a real dpnp environment on an executing GPU. Some break it and some do not; dpnp itself says which.

Each entry of breakages.json can hold:

    variables   with {scratch} for the scratch folder and {env} for the environment
    remove      patterns of files, as env:PATH or root:PATH
    truncate    files that keep only their first half
    swap        files, each with the one that takes its place
    shadow      folders to make in the scratch folder, each with the files to copy there
    culprit     words, one of which a right diagnosis holds. These are model-labelled.

The variables are from libsycl's EnvironmentVariables.md, and from the names that the real libraries hold.
"""

import json
import shutil
import subprocess
from pathlib import Path

from tests.lab.rig.machines import remove
from tests.lab.rig.sandbox import ROOT, Sandbox
from tests.support.wheels import LAB, run

BREAKAGES = json.loads(Path(__file__).with_suffix(".json").read_text())
DPNP = """
import dpnp
numbers = dpnp.arange(1000, dtype="int32", device="gpu")
result = numbers * 2 + 1
assert int(result.sum()) == 1000000 and result.asnumpy().tolist() == list(range(1, 2000, 2))
"""
DPNP_SECONDS = 40


def build(breakage, scratch):
    places = _with_files_changed(breakage, scratch)
    for name, sources in breakage.get("shadow", {}).items():
        (scratch / name).mkdir(parents=True)
        for source in sources:
            shutil.copy(_outside(source), scratch / name)
    variables = {
        name: value.replace("{scratch}", str(scratch)).replace("{env}", str(places["env"]))
        for name, value in breakage.get("variables", {}).items()
    }
    return Sandbox(root=places["root"]).with_gpus(1).having(VIRTUAL_ENV=places["env"], HOME=scratch).having(**variables)


def dpnp_works(sandbox, scratch):
    sandbox = sandbox.having(PYTHONPATH="")
    command = sandbox.command(f"{sandbox.variables['VIRTUAL_ENV']}/bin/python", "-B", "-c", DPNP)
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    try:
        return not subprocess.call(command, env=sandbox.environment, cwd=scratch, timeout=DPNP_SECONDS, **quiet)
    except subprocess.TimeoutExpired:
        return False


def _with_files_changed(breakage, scratch):
    """In copies made of hard links, so a file is unlinked before it is written."""
    places = {"env": LAB / "dpnp", "root": ROOT}
    changed = [*breakage.get("remove", ()), *breakage.get("truncate", ()), *breakage.get("swap", ())]
    for place in {path.partition(":")[0] for path in changed}:
        run("cp", "-al", places[place], scratch / place)
        places[place] = scratch / place

    def parts(path):
        place, _, rest = path.partition(":")
        return places[place], rest

    for pattern in breakage.get("remove", ()):
        remove(*parts(pattern))
    for path in breakage.get("truncate", ()):
        file = Path(*parts(path)).resolve()
        assert scratch in file.parents
        content = file.read_bytes()
        file.unlink()
        file.write_bytes(content[: len(content) // 2])
    for path, source in breakage.get("swap", {}).items():
        file = Path(*parts(path))
        file.unlink(missing_ok=True)
        shutil.copy(_outside(source), file)
    return places


def _outside(path):
    return LAB / path.removeprefix("/lab/")
