import io
import json
import zipfile

import pytest

from syclcheck.report.archive import archive
from tests.support.command import syclcheck
from tests.support.recorded import FIXTURES, UNLIKE_PAIR, recorded

SAVED = (FIXTURES / f"{UNLIKE_PAIR}.json").read_text()
ZIPPED = archive(recorded(UNLIKE_PAIR))


def zipped(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as made:
        made.writestr(name, content)
    return buffer.getvalue()


def edited(**changes):
    return json.dumps(json.loads(SAVED) | changes).encode()


REFUSED = {
    "truncated json": (SAVED[:5000].encode(), "is truncated"),
    "truncated zip": (ZIPPED[:-200], "truncated or damaged zip"),
    "foreign json": (b'{"name": "package.json"}', "not a syclcheck report"),
    "foreign zip": (zipped("log.txt", "x"), "no report.json"),
    "newer": (edited(schema_version=2, devices="changed"), "newer syclcheck"),
    "damaged": (edited(devices=[{"id": 3}]), "$.devices[0]"),
    "too much inside": (zipped("report.json", bytes(101 * 2**20)), "limit of 100 MB"),
}


@pytest.mark.parametrize("kind", REFUSED)
@pytest.mark.parametrize("command", ["explain", "diff"])
def test_refusals_name_the_cause(tmp_path, command, kind):
    content, words = REFUSED[kind]
    (tmp_path / "saved").write_bytes(content)
    result = syclcheck(command, *[FIXTURES / f"{UNLIKE_PAIR}.json"] * (command == "diff"), tmp_path / "saved")
    assert (result.status, words in result.err) == (2, True), result.err


@pytest.mark.parametrize(
    "content",
    [
        ZIPPED,
        SAVED.encode("utf-16"),
        SAVED.encode("utf-8-sig"),
        "".join(f"n01: {line}\n" for line in SAVED.splitlines()).encode(),
    ],
    ids=["zip", "powershell", "bom", "pdsh"],
)
def test_however_it_was_saved(content):
    assert syclcheck("explain", "-", "--format", "json", stdin=content).report == json.loads(SAVED)


def contains(whole, part):
    if isinstance(part, dict):
        return all(key in whole and contains(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(contains, whole, part))
    return whole == part


def test_format_1_opens_whole():
    path = FIXTURES / "formats/1.json"
    assert contains(syclcheck("explain", path, "--format", "json").report, json.loads(path.read_text()))
