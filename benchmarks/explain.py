"""Scores `explain` on folders of labelled reports: python -m benchmarks.explain [-v] FOLDER...

Each folder has the texts and an expected.json. docs/explain.md gives the method and the labels' meaning.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from syclcheck.checks import order
from syclcheck.errors import BadInput
from syclcheck.explain.subjects import explain_file

FOR_LINUX = r"\bsudo\b|\bapt\b|\bdnf\b|libze|\.so\b|setvars\.sh|LD_[A-Z]|/dev/|/etc/|\bexport |group render"
FOR_WINDOWS = r"\.bat\b|\.dll\b|Device Manager|winget|\$env:|restart Windows"
FOREIGN_ADVICE = {"windows": FOR_LINUX, "linux": FOR_WINDOWS, "wsl": FOR_WINDOWS}
FOR_INTEL = r"Intel's|libze|intel-opencl"


def findings_of(path):
    try:
        return explain_file(str(path)).findings
    except BadInput:
        return ()


def fault_with(findings, label):
    """Why the answer is wrong, or None."""
    if label["healthy"]:
        return "a warning on healthy or unrelated text" if any(each.is_problem for each in findings) else None
    fair = {*label["fair_checks"], label.get("new_kind")} & set(order.BY_ID)
    if not findings:
        return "nothing was recognised"
    if findings[0].check not in (fair or {"unknown-error"}):
        return "the first cause is not a fair one"
    return "advice for another system" if any(_is_foreign(each, label) for each in findings) else None


def _is_foreign(finding, label):
    """Where the text does not show its system, advice that says which system it is for is fair."""
    advice = finding.fix or ""
    if label.get("vendor") in ("nvidia", "amd") and re.search(FOR_INTEL, advice):
        return True
    names_its_system = re.match(r"\w+, on ", finding.summary) or "On Windows:" in advice
    if label["os"] not in FOREIGN_ADVICE or (names_its_system and not label.get("os_shown")):
        return False
    return bool(re.search(FOREIGN_ADVICE[label["os"]], advice))


def labelled(folder):
    labels = json.loads((folder / "expected.json").read_text("utf-8"))["files"]
    return {folder / name: label for name, label in labels.items()}


def main(arguments):
    tally, of_all = Counter(), Counter()
    for folder in (Path(argument) for argument in arguments if argument != "-v"):
        for path, label in labelled(folder).items():
            findings = findings_of(path)
            fault = fault_with(findings, label)
            for group in ("all", "healthy or unrelated" if label["healthy"] else "faults", label["os"]):
                of_all[group] += 1
                tally[group] += fault is None
            if fault and "-v" in arguments:
                given = ", ".join(f"{each.check} ({each.status})" for each in findings)
                print(f"{path.name}: {fault}. Fair: {label['fair_checks']}. Given: {given}")
    for group, count in of_all.items():
        print(f"{group}: {tally[group]} of {count} right ({tally[group] / count:.0%})")


if __name__ == "__main__":
    main(sys.argv[1:])
