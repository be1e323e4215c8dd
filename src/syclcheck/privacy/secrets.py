"""Removes credentials from text: what a label calls one, what is shaped like one, and what a variable holds as one."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache

from .placeholders import Match, Placeholders, outside_placeholders, replace_value, value_of

# A label names a credential if it has one of these words anywhere, or ends with one of the others.
SURE_WORD = re.compile(
    "pass(wo?r?d|phrase|code)|secret(?!ar)|token(?!s|iz|embd)|credential|apikey|authorization|cookie"
)
LAST_WORDS = frozenset(
    "key pass pwd pw auth bearer pat pin psk otp jwt dsn sig signature creds sshkey privatekey accesskey rootpw".split()  # noqa: SIM905
)
# These are everyday words of compilers too, so alone they count only before an equals sign.
EVERYDAY_WORDS = ("pass", "pin", "sig", "signature")
# After these alone, a number, a sign or a word of failure is a diagnosis, as in "HuC auth: failed".
BARE_WORDS = ("token", "key", "auth", "sig")
DIAGNOSIS = r"(-?\d{1,3}|'\W{1,2}'|(CL|ZE|UR|PI)_[A-Z_]+|failed|error|invalid|missing|none|level_zero|opencl)(?![\w-])"
# A language model's tokens, as llama.cpp and Transformers log them.
MODELS_TOKEN = r"(?i)(?:\w*token_id\W{1,4}|(?<=\b[a-z]{3} )token += )\d{1,6}\b"
# In the middle of a variable's name, as in OPENAI_KEY_PROD, these count if the value looks the part.
INNER_WORDS = frozenset({"KEY", "KEYS", "PASS", "PWD", "PAT", "TOKENS"})
PLACE_WORDS = ("FILE", "PATH", "DIR", "SOCK", "URL")
SHORTEST_REMEMBERED = 8

_STEMS = "pass|secret|token|cred|key|pw|auth|cookie|bearer|pat|pin|psk|otp|jwt|dsn|sig"
_QUOTED = r'"(?P<double>(?:\\.|[^"\\\n])*)"|\'(?P<single>(?:\\.|\'"\'"\'|[^\'\n])*)\''
# A value can stand on the next line, if that is indented or one word. After a bare prompt, it is the program's error.
_GAP = r"[ \t]*(?:\r?\n(?:[ \t]+|(?=\S+\r?(?:\n|\Z))))?"
_LABEL = (
    rf"(?i)(?<![\w.-])(?=[\w.-]{{0,60}}?(?:{_STEMS}))([\w.-]{{2,80}})\\?[\"'\]]{{0,2}}[ \t]*(=>|:=|==?|:(?!:)){_GAP}"
)
_OPTION = r"(?<![\w-])--([\w.-]{2,40})([ \t])[ \t]*(?=[^\s<-])"
_AFTER_A_WORD = (
    rf"(?i)(?:--[\w.-]{{0,40}}(?:token|secret|password|passwd|pass|key|auth)[ \t]+|\bpassword (?:is|was):? |"
    r"\blogin \S{1,80} password |\bpassword for \S{1,200}: |\b(?:sshpass|login|mysql)\b[^\n]{0,100}? -p ?|"
    r"(?:token|secret|password|key)[\"'],\s*[\"']value[\"']: ?|"
    rf"\b(?:password|passphrase|secret|token|api.key|bearer|basic) (?=[\"']|[^\s/]{{0,40}}\d)(?=\S{{6}}))"
    rf"(?:{_QUOTED}|(?P<rest>[^\s<-].*))"
)
_SHAPES = (
    r"(?s)(?P<pem>-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\Z))",
    r"(?<=://)(?P<login>[^\s/:]{0,200}:(?!\d{1,5}/)\S{0,1000}|[^\s/]{1,1000})(?=@[\w.\[-])",
    r"(?<![\w:/.-])(?P<proxy>[\w.-]{1,64}:[^\s@/]{3,200})(?=@[A-Za-z\d][\w-]*[.:]\w)",
    r"://[\w.-]+/(?:t/(?P<conda>[\w-]{12,})|(?:services|api/webhooks)/(?P<hook>[\w/-]{20,}))",
    r"(?i)<[\w:-]{0,30}(?:password|token|secret|api.?key)>(?P<element>[^<\n]+)",
    r"(?:\s-u|--user)[ =](?P<curl>[^\s:]+:\S+)|\bBearer (?P<bearer>[\w.~+/=-]{8,})",
    r"(?<![A-Za-z0-9])(?P<prefixed>(?:gh[pousr]_|github_pat_|gl[a-z]{2,4}-(?=[\w-]{20})|xox[a-z]-|pypi-Ag|AIza)[\w-]{10,}"
    r"|A[KS]IA[A-Z0-9]{12,}|(?:hf_|npm_|[sr]k[-_])(?:[a-z0-9]{1,10}[-_]){0,2}[\w-]{0,30}?[A-Za-z0-9]{16}[\w-]*"
    r"|eyJ[\w-]{6,}(?:\.[\w-]*){0,4})",
)
# Not inside a path, where Nix's and Spack's hashes stand, because commands in advice need their paths whole.
_LONG_RUN = r"(?<![\w+/\\~-])(?<!\w\.)(?P<run>[A-Za-z0-9][\w+/-]{19,}={0,2})(?![\w+/-]|\.\w)"

_compiled = cache(re.compile)  # On first use: most texts are too plain to need any of them.


class Secrets:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._placeholders = Placeholders()
        self.known = {value for name, value in environment.items() if _holds_a_secret(name, value)}

    def removed_from(self, text: str) -> str:
        for pattern in _SHAPES:
            text = replace_value(_compiled(pattern), text, self._hidden)
        for label in (_LABEL, _OPTION):
            text = self._without_labelled_values(label, text)
        text = replace_value(_compiled(_AFTER_A_WORD), text, self._hidden)
        text = replace_value(_compiled(_LONG_RUN), text, self._hidden_if_random)
        for secret in sorted(self.known, key=len, reverse=True):
            if secret in text:
                text = self._without(secret, text)
        return text

    def _without(self, secret: str, text: str) -> str:
        return outside_placeholders(text, lambda piece: piece.replace(secret, self._placeholders.of("secret", secret)))

    def _without_labelled_values(self, label_pattern: str, text: str) -> str:
        """A value runs to the end of its quote or, with none, of its line."""
        pieces, done = [], 0
        for label in _compiled(label_pattern).finditer(text):
            if label.start() < done or not _labels_a_secret(label):
                continue
            value = _compiled(rf"{_QUOTED}|(?P<rest>.+)").match(text, label.end())
            if value and (placeholder := self._hidden(value)):
                start, end = value.span(value.lastgroup or 0)
                pieces += [text[done:start], placeholder]
                done = end
        return "".join([*pieces, text[done:]])

    def _hidden_if_random(self, found: Match) -> str | None:
        return self._hidden(found) if _looks_random(value_of(found)) else None

    def _hidden(self, found: Match) -> str | None:
        secret = value_of(found).strip()
        if not secret or re.fullmatch(r"(<secret-\d+>|\.\.\.)", secret):
            return None
        # It may stand elsewhere with no label, as where a message was cut short.
        self.known.update(part for part in (secret, *secret.split()[:2]) if _is_distinctive(part))
        return self._placeholders.of("secret", secret)


def _words(label: str) -> list[str]:
    return [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", label)]


def _names_a_secret(label: str) -> bool:
    words = _words(label)
    is_run_together = re.fullmatch("(?!BYPASS|COMPASS)[A-Z]+PASS", words[-1].upper()) if words else None  # PGPASS
    return bool(words) and (bool(is_run_together) or words[-1] in LAST_WORDS or bool(SURE_WORD.search("".join(words))))


def _has_an_inner_word(label: str) -> bool:
    return not INNER_WORDS.isdisjoint(label.split("_")[1:]) and not _names_a_secret(label)


def _labels_a_secret(found: Match) -> bool:
    label, sign, following = found[1], found[2], found.string[found.end() : found.end() + 5]
    is_file = re.search(r"\.(so[\d.]*|dll|[ch](pp)?|py)$", label) or found.string.endswith("/", 0, found.start())
    if sign == ":" and (is_file or label.lower() in EVERYDAY_WORDS):
        return False
    if sign.isspace() and label.lower().endswith((*EVERYDAY_WORDS, *(place.lower() for place in PLACE_WORDS))):
        return False
    if _compiled(MODELS_TOKEN).match(found.string, found.start()):
        return False
    if _has_an_inner_word(label) and (value := _compiled(r"[\"']?([^\s\"']{1,200})").match(found.string, found.end())):
        return _is_distinctive(value[1])
    if label.lower() in BARE_WORDS and _compiled(DIAGNOSIS).match(found.string, found.end()):
        return False
    is_working_directory = label.upper().endswith("PWD") and following.startswith("/")
    is_syntax_example = (label, following) == ("Key", "Value")
    return _names_a_secret(label) and not is_working_directory and not is_syntax_example


def _holds_a_secret(name: str, value: str) -> bool:
    names_a_place = name.endswith(tuple(f"_{word}" for word in PLACE_WORDS)) or value.startswith(("/", "~/"))
    is_plain = len(value) < SHORTEST_REMEMBERED and (len(value) < 6 or value.isalpha() or value.isdecimal())
    is_named_so = _names_a_secret(name) or (_has_an_inner_word(name) and _is_distinctive(value))
    return not names_a_place and not is_plain and is_named_so


def _is_distinctive(value: str) -> bool:
    """Whether it is unlikely to be an everyday word, number or path that stands elsewhere for itself."""
    has_both = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    is_common = value.startswith(("/", "0x", "<")) or ".so" in value or re.fullmatch(r"\w+:\d+", value)
    return len(value) >= SHORTEST_REMEMBERED and has_both and not is_common


def _looks_random(run: str) -> bool:
    """Identifiers and relative paths are made of words. Keys have long stretches of mixed letters and digits."""
    if re.search(r"(^|_)Z[NKTSL\d]", run) and "_" in run[:8]:  # A mangled C++ name.
        return False
    if re.search(r"(?i)(?<![0-9a-z])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{32,}(?![0-9a-z])", run):
        return True
    stretches = [part for part in re.split("[-_/+=]", run) if len(part) >= 12 and not part.startswith("0x")]
    mixed = "".join(part for part in stretches if re.search(r"\d[A-Za-z]", part) and re.search(r"[G-Zg-z]", part))
    in_words = sum(map(len, re.findall("[A-Z][a-z]{3,}", mixed)))
    return len(mixed) >= 16 and len(re.findall(r"\d", mixed)) >= 2 and in_words < len(mixed) / 2
