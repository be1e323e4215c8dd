import json
import re
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from syclcheck.cli import publishing
from syclcheck.model.texts import map_text
from syclcheck.render import machine_readable, markdown
from syclcheck.render.inert import for_ci_log, printable
from tests.support.command import syclcheck
from tests.support.recorded import NAMES, UNLIKE_PAIR, recorded, saved
from tests.support.unusual_text import ACTIVE

OUTSIDE_TEXT = "name", "log", "message", "driver_version", "platform", "summary", "evidence", "fix", "variables", "cpu"


@pytest.fixture
def tainted():
    return map_text(
        map_text(recorded(UNLIKE_PAIR), lambda field, text: text + ACTIVE * (field in OUTSIDE_TEXT)), printable
    )


@pytest.mark.parametrize("command", ["probe", "list"])
@pytest.mark.parametrize("format_name", ["table", "json", "junit", "markdown", "sycl-ls"])
def test_nothing_acts_on_a_terminal_or_a_runner(tainted, command, format_name):
    text = for_ci_log(publishing.as_text(replace(tainted, command=command), format_name))
    text.encode()
    assert not re.search(r"[\x00-\x08\x0b-\x1f\u202e]|^\s*::|##\[", text, re.MULTILINE)
    assert "oops" in text


def test_rich_markup_is_shown_as_it_is(tainted):
    assert "[bold red]x[/] [/oops]" in publishing.as_text(tainted, "table")


def test_json_and_xml_keep_the_text(tainted):
    assert json.loads(for_ci_log(machine_readable.as_json(tainted)))["devices"][0]["name"] == tainted.devices[0].name
    failure = ElementTree.fromstring(machine_readable.junit(tainted, "fail")).find(".//failure")
    assert failure.get("message") == tainted.findings[0].summary


def test_markdown_gains_no_structure(tainted):
    def structure(report):
        tokens = MarkdownIt().enable("table").parse(markdown.render(report))
        inline = {child.type for token in tokens for child in token.children or ()}
        return [token.type for token in tokens], inline - {"text", "code_inline"}

    plain = map_text(recorded(UNLIKE_PAIR), lambda field, text: text + " words" * (field in OUTSIDE_TEXT))
    assert structure(tainted) == structure(plain)


def test_commands_stand_whole_in_markdown_and_in_a_narrow_terminal():
    report = recorded("dangling-icd")
    (command,) = report.findings[0].commands
    assert f"{command}\n" in [token.content for token in MarkdownIt().parse(markdown.render(report))]
    assert command in [
        line.strip() for line in syclcheck("explain", saved("dangling-icd"), COLUMNS=60).out.splitlines()
    ]


def test_each_annotation_is_one_line(tainted):
    lines = machine_readable.github_annotations(tainted).splitlines()
    assert [line.split("::")[1] for line in lines] == [
        f"error title=syclcheck {check}" for check in ("device0-only-build", "ocloc-mixed-gpus")
    ]


def test_markdown_fits_a_github_comment():
    report = recorded(UNLIKE_PAIR)
    long_winded = replace(report.findings[0], evidence=("`" * 40_000,) * 5)
    text = markdown.render(replace(report, findings=(long_winded,) * 40, devices=report.devices * 64))
    assert len(text) < 65_536
    assert text.count("<details>") == text.count("</details>") > 0


@pytest.mark.parametrize("columns", [80, 140])
def test_tables_fit_the_terminal(columns):
    out = syclcheck("explain", saved(UNLIKE_PAIR), COLUMNS=columns).out
    assert max(map(len, out.splitlines())) <= columns
    assert re.search(r"level_zero:1 +Simulated UHD 770 +yes +NOT BUILT +FAILS together", out)


@pytest.mark.parametrize("name", NAMES)
def test_recorded_reports_keep_to_the_schema(name):
    document = json.loads(machine_readable.as_json(recorded(name)))
    jsonschema.validate(document, json.loads(machine_readable.schema()))
    assert next(iter(document)) == "schema_version"
