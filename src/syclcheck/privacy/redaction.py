"""Makes a report fit to publish. It works on the report itself, so every format made from that is covered."""

from __future__ import annotations

import difflib
import re
from functools import cache

from msgspec.structs import replace

from ..knowledge import variables
from ..model.paths import file_name, is_of_windows
from ..model.report import Report
from ..model.texts import map_text, texts_of
from . import command_lines, fields
from .addresses import Addresses
from .harmless import PROSE_WORDS, SETTING_WORDS, is_harmless, without_extension
from .hosts import URL, Hosts
from .names import Identity, Names, this_machine
from .paths import Paths
from .placeholders import PLACEHOLDER, Match, outside_placeholders
from .secret_free import without_secrets

ENCODED_PATH = re.compile(r"%(?:2F|5C)[\w%.~-]+", re.IGNORECASE)
# As Microsoft's compiler writes a function's. It would be taken for an account at a host.
MANGLED_NAME = re.compile(r"(?<!\S)\?[\w?$]+@[\w?$@]*(?!\S)")
SELECTOR_WORDS = ("level_zero", "opencl", "cuda", "native_cpu", "composite", "combined", "backendname", "devicetype")
# A selector's typing mistake is what a maintainer needs to see, and is nobody's name.
LIKENESS_OF_A_SLIP = 0.8
Texts = list[tuple[str, str]]  # Each with its field.
EMPTY_REPORT = Report(schema_version=0, syclcheck_version="", command="", created="", findings=())


def redact(report: Report, identity: Identity | None = None) -> Report:
    report = without_secrets(report)
    redactor = Redactor(report, identity or this_machine())
    # A name can stand bare before the place that shows it to be a name, so the first pass only learns.
    map_text(report, cache(redactor.redact))
    redactor.names.placeholders.forget()
    return replace(map_text(report, cache(redactor.redact)), redacted=True)


@cache
def public_form(field: str, text: str) -> str:
    """What any report of the text would keep of it, be it redacted or not. A path keeps its harmless end."""
    redacted = Redactor(EMPTY_REPORT, Identity([], [], "/root")).redact(field, text)
    if is_of_windows(text):
        return re.sub(rf"(?:^|(?<=;))(?:[^;]*{PLACEHOLDER}|~)", "...", redacted)
    if field in fields.PATHS or field in fields.VARIABLES:
        return re.sub(rf"(?:^|(?<=:))(?:[^:]*{PLACEHOLDER}|~)", "...", redacted)
    return re.sub(PLACEHOLDER, "...", redacted)


