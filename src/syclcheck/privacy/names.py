"""The names that are known to be someone's or somewhere's, and so are hidden wherever they stand."""

from __future__ import annotations

import getpass
import os
import re
import socket
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from .harmless import PROSE_WORDS, is_library
from .placeholders import Match, Placeholders, outside_placeholders

USER_VARIABLES = ("USER", "LOGNAME", "USERNAME", "SUDO_USER", "SLURM_JOB_USER", "GITHUB_ACTOR", "GITLAB_USER_LOGIN")
HOST_VARIABLES = (
    "HOSTNAME",
    "COMPUTERNAME",
    "SLURMD_NODENAME",
    "SLURM_SUBMIT_HOST",
    "SLURM_CLUSTER_NAME",
    "RUNNER_NAME",
)
# A shorter name could be part of any word, so it counts only where it stands apart from other letters.
SHORTEST_FOUND_ANYWHERE = 6
COMPOUND_WORD = re.compile(r"\w+(?:[-.]\w+)*")
HARDWARE_WORD = re.compile(r"[a-z]?\d+[a-z]?|(gfx|mi|rtx)\d+\w?|ultra|center|epyc|ryzen|geforce|rtx|tesla|simulated")


class Identity(NamedTuple):
    users: Sequence[str]
    hosts: Sequence[str]
    home: str


def this_machine() -> Identity:
    users = [os.environ.get(name, "") for name in USER_VARIABLES]
    with suppress(KeyError, OSError, ImportError):  # Containers often run with an id that has no name.
        users.append(getpass.getuser())
        import pwd

        account = pwd.getpwuid(os.getuid())
        full_name = account.pw_gecos.partition(",")[0]
        users += [account.pw_name, *(word for word in full_name.split() if len(word) > 2)]
    hosts = [socket.gethostname(), *(os.environ.get(name, "") for name in HOST_VARIABLES)]
    return Identity(users, hosts, os.path.expanduser("~"))


class Names:
    def __init__(self, product_names: Iterable[str], package_names: Iterable[str]) -> None:
        self.placeholders = Placeholders()
        self._kinds: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None
        # Hiding one word of a well-known name would give that word away.
        product_words = (word for name in product_names for word in re.findall(r"\w+", name.lower()))
        self._well_known = {*filter(HARDWARE_WORD.fullmatch, product_words), *package_names}

    def hide(self, kind: str, name: str) -> str:
        """A name keeps the kind that it was first learnt as, so that it has one placeholder."""
        return self.placeholders.of(self._kinds.get(name.lower(), kind), name.lower())

    def learn(self, kind: str, name: str) -> None:
        name = name.lower()
        is_number = name.isdecimal() and len(name) < SHORTEST_FOUND_ANYWHERE
        if len(name) < 2 or is_number or name in PROSE_WORDS or name in self._well_known or name in self._kinds:
            return
        self._kinds[name] = kind
        self._pattern = None

    def is_known(self, name: str) -> bool:
        return name.lower() in self._kinds

    def occur_in(self, text: str) -> bool:
        self._pattern = self._pattern or _any_of(self._kinds)
        return bool(self._pattern.search(text))

    def hidden_in(self, text: str) -> str:
        if not self.occur_in(text):
            return text
        return outside_placeholders(text, lambda piece: self._without_leftovers(COMPOUND_WORD.sub(self._word, piece)))

    def _word(self, found: Match) -> str:
        word = found[0]
        if word.lower() in self._well_known or not self.occur_in(word):
            return word
        return self.hide("name", word) + (".so" if is_library(word) else "")

    def _without_leftovers(self, text: str) -> str:
        """Names with a space or an apostrophe in them are no single word."""
        for name in self._kinds:
            if not COMPOUND_WORD.fullmatch(name):
                text = re.sub(re.escape(name), self.hide("name", name), text, flags=re.IGNORECASE)
        return text


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    forms = [
        re.escape(name) if len(name) >= SHORTEST_FOUND_ANYWHERE else rf"(?<![a-z]){re.escape(name)}(?![a-z])"
        for name in names
    ]
    return re.compile("|".join(forms) or "(?!)", re.IGNORECASE)
