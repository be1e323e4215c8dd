"""Takes syclcheck's own output out of a text, because its advice is full of words that look like symptoms."""

from __future__ import annotations

import html
import re
from functools import cache
from itertools import islice

import re2

MOST_IN_A_BLOCK = 50
_LEAD = r"(?:[> \t]|\d{4}-\d\d-\d\dT[\d:.]+Z)*"
_MARKDOWN_PART = rf"(?:(?:\||###|\*\*|- ).*|  [^`\n].*|```+text\n(?s:.*?)\n{_LEAD}```+|<details>(?s:.*?)</details>|)"
_TALLY = r"(?:(?:Checks: )?\d+ (?:failed|could not tell|warned|noted|passed|skipped|waived)[,.]|No check ran)"
_FIRST_STEP = rf"(?:\n.*){{0,5}}?\n{_LEAD}(?:Do this first|To fix the warning).*(?:\n{_LEAD}    \S.*)*"
_CONCLUSION_OF_LIST = r"(?:SYCL (?:lists|programs) |Programs |With the runtime |syclcheck could )"
_FORMS = (
    rf"## syclcheck \d.*\n(?:{_LEAD}{_MARKDOWN_PART}[ \t]*\n)*",
    rf"Runtime  (?:oneAPI \d|release unknown|none found)(?s:.*?)\n{_LEAD}{_TALLY}.*(?:{_FIRST_STEP})?",
    rf"Runtime +Library +Why this one(?s:.*?)\n{_LEAD}\n{_LEAD}{_CONCLUSION_OF_LIST}.*(?:{_FIRST_STEP})?",
    r'<testsuites name="syclcheck"(?s:.*?)</testsuites>',
)
_REPORTED = re.compile(rb"(?:FAIL|WARN)\W{0,2} +[a-z0-9-]+:.*")
_JUNIT_CASE = re.compile(rb'<testcase name="([a-z0-9-]+)[^>]*>\s*(?:<failure message="|<system-out>warn: )([^"<\n]*)')


class OwnOutput:
    def __init__(self) -> None:
        self.was_seen = False

    def reduced(self, block: bytes) -> bytes:
        """Leaves of each piece of syclcheck's output only the lines that state a failure or a warning."""
        if b"syclcheck" not in block and b"Runtime  " not in block:
            return block
        pieces, done = [], 0
        for found in islice(_any_form().finditer(block), MOST_IN_A_BLOCK):
            self.was_seen = True
            pieces += [block[done : found.start()], *_problems(found[0])]
            done = found.end()
        return b"\n".join([*pieces, block[done:]])


@cache
def _any_form() -> re2._Regexp:
    options = re2.Options()
    options.encoding, options.log_errors = re2.Options.Encoding.LATIN1, False
    return re2.compile("|".join(_FORMS).encode(), options)


def _problems(output: bytes) -> list[bytes]:
    cases = [b"FAIL %s: %s" % case for case in _JUNIT_CASE.findall(output)]
    return [html.unescape(line.decode(errors="replace")).encode() for line in (*cases, *_REPORTED.findall(output))]