class Redactor:
    def __init__(self, report: Report, identity: Identity) -> None:
        texts = list(dict.fromkeys(texts_of(report)))
        products = [text for field, text in texts if field in fields.PRODUCTS]
        self.names = Names(identity, products, (text for field, text in texts if field in fields.PACKAGE_NAMES))
        self._paths, self._hosts = Paths(self.names, identity.home, report.host.is_windows), Hosts(self.names)
        with_versions = " ".join([*products, *(text for field, text in texts if field in fields.VERSIONS)])
        self._addresses = Addresses(self.names.placeholders, set(re.findall(r"\d+(?:\.\d+)+", with_versions)))
        self._arguments: list[str] = []
        self._learn_paths(report, texts)
        self._learn_packages(report)
        self._learn_settings(identity, texts)
        if report.command_run:
            self._learn_command(report.command_run.line)
        if report.program:
            self._learn_program(file_name(report.program.path))

    def _learn_paths(self, report: Report, texts: Texts) -> None:
        for field, text in texts:
            if field in fields.PATHS:
                self._paths.learn(text)
        for name in variables.PATHS:
            for entry in report.host.variables.get(name, "").split(report.host.conventions.separator):
                self._paths.learn(entry)

    def _learn_packages(self, report: Report) -> None:
        for package in _packages_named_in(report):
            if not is_harmless(package):
                self.names.learn("name", package)

    def _learn_settings(self, identity: Identity, texts: Texts) -> None:
        for value in identity.settings:
            if any(value in text for field, text in texts if field not in fields.OWN):
                self._variable(value)  # It learns the words that it would hide.

    def _learn_command(self, line: str) -> None:
        for value in command_lines.values_in(line):
            if re.fullmatch(r"[\w.,:=-]+", value):
                self._setting(value)
            elif not is_harmless(value, SETTING_WORDS):  # Such as a prompt. Word by word, it would spoil every message.
                self._arguments.append(value)
        self._arguments.sort(key=len, reverse=True)
        self._learn_program(command_lines.program_of(line))

    def _learn_program(self, program: str) -> None:
        if is_harmless(stem := without_extension(program)):
            return
        # In a sentence its last word is taken for a path, after which the whole name no longer matches.
        for name in (program, *(word for word in stem.split() if not is_harmless(word))):
            self.names.learn("name", name)

    def redact(self, field: str, text: str) -> str:
        if field in fields.OWN or field in fields.PACKAGE_NAMES or not text:
            return text
        # First, as an argument with an address or a slash in it must go whole.
        text = outside_placeholders(text, self._without_arguments) if self._arguments else text
        text = self._addresses.hidden_in(text)
        if field in fields.PATHS:
            return self._paths.whole(text)
        if field in fields.VARIABLES:
            return self._variable(text)
        if field == "boot_options":
            return self._setting(text)
        if field in fields.VERSIONS or field == "group":
            return self._words(text)
        if field in fields.PRODUCTS:
            return self._product(text)
        if field == "tools":
            return self._tool_output(text)
        return self._sentences(text)

    def _without_arguments(self, text: str) -> str:
        present = [re.escape(argument) for argument in self._arguments if argument in text]
        return re.sub("|".join(present), lambda found: self.names.hide("name", found[0]), text) if present else text

    def _sentences(self, text: str, relative_paths: bool = True) -> str:
        text = ENCODED_PATH.sub(lambda found: self.names.hide("name", found[0]), text)
        pieces, done = [], 0
        for found in sorted([*URL.finditer(text), *MANGLED_NAME.finditer(text)], key=lambda each: each.start()):
            if found.start() >= done:
                kept = self._hosts.url(found) if found.re is URL else found[0]
                pieces += [self._without_urls(text[done : found.start()], relative_paths), kept]
                done = found.end()
        return self.names.hidden_in("".join([*pieces, self._without_urls(text[done:], relative_paths)]))

    def _without_urls(self, text: str, relative_paths: bool) -> str:
        pieces, done = [], 0
        for start, end, path in self._paths.in_text(text):
            if relative_paths or re.match(r"[/~\\]|\.+/|\w:", path):
                # The path's first character goes along, because in `host:/export` it is what marks the host.
                pieces += [self._hosts.hidden_in(text[done:start] + "/x")[:-2], path]
                done = end
        return "".join([*pieces, self._hosts.hidden_in(text[done:])])

    def _tool_output(self, text: str) -> str:
        """lspci writes such things as D3hot/D3cold."""
        return self._sentences(text, relative_paths=False)

    def _product(self, text: str) -> str:
        has_place = re.search(r"(^|[\s(=:])[/\\]\w|://|\w@\w|[a-z\d]\.[a-z]{2}", text)
        return self._tool_output(text) if has_place else self.names.hidden_in(text)

    def _variable(self, value: str) -> str:
        if any(map(is_of_windows, entries := re.split(r"(;|,(?=[A-Za-z]:\\|\\\\))", value))) and not URL.search(value):
            return "".join(self._paths.whole(each) if is_of_windows(each) else self._variable(each) for each in entries)
        if URL.search(value) or "\\" in value:
            return self._sentences(value)
        if value.startswith("-") and " " in value:  # A compiler's options.
            return " ".join(map(self._variable, value.split(" ")))
        entries = value.split(":")
        return ":".join(self._paths.whole(entry) if _is_path(entry) else self._setting(entry) for entry in entries)

    def _setting(self, text: str) -> str:
        """Findings quote settings, so a word that is hidden here is hidden there too."""
        return outside_placeholders(text, lambda piece: re.sub(r"\w+(?:[-.]\w+)*", self._setting_word, piece))

    def _setting_word(self, found: Match) -> str:
        word = found[0]
        is_code = re.fullmatch(r"[A-Za-z]\d?|(0x)?[0-9a-f]{4}|[\d.]{1,5}[KMG]?|\d+(\.\d+)+|0x[0-9a-f]+", word)
        is_slip = difflib.get_close_matches(word.lower()[:40], SELECTOR_WORDS, cutoff=LIKENESS_OF_A_SLIP)
        if not self.names.occur_in(word) and (is_code or is_slip or is_harmless(word, SETTING_WORDS)):
            return word
        if not word.isdecimal():
            self.names.learn("name", word)
        return self.names.hide("name", word)

    def _words(self, text: str) -> str:
        """For versions, where a site's own build adds its name, and for groups."""

        def word(found: Match) -> str:
            if found[0].lower() in PROSE_WORDS or re.fullmatch("(git|g)?[a-f]*|..?", found[0]):
                return found[0]
            self.names.learn("name", found[0])
            return self.names.hide("name", found[0])

        return self.names.hidden_in(outside_placeholders(text, lambda piece: re.sub(r"[^\W\d_]+", word, piece)))


def _packages_named_in(report: Report) -> list[str]:
    """A package that links libsycl may be the user's own, with a name that says what they work on."""
    applications = report.installed.applications if report.installed else ()
    return [name for each in applications for name in (each.package, each.package.replace("-", "_"))]


def _is_path(entry: str) -> bool:
    return "/" in entry or bool(re.search(r"\.(so|icd|dll)\b", entry))
