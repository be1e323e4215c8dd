"""Picks out of a user's command line the words that can say what they work on."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from ..model.paths import file_name

# As shlex.join and subprocess.list2cmdline quote them.
WORD = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\S)+""")
OPTION_NAME = re.compile(r"^(-[^=]*=?|/\w+:)")  # Windows writes an option as /name:value.
START_OF_A_PATH = re.compile(r"~|(\.*|\w:)[/\\]")
TAKE_A_SCRIPT = ("-c", "/c")


def program_of(line: str) -> str:
    first = WORD.search(line)
    return file_name(first[0].strip("'\"")) if first else ""


def values_in(line: str) -> Iterator[str]:
    """Without options' names, paths, which are redacted part by part, and scripts, which a maintainer has to read."""
    for previous, word in pairwise(WORD.findall(line)):
        value = OPTION_NAME.sub("", word.strip("'\"")).strip("'\"")
        if value and previous not in TAKE_A_SCRIPT and not _is_a_path(value):
            yield value


def _is_a_path(value: str) -> bool:
    is_one_word_with_a_slash = " " not in value and ("/" in value or "\\" in value)
    return is_one_word_with_a_slash or bool(START_OF_A_PATH.match(value))
