"""Packages are looked for where Windows' Python looks, and in its order."""

import pytest

COMPARE = """
import sys
from syclcheck.system.windows.layout import WindowsLayout
print(WindowsLayout().importable_from(sys.prefix))
print([folder for folder in sys.path if folder.endswith("site-packages")])
"""


@pytest.mark.parametrize("has_no_user_site", [False, True])
def test_the_users_packages_come_where_python_puts_them(machine, has_no_user_site):
    machine.check(machine.python, "-c", "import os, site; os.makedirs(site.getusersitepackages())")
    if has_no_user_site:
        machine.variables["PYTHONNOUSERSITE"] = "1"
    ours, pythons = machine.check(machine.python, "-c", COMPARE).splitlines()
    assert ours == pythons
    assert ("Roaming" in ours) != has_no_user_site
