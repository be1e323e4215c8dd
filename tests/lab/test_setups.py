"""Each set-up of the table, live: it must give its problems, and pasting the advice must mend it."""

import shlex

import pytest

from tests.lab.rig.setups import SETUPS
from tests.lab.rig.setups.untidy import UNTIDY


def after_pasting(sandbox, commands, setup):
    again = shlex.join(["python3", "-m", "syclcheck", *setup.arguments])
    return sandbox.run("bash", "-ec", "\n".join(["{", *commands, "} >&2", again]))


@pytest.mark.parametrize("name", SETUPS)
def test_setup(lab, scratch, name):
    setup = SETUPS[name]
    sandbox = setup.build(scratch)
    result = sandbox.syclcheck(*setup.arguments)
    assert result.problems == setup.problems
    assert result.status == 0 or name not in UNTIDY

    first = result.report["findings"][0]
    for finding in result.report["findings"]:
        is_the_whole_cure = setup.mended_by_commands and finding is first
        if not finding["fix_tried"] and not is_the_whole_cure:
            continue
        mended = after_pasting(sandbox, finding["commands"], setup)
        assert finding["summary"] not in [each["summary"] for each in mended.report["findings"]]
        assert (finding["check"], finding["status"]) not in mended.problems
        assert mended.report["devices"]
        assert mended.problems == [] or not is_the_whole_cure
