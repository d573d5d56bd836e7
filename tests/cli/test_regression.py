"""A quantity, through the real program."""

import csv
import json

import numpy as np
import pytest
import yaml

from tests.cli.running import mlbench
from tests.runner.repositories import commit, git
from tests.tasks.regress.test_task import Y, table

MODEL = """
import numpy as np


class Line:
    def fit(self, X, y):
        self.mean, self.coef = y.mean(), np.linalg.lstsq(X - X.mean(0), y - y.mean())[0]
        self.origin = X.mean(0)
        return self

    def predict(self, X):
        return (X - self.origin) @ self.coef * {} + self.mean
"""


def configure(folder, y, algorithms, **keys):
    experiment = {"algorithms": algorithms} | keys.pop("experiment", {})
    config = {"data": {"train": table(folder, y).name, "folds": 3}, "task": "regress", "threads": 1}
    (folder / "config.yaml").write_text(
        yaml.safe_dump(config | keys | {"experiments": [experiment]})
    )


def run(folder, *arguments):
    done = mlbench(folder, "run", *arguments, "--out", "result.json")
    assert done.returncode == 0, done.stderr
    cases = json.loads((folder / "result.json").read_text())["cases"]
    assert {case["status"] for case in cases} == {"ok"}
    return done.stdout, [case for case in cases if not case["setting"]]


def test_the_targets_unit_changes_no_score_and_no_advice(tmp_path):
    algorithms = [
        *("svm.smo", "tree.cart", "knn.brute", "linear.ridge"),
        {"name": "linear.elastic_net", "grid": {"alpha": [0.3, 0.1]}, "warm_start": True},
    ]
    found, noisy = [], np.rint(100 * Y + 200 * np.sin(np.arange(len(Y))))
    for unit, origin in [(1, 0), (1e6, 0), (1, 1e9)]:
        configure(tmp_path, noisy * unit + origin, algorithms)
        out, cases = run(tmp_path, "config.yaml")
        found.append([(one["rmse"] / unit, one["mae"] / unit, one["r2"]) for one in cases])
        assert "Most accurate: Ridge regression (RMSE" in out
    np.testing.assert_allclose(found[1:], [found[0]] * 2, rtol=1e-8)


def test_one_file_ends_in_advice_with_predictions_in_the_files_unit(tmp_path):
    options = "--only", "linear.*", "--only", "the mean", "--repeats", "1", "--metric", "r2"
    out, cases = run(tmp_path, table(tmp_path).name, *options, "--predictions", "p.csv")
    assert "so this is regression" in out
    assert out.startswith("Use ridge regression: R² ")
    assert cases[-1]["r2"] < 0
    rows = list(csv.DictReader((tmp_path / "p.csv").read_text().splitlines()))[: len(Y)]
    pairs = np.array([(row["truth"], row["prediction"]) for row in rows], float)
    np.testing.assert_allclose(np.sort(pairs[:, 0]), np.sort(Y))
    np.testing.assert_allclose(pairs[:, 1], pairs[:, 0], atol=0.2)
    page = mlbench(tmp_path, "report", "result.json", "--format", "html").stdout
    assert "Predicted against true" in page


def test_rows_that_must_agree_are_checked(tmp_path):
    rows = ["linear.ridge", {"name": "knn.brute"}]
    configure(tmp_path, Y, rows, libraries=["mlbench"], experiment={"agree": True})
    assert "predict different quantities" in mlbench(tmp_path, "run", "config.yaml").stdout


@pytest.mark.parametrize("unit", [1, 1e-15])
def test_a_planted_worse_rmse_fails_check(unit, tmp_path):
    configure(tmp_path, Y * unit, ["line:Line"])
    (tmp_path / "line.py").write_text(MODEL.format(0.9))
    git(tmp_path, "init", "--initial-branch", "main")
    commit(tmp_path)
    (tmp_path / "line.py").write_text(MODEL.format(0.89))
    options = "--against", "HEAD", "--threshold", "10000%", "--allow-inconclusive"
    done = mlbench(tmp_path, "check", "config.yaml", *options)
    assert done.returncode == 1, done.stderr
    assert "its RMSE rose from" in " ".join(done.stdout.split())
