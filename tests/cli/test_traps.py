"""Files on which a benchmark easily gives a confident wrong answer, each with its right result."""

import json

import numpy as np
import pytest
import yaml

from mlbench import load
from tests.cli.running import mlbench
from tests.data.helping import contents, spelled


@pytest.fixture
def run(traps, tmp_path):
    """The one-file run of some rows: what it printed, its dataset, and its lowest error."""

    def run(name, *flags, only="forest.random"):
        quick = f"--only={only}", "--libraries=mlbench", "--repeats=1", "--out=r.json"
        quick += ("--threads=1",)  # beside other tests, OpenMP's spinning can use up the budget
        done = mlbench(tmp_path, "run", traps / name, *flags, *quick)
        assert done.returncode == 0, done.stderr
        result = json.loads((tmp_path / "r.json").read_text())
        assert {case["status"] for case in result["cases"]} == {"ok"}
        error = min(case["error"] for case in result["cases"])
        return " ".join(done.stdout.split()), result, error

    return run


@pytest.mark.parametrize(
    ("name", "said", "low", "high"),
    [
        ("id_sorted.csv", "left out: 'id'. To keep it: --keep id", 0.55, 0.8),
        ("index_unnamed.csv", "left out: 'Unnamed: 0'. To keep it", 0.55, 0.8),
        ("named_index.parquet", "The target is the column 'label'", 0.55, 0.8),
        ("distinct_prices.csv", "rows, 3 columns", 0, 0.03),
        ("target_twice.csv", "target recoded: 'outcome_code'. To keep it", 0.38, 0.62),
        ("rows_tripled.csv", "200 rows. To split them as usual: --copies allow", 0.35, 0.65),
        ("copies_by_chance.csv", "10 folds of 400 rows", 0, 0.01),
        ("placeholder_30pc.csv", "In 'dose', 'N/K' is read as a missing number", 0.08, 0.22),
        ("na_feature.csv", "rows, 3 columns", 0, 0.03),
    ],
)
def test_the_error_is_the_true_one(run, name, said, low, high):
    printed, _, error = run(name)
    assert said in printed
    assert low <= error <= high


def test_the_column_named_class_is_the_target(run):
    assert "The target is the column 'class'. To choose another" in run("target_first.csv")[0]


def test_small_units_do_not_hide_a_column_from_c45(run):
    assert run("tiny_values.csv", only="tree.c45")[2] < 0.03


def test_labels_with_a_final_stop_are_paired(run, traps):
    printed, _, error = run("dots_train.csv", "--test", traps / "dots_test.csv")
    assert "labels are paired with the training file's" in printed
    assert error < 0.2


def test_a_folder_is_run_with_its_partition_column(run, traps):
    assert "The target is the column 'label'" in run("parts.parquet")[0]
    rows = spelled(load(traps / "parts.parquet"))
    assert {row[0] for row in rows} == {2023, 2024}
    assert sorted(row[1:] for row in rows) == sorted(spelled(load(traps / "plain.csv")))


def test_hashed_features_take_little_memory(run):
    samples = [one for case in run("hashed.svm", only="*.*")[1]["cases"] for one in case["samples"]]
    assert max(one["peak_memory_bytes"] or 0 for one in samples) < 50e6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("overlap_train.csv --test overlap_test.csv", "copies of training rows, so none is left"),
        ("na_label.csv", "NA could be a class"),
        ("infinite.csv", "infinite.csv:5: in 'm2'"),
    ],
)
def test_what_has_no_answer_gets_a_message(traps, tmp_path, arguments, message):
    paths = [word if word.startswith("-") else traps / word for word in arguments.split()]
    done = mlbench(tmp_path, "run", *paths)
    assert done.returncode == 2
    assert message in done.stderr


def test_whole_ages_are_a_quantity(run):
    assert {case["task"] for case in run("integer_target.csv", only="knn.*")[1]["cases"]} == {
        "regress"
    }


def test_na_is_a_class_in_quotes_or_when_nothing_is_missing(run):
    assert run("na_label_quoted.csv")[1]["datasets"][0]["classes"] == 3
    assert run("na_label.csv", "--missing", "")[1]["datasets"][0]["classes"] == 3


@pytest.mark.parametrize(
    "name", ["header_ends_in_comma.csv", "title_above_header.csv", "plain.csv.zip"]
)
def test_the_same_as_the_plain_file(traps, name):
    assert contents(load(traps / name)) == contents(load(traps / "plain.csv"))


def test_columns_have_their_true_kinds(traps):
    kinds = {one.name: one.kind for one in load(traps / "int_category.parquet").attributes}
    assert kinds["store"] == "nominal"
    assert load(traps / "money.csv").X[:2, 0].tolist() == [987, 2689]
    assert load(traps / "percent.csv").X[:2, 0].tolist() == [0.32, 0.89]
    assert np.isfinite(load(traps / "money.csv").X).all()
    assert len(load(traps / "no_header_text.data").y) == 240


def test_xgboost_runs_when_a_fold_lacks_a_class(traps, tmp_path):
    data = {"train": str(traps / "one_member.csv"), "folds": 5}
    row = {"name": "xgboost:XGBClassifier", "params": {"n_estimators": 10, "n_jobs": 1}}
    config = {"data": data, "experiments": [{"algorithms": [row]}]}
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(config))
    assert mlbench(tmp_path, "run", "c.yaml", "--out=r.json").returncode == 0
    assert json.loads((tmp_path / "r.json").read_text())["cases"][0]["error"] < 0.2


def test_rare_defaults_are_found_on_lending_club(tables, run):
    result = run(tables / "lending_club.csv.gz", only="logistic.lbfgs")[1]
    assert result["cases"][0]["balanced_error"] <= 0.34
