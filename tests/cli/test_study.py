"""A study of several datasets, run in parts and merged, and then set for a paper."""

import csv
import io

import pytest
import yaml

from tests.cli.running import mlbench

FILES = ["weka_iris", "weka_glass", "weka_vote", "uci_breast_w", "weka_credit_g"]
ALGORITHMS = ["logistic.lbfgs", "svm.smo", "tree.c45", "forest.random", "knn.brute"]


def run_study(folder, corpus, name, algorithms):
    config = {
        "datasets": [{"train": str(corpus / f"arff/{one}.arff"), "folds": 3} for one in FILES],
        "libraries": ["mlbench"],
        "trace": False,
        "experiments": [{"scale": "standard", "algorithms": algorithms}],
    }
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(config))
    done = mlbench(folder, "run", f"{name}.yaml", "--out", f"{name}.json")
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def folder(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    parts = {"whole": ALGORITHMS, "first": ALGORITHMS[:3], "second": ALGORITHMS[3:]}
    for name, algorithms in parts.items():
        run_study(folder, corpus, name, algorithms)
    return folder


def without_times(folder, *files):
    text = mlbench(folder, "report", *files).stdout
    matrix = text.partition("3 folds of")[0]
    folds = csv.DictReader(io.StringIO(mlbench(folder, "report", *files, "--folds").stdout))
    return (
        [line for line in matrix.splitlines() if "by time" not in line],
        [{key: one for key, one in line.items() if "seconds" not in key} for line in folds],
    )


def test_a_study_in_two_parts_equals_the_whole_and_is_set_for_a_paper(folder):
    matrix, folds = without_times(folder, "whole.json")
    assert (matrix, folds) == without_times(folder, "first.json", "second.json")
    assert len(folds) == 5 * 5 * 3
    assert any(line.startswith("Mean rank") for line in matrix)

    done = mlbench(folder, "report", "whole.json", "--out", "study.tex", "--figures", "figures")
    assert done.returncode == 0, done.stderr
    figures = sorted((folder / "figures").iterdir())
    assert any("critical-difference" in path.name for path in figures)
    assert {path.read_bytes()[:4] for path in figures} == {b"%PDF"}

    refused = mlbench(folder, "report", "whole.json", "--out", "study.pdf")
    assert (refused.returncode, (folder / "study.pdf").exists()) == (2, False)
