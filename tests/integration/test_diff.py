import json

from msgspec.structs import replace

from syclcheck.privacy.redaction import redact
from syclcheck.render.machine_readable import as_json
from tests.support.command import syclcheck
from tests.support.recorded import UNLIKE_PAIR, recorded, saved

SAVED = saved(UNLIKE_PAIR)


def test_causes_come_before_verdicts():
    result = syclcheck("diff", saved("b580-uhd770-2024.2"), SAVED, "--format", "json")
    differences = json.loads(result.out)["groups"][1]["differences"]
    assert result.status == 1
    assert differences[0] == {"category": "runtime", "what": "version", "baseline": "2024.2.1", "value": "2025.0.4"}
    assert {"category": "verdict", "what": "ocloc-mixed-gpus", "baseline": "pass", "value": "fail"} in differences[-2:]


def test_the_odd_nodes_of_a_cluster(tmp_path):
    report = recorded(UNLIKE_PAIR)
    for node in range(30):
        text = (
            SAVED.read_text()
            .replace(report.created, f"2027-01-01T00:00:{node:02}Z")
            .replace("<uuid-1>", f"uuid-{node}")
        )
        driver = "1.3.1" if node in (0, 17) else report.devices[0].driver_version
        (tmp_path / f"n{node:02}.json").write_text(text.replace(report.devices[0].driver_version, driver))
    result = syclcheck("diff", *sorted(tmp_path.iterdir()))
    assert result.out.startswith("BAD  n01.json, n02.json")
    assert "BAD  n00.json and n17.json: " in result.out
    assert "driver: level_zero gpu" in result.out
    assert syclcheck("diff", tmp_path / "n01.json", tmp_path / "n02.json").status == 0


def test_a_node_that_left_no_report_is_the_odd_one(tmp_path):
    (tmp_path / "dead.json").touch()
    result = syclcheck("diff", SAVED, SAVED, tmp_path / "dead.json", "--format", "json")
    odd = json.loads(result.out)["groups"][1]
    assert (result.status, odd["reports"], "is empty" in odd["differences"][0]["value"]) == (1, ["dead.json"], True)


def test_each_group_has_a_line_with_its_first_cause(tmp_path):
    for node, name in enumerate(["one-gpu", "one-gpu", "no-gmmlib"]):
        (tmp_path / f"n{node}.json").write_text(saved(name).read_text())
    for node in (3, 4):
        (tmp_path / f"n{node}.json").touch()
    lines = syclcheck("diff", *sorted(tmp_path.iterdir()), tmp_path / "n5.json").out.splitlines()
    assert lines[:3] == [
        "ok   n0.json and n1.json: The GPU works.",
        "BAD  n2.json: Intel's GPU driver does not load, because libigdgmm.so.12 is missing.",
        "BAD  n3.json and n4.json: There is no report: the file is empty.",
    ]
    assert lines[3] == "BAD  n5.json: There is no report: the file does not exist."
    assert lines[-1].split() == ["syclcheck", "explain", str(tmp_path / "n2.json")]
    assert [line.split()[1] for line in lines if line.startswith("verdict:")] == ["driver-parts-mismatch"]


def test_renumbering_is_no_change(tmp_path):
    swapped = SAVED.read_text().replace("zero:0", "zero:x").replace("zero:1", "zero:0").replace("zero:x", "zero:1")
    (tmp_path / "after-a-reboot.json").write_text(swapped)
    assert syclcheck("diff", SAVED, tmp_path / "after-a-reboot.json").status == 0


def test_a_boot_option_that_redaction_hides_is_no_difference(tmp_path):
    report = recorded(UNLIKE_PAIR)
    plain = replace(report, redacted=False, host=replace(report.host, boot_options="sitewide_blacklist=mercury"))
    (tmp_path / "plain.json").write_text(as_json(plain))
    (tmp_path / "redacted.json").write_text(as_json(redact(plain)))
    assert syclcheck("diff", *tmp_path.iterdir()).status == 0
