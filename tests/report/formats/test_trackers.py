"""The JSON for github-action-benchmark and Bencher."""

import json

import pytest
from typer.testing import CliRunner

from mlbench.cli.app import app
from mlbench.results import storage
from tests.results.made_up import case, result

NAME = "Test / knn.brute (mlbench)"


def report(folder, *options):
    sample = {"peak_memory_bytes": 5000, "auc": 0.75}
    timed = case(fit=(1.0, 2.0, 6.0), sample=sample, metric="auc_loss")
    storage.save(result(timed, case("broken", status="failed")), folder / "run.json")
    return CliRunner().invoke(app, ["report", str(folder / "run.json"), *options])


def test_the_action_gets_a_list_in_which_smaller_is_better(tmp_path):
    entries = json.loads(report(tmp_path, "--format", "github-action-benchmark").stdout)
    assert [(one["name"], one["unit"], one["value"]) for one in entries] == [
        (f"{NAME}: fit", "seconds", 2.0),
        (f"{NAME}: predict", "seconds", 0.2),
        (f"{NAME}: memory", "bytes", 5000),
        (f"{NAME}: auc-loss", "1 − AUC", 0.25),
    ]
    assert entries[0]["range"] == "± 2.5"


def test_bencher_gets_latencies_in_nanoseconds(tmp_path):
    report(tmp_path, "--format", "bencher", "--out", str(tmp_path / "out.json"))
    found = json.loads((tmp_path / "out.json").read_text())
    assert found.keys() == {NAME, f"{NAME}: fit", f"{NAME}: predict"}
    assert found[f"{NAME}: fit"] == {
        "latency": {"value": 2e9, "lower_value": 1e9, "upper_value": 6e9}
    }
    assert {name: one["value"] for name, one in found[NAME].items()} == pytest.approx(
        {"memory": 5000, "auc-loss": 0.25}
    )


def test_a_json_file_needs_its_kind_named(tmp_path):
    assert "two kinds of JSON" in str(report(tmp_path, "--out", str(tmp_path / "a.json")).exception)
