"""Names the error numbers in a text. What stands before a number tells whose it is."""

from __future__ import annotations

import re

from ..knowledge import error_codes
from ..knowledge.windows import CRASHES

_NUMBER = r"(?:0x[0-9a-f]{1,8}|-?\d{1,10})\b"
_LEADS = {
    "PI": r"Native\s+API\s+returns:?|\bPI\s+(?:error|result)(?:\s+code)?:?",
    "UR": (
        r"backend\s+(?:failed\s+with\s+error|returns):?|UR\s+adapter\s+initialization\s+failed:|"
        r"\bUR\s+(?:error|result)(?:\s+code)?:?"
    ),
    "CL": (
        r"\bCL:|OpenCL\s+API\s+returns:|\b(?:cl(?:Get|Create|Build|Enqueue|Finish|Set|Link|Compile)\w*(?:\(\))?|OpenCL|"
        r"CL)[:\s]+(?:API\s+)?(?:(?:failed|error|with|code|returned|returns|status|err)[:=.\s(]+)+"
    ),
}
# Level Zero's numbers are distinctive enough to need no lead, in hexadecimal or decimal.
_LEVEL_ZERO = "|".join(f"(?:0x)?{code:x}|{code}" for code in error_codes.LEVEL_ZERO_RESULTS)
# Shells and Python show an exit status of Windows as a signed or an unsigned number.
_STATUSES = {form: status for status in CRASHES for form in (hex(status), str(status), str(status - 2**32))}
PATTERN = rf"(?:{'|'.join(_LEADS.values())})\s*{_NUMBER}|\b(?:{_LEVEL_ZERO})\b|(?:{'|'.join(_STATUSES)})\b"
_TABLES = {
    "PI": ("PI_ERROR_", error_codes.PI),
    "UR": ("UR_RESULT_ERROR_", error_codes.UR),
    "CL": ("CL_", error_codes.OPENCL),
    "ZE": ("ZE_RESULT_", error_codes.LEVEL_ZERO_RESULTS),
}


def decode(found: str) -> str | None:
    """`found` is a match of PATTERN."""
    written = re.split(r"[^\w-]", found.lower())[-1]
    if written in _STATUSES:
        return f"{written} is Windows' exit status for {CRASHES[_STATUSES[written]]}"
    family = next((name for name, lead in _LEADS.items() if re.match(lead, found, re.IGNORECASE)), "ZE")
    if not re.fullmatch(_NUMBER, written) and family != "ZE":
        return None
    number = int(written, 16 if written.startswith("0x") or (family == "ZE" and len(written) == 8) else 10)
    if family in ("PI", "UR"):
        # The same sentence gave PI's negative numbers until 2024, and gives UR's positive ones since.
        family = "PI" if number < 0 else "UR" if number in error_codes.UR else "ZE"
    prefix, names = _TABLES[family]
    return f"{written} is {prefix}{names[number]}" if number in names else None
