"""Each set-up of the table, live: it must give its problems, and pasting the advice must mend it."""

import shlex

import pytest

from tests.lab.rig.setups import SETUPS


@pytest.mark.parametrize("name", SETUPS)
def test_setup(lab, scratch, name):
    setup = SETUPS[name]
    sandbox = setup.build(scratch)
    result = sandbox.syclcheck(*setup.arguments)
    assert result.problems == setup.problems
    if not setup.mended_by_commands:
        return
    commands = result.report["findings"][0]["commands"]
    again = shlex.join(["python3", "-m", "syclcheck", *setup.arguments])
    mended = sandbox.run("bash", "-ec", "\n".join(["{", *commands, "} >&2", again]))
    assert mended.problems == []
    assert mended.report["devices"]
