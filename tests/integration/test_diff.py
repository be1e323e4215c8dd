import json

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
    assert "Most alike  28 reports: n01.json" in result.out
    assert "Odd out     2 reports: n00.json, n17.json" in result.out
    assert "driver: level_zero gpu" in result.out
    assert syclcheck("diff", tmp_path / "n01.json", tmp_path / "n02.json").status == 0


def test_a_node_that_left_no_report_is_the_odd_one(tmp_path):
    (tmp_path / "dead.json").touch()
    result = syclcheck("diff", SAVED, SAVED, tmp_path / "dead.json", "--format", "json")
    odd = json.loads(result.out)["groups"][1]
    assert (result.status, odd["reports"], "is empty" in odd["differences"][0]["value"]) == (1, ["dead.json"], True)
