"""Keeps the harmless parts of each path, and gives every other part a placeholder."""

from __future__ import annotations

import os
import re
import shlex

from ..model.paths import is_of_windows
from .harmless import PCI_ADDRESS, PROSE_WORDS, is_extension, is_harmless, is_library, without_extension
from .names import Names
from .placeholders import PLACEHOLDER, Match

HOME_ROOT = re.compile(r"(?i)[a-z]?homes?\d*|users|media")

_PLAIN = rf"(?:{PCI_ADDRESS}|{PLACEHOLDER}|[^\s/:;,'\"`<>()\[\]{{}}|=])"
# A folder's name can hold spaces and punctuation. A slash right after its last word shows that the path goes on.
_SPACED = r"(?![\w+.-]+\.so\b)[^\s/:]{1,80}(?: [^\s/:]{1,80}){0,4}(?<![\s'\"`(\[=,;<>])(?=/)"
_WINDOWS_PART = r"[^\s\\/:\"|?*]{1,80}(?: [^\s\\/:\"|?*]{1,80}){0,4}(?=[\\/])|[^\s\\/:;,\"'|?*]+"
# A drive, a share, or the long form of either.
_WINDOWS_ROOT = r"(?<!\w)[A-Za-z]:(?=[\\/])|(?<![\w\\])\\(?=\\\w[\w.-]+\\)|(?<![\w\\])\\+[?.]\\+UNC"
_WINDOWS_LEAD = r"(?<![\w.])(?:\.\.?|~|%\w+%|\$env:\w+)(?=\\)"
# Elsewhere a backslash between words is an escape. On Windows it is a relative path, a registry key or an account.
_ANY_WORD_AS_LEAD = rf"(?<![\w.$-])(?:{PLACEHOLDER}|[\w.$-]{{1,255}})(?=\\)|(?<![\w\\?])(?=\\\w)"
_SWITCH = re.compile(r"/[A-Za-z]")
# What follows a hidden last part may be the rest of the name, as in /Users/Ivan Petrov.
_REST_OF_NAME = re.compile(r"(?: (?![a-z0-9_]|[A-Z]+_)\w[\w'-]*){1,3}")
_REST_OF_USER = re.compile(r"(?: \w[\w'-]*){1,2}(?=[:,]|$)", re.MULTILINE)


