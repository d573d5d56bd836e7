import json
import shutil

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

from tests.cli.running import mlbench
from tests.runner import models

pd = pytest.importorskip("pandas")

CASE = ["experiment", "case", "library"]
BAYES, TREE = "sklearn.naive_bayes:GaussianNB", "sklearn.tree:DecisionTreeClassifier"


def write_table(path, labels, rows=240, seed=0):
    """Every seventh row has no label, and `a` tells the rows apart."""
    rng = np.random.default_rng(seed)
    y = rng.integers(len(labels), size=rows)
    table = pd.DataFrame(
        {"a": rng.normal(y - 0.5), "b": rng.normal(y), "who": rng.integers(40, size=rows)}
    )
    table["class"] = pd.Series(np.array(labels)[y]).mask(np.arange(rows) % 7 == 0)
    table.to_csv(path, index=False)
    return table


def run(folder, *arguments, file="found.csv"):
    done = mlbench(folder, "run", *arguments, "--out", "out.json", "--predictions", file)
    assert done.returncode == 0, done.stdout + done.stderr
    return (pd.read_csv if file.endswith("csv") else pd.read_parquet)(folder / file)


def assert_errors_match(found, result):
    wrong = found.assign(wrong=found["truth"] != found["prediction"])
    by_fold = wrong.groupby([*CASE, "repeat", "fold"], dropna=False)["wrong"].mean()
    reported = {
        (case["experiment"], case["label"], case["library"]): case["error"]
        for case in json.loads(result.read_text())["cases"]
        if case["status"] == "ok" and case["setting"] is None and case["error"] is not None
    }
    assert by_fold.groupby(CASE).mean().to_dict() == pytest.approx(reported, abs=1e-12)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    shutil.copy(models.__file__, folder)
    train = write_table(folder / "train.csv", ["no", "yes", "maybe"])
    test = write_table(folder / "test.csv", ["yes", "no", "maybe"], 90, seed=1)
    test.iloc[1:40:2] = train.iloc[1:40:2]  # copies, which are not scored
    test.to_csv(folder / "test.csv", index=False)
    folded = {"train": "train.csv", "folds": 3, "group": "who"}
    search = {"name": TREE, "grid": {"max_depth": [1, 3]}}
    warm = {"name": "logistic.lbfgs", "warm_start": True}
    kmeans = {"name": "sklearn.cluster:KMeans", "params": {"n_clusters": 2}}
    experiments = [
        {"name": "folds", "data": folded, "algorithms": ["models:Sign", search, warm]},
        {"name": "test", "algorithms": ["models:Sign", "models:Unseeded", BAYES, search, kmeans]},
        {"name": "subset", "data": "train.csv", "rows": [60], "algorithms": ["models:Sign"]},
        {"name": "loss", "metric": "log_loss", "class_weight": "balanced", "algorithms": [BAYES]},
    ]
    data = {"train": "train.csv", "test": "test.csv"}
    config = {"data": data, "repeats": 2, "threads": 1, "libraries": ["mlbench"], "trace": False}
    (folder / "config.yaml").write_text(yaml.safe_dump(config | {"experiments": experiments}))
    return folder, run(folder, "config.yaml"), train, test


def test_the_error_from_the_file_is_the_reported_one(study):
    folder, found, *_ = study
    assert_errors_match(found[found["case"] != "KMeans"], folder / "out.json")


def test_rows_join_back_to_their_files(study):
    _, found, train, test = study
    for (experiment, case, _), lines in found.groupby(CASE):
        is_tested = experiment in ("test", "loss") and case != "KMeans"
        rows = (test if is_tested else train).iloc[lines["row"]]
        assert_array_equal(lines["truth"], rows["class"])
        if case == "Sign":
            assert_array_equal(lines["prediction"] == lines["prediction"].max(), rows["a"] > 0)


def test_each_scored_row_comes_once_for_each_answer(study):
    _, found, train, test = study
    labelled, counts = train["class"].count(), found.groupby(["experiment", "case"]).size()
    assert set(counts["folds"]) == {2 * labelled}
    assert (
        counts["test", "Sign"] == counts["test", "DecisionTreeClassifier"] < test["class"].count()
    )
    assert counts["test", "Unseeded"] == 2 * counts["test", "Sign"]
    assert counts["test", "KMeans"] == labelled
    assert set(found[found["case"] == "KMeans"]["prediction"]) == {"0", "1"}


def test_probabilities_are_those_that_were_scored(study):
    folder, found, *_ = study
    columns = ["p(maybe)", "p(no)", "p(yes)"]
    assert list(found)[:9] == ["dataset", *CASE, "repeat", "fold", "row", "truth", "prediction"]
    assert sorted(list(found)[9:]) == columns
    assert found[found["case"] == "Sign"][columns].isna().all(axis=None)
    bayes = found[found["case"] == "GaussianNB"]
    assert_array_equal(bayes[columns].idxmax(axis=1), "p(" + bayes["prediction"] + ")")
    lines = bayes[bayes["experiment"] == "loss"]
    losses = [-np.log(line[f"p({line['truth']})"]) for _, line in lines.iterrows()]
    reported = json.loads((folder / "out.json").read_text())["cases"][-1]["log_loss"]
    assert_allclose(np.mean(losses), reported)


def test_one_file_with_numbers_for_labels_as_parquet(tmp_path):
    table = write_table(tmp_path / "data.csv", [-1, 5])
    options = "--only", "logistic.*", "--threads", "1", "--repeats", "1"
    found = run(tmp_path, "data.csv", *options, file="found.parquet")
    assert_errors_match(found, tmp_path / "out.json")
    assert_array_equal(found["truth"], table["class"][found["row"]])
    assert_allclose(found["p(-1)"] + found["p(5)"], 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["found.txt"], "must end in .csv or .parquet"),
        (["nowhere/found.csv"], "no such folder"),
        (["./data.csv"], "would change"),
        (["link.csv"], "would change"),
        (["both.csv", "--out", "both.csv"], "would change"),
        (["found.csv", "--resume"], "does not go with --resume"),
    ],
)
def test_a_bad_file_is_refused_before_the_run(tmp_path, options, message):
    write_table(tmp_path / "data.csv", ["a", "b"])
    (tmp_path / "link.csv").symlink_to("data.csv")
    done = mlbench(tmp_path, "run", "data.csv", "--predictions", *options)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert {file.name for file in tmp_path.iterdir()} == {"data.csv", "link.csv", "tmp"}