class Paths:
    def __init__(self, names: Names, home: str, on_windows: bool) -> None:
        self._names, self._on_windows = names, on_windows
        homes = {path.rstrip("/\\") for path in (home, os.path.realpath(home or "/"))}
        # With HOME=/tmp or HOME=/opt, a ~ would only make system paths harder to read.
        self._homes = [path for path in homes if _is_personal(path)]
        self._hidden_words: set[str] = set()
        self._odd_parts: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def learn(self, path: str) -> None:
        """From a field that holds one whole path, how to recognise its unusual parts in a sentence."""
        for part in _parts(path) if is_of_windows(path) else path.split("/"):
            if part and not re.fullmatch(f"{_PLAIN}+", part) and part not in self._odd_parts:
                self._odd_parts |= {part, shlex.quote(f" {part}")[2:-1]}
                self._pattern = None

    def whole(self, path: str) -> str:
        home = next((home for home in self._homes if f"{path}/".startswith((f"{home}/", f"{home}\\"))), "")
        separator = r"[\\/]+" if self._on_windows or re.match(rf"{_WINDOWS_ROOT}|{_WINDOWS_LEAD}", path) else "/+"
        pieces = re.split(f"({separator})", path.removeprefix(home))
        parts = pieces[::2]
        pieces[::2] = [self._part(parts, place) for place in range(len(parts))]
        return ("~" if home else "") + "".join(pieces)

    def in_text(self, text: str) -> list[tuple[int, int, str]]:
        """The start, the end and the redacted form of each path."""
        self._pattern = self._pattern or self._compile()
        found: list[tuple[int, int, str]] = []
        position = 0
        while match := self._pattern.search(text, position):
            first_word = match[0].partition(" ")[0]
            if _is_pair_of_abbreviations(first_word) or (self._on_windows and _SWITCH.fullmatch(first_word)):
                position = match.start() + len(first_word)
                continue
            position = self._end_of(match)
            found.append((match.start(), position, self.whole(text[match.start() : position])))
        return found

    def _compile(self) -> re.Pattern[str]:
        odd = "".join(rf"{re.escape(part)}(?![\w-])|" for part in sorted(self._odd_parts, key=len, reverse=True))
        lead = rf"(?:{PLACEHOLDER}|[\w.~$@+-])"
        starts = "|".join([_WINDOWS_ROOT, _WINDOWS_LEAD, *([_ANY_WORD_AS_LEAD] if self._on_windows else [])])
        windows = rf"(?:{starts})(?:[\\/]+(?:{odd}{_WINDOWS_PART}))+"
        return re.compile(rf"{windows}|(?<![\w.~$@+/-])(?:{odd}{lead}{{0,255}})(?:/+(?:{odd}{_SPACED}|{_PLAIN}+))+")

    def _end_of(self, match: Match) -> int:
        text, start, end = match.string, match.start(), match.end()
        *folders, last = _parts(match[0]) or [""]
        if is_library(last.rstrip(".")) or (_is_kept(last.rstrip(".")) and not _is_home_root(folders[-1:])):
            return end - (len(last) - len(last.rstrip(".")) if last.strip(".") else 0)  # The sentence's full stop.
        quote = text[start - 1 : start]
        if quote and quote in "'\"" and (quoted := re.compile(rf"[^\n/:{quote}]*(?={quote})").match(text, end)):
            return quoted.end()
        if last.endswith("."):
            return end - 1
        rest = (_is_home_root(folders[-1:]) and _REST_OF_USER.match(text, end)) or _REST_OF_NAME.match(text, end)
        return rest.end() if rest else end

    def _part(self, parts: list[str], place: int) -> str:
        part, before = parts[place], parts[max(place - 2, 0) : place]
        if not part or re.fullmatch(f"{PLACEHOLDER}(\\.\\w+)?", part) or _is_drive_or_flag(part, before):
            return part
        if _is_home_root(before[-1:]) or (
            _is_home_root(before[:1]) and _sorts_users(before[-1]) and not _is_kept(part)
        ):
            self._names.learn("user", part)
            return self._names.hide("user", part)
        is_file = place == len(parts) - 1
        is_public_file = is_file and (self._is_public_library(part) or _is_firmware(part, before))
        if (_is_kept(part) or is_public_file) and not self._names.occur_in(part):
            return part
        self._hidden_words.update(
            word for word in re.split(r"[\W_]+", part.lower()) if not is_file and not _is_kept(word)
        )
        stem, dot, extension = part.rpartition(".")
        if is_file and stem and is_extension(extension):
            return self._names.hide("name", stem) + dot + extension
        return self._names.hide("name", part) + (".so" if is_file and is_library(part) else "")

    def _is_public_library(self, name: str) -> bool:
        """/opt/acme/libacme_ocl.so would give its folder's name away."""
        words = re.split(r"[\W_]+", name.lower().removeprefix("lib"))
        is_part_of_it = any(len(word) > 4 and word in name.lower() for word in self._hidden_words)
        return is_library(name) and not is_part_of_it and not any(len(w) > 2 and w in self._hidden_words for w in words)


def _sorts_users(folder: str) -> bool:
    """Sites put a domain, a department or an initial between the home folders' root and the user."""
    return len(folder) <= 2 or folder.isupper() or "." in folder or folder in ("staff", "students", "faculty")


def _is_firmware(name: str, folders: list[str]) -> bool:
    return name.endswith(".bin") and folders[-1:] in (["i915"], ["xe"], ["amdgpu"])


def _parts(path: str) -> list[str]:
    return [part for part in re.split(r"[\\/]+", path) if part]


def _is_kept(part: str) -> bool:
    return is_harmless(without_extension(part))


def _is_personal(home: str) -> bool:
    *folders, last = _parts(home) or [""]
    return home == "/root" or _is_home_root(folders[-1:]) or not _is_kept(last)


def _is_home_root(folder: list[str]) -> bool:
    return any(map(HOME_ROOT.fullmatch, folder))


def _is_drive_or_flag(part: str, before: list[str]) -> bool:
    r"""C: and \\?\UNC on Windows, /mnt/c under WSL, and the -L of a compiler's -L/path."""
    if part == "?" or before[-1:] == ["?"]:
        return bool(re.fullmatch(r"\?|UNC|[A-Za-z]:", part))
    return bool(re.fullmatch("[A-Za-z]:|-[A-Za-z]", part) if not before else before[-1] == "mnt" and len(part) == 1)


def _is_pair_of_abbreviations(text: str) -> bool:
    """Such as I/O, and/or, 16GT/s or 1024/4096."""
    words = text.rstrip(".").split("/")
    if len(words) != 2 or not all(word.strip(".") for word in words) or _is_home_root(words[:1]):
        return False
    return all(word.lower() in PROSE_WORDS or re.fullmatch(r"[\d.]*[A-Za-z]{0,2}\d?[+-]?", word) for word in words)
