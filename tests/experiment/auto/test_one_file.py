import sys

import numpy as np
import pytest
import yaml

from mlbench.errors import InputError
from mlbench.experiment.auto.one_file import propose
from mlbench.experiment.config.resolve import Overrides
from mlbench.experiment.config.shipped import is_data_file
from mlbench.experiment.planning.plan import make_plan
from mlbench.experiment.prepare.sources import load_prepared
from mlbench.experiment.prepare.splits import Split, fold_of_rows
from mlbench.tasks.registry import find_task


@pytest.fixture
def proposal(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def propose_for(labels, task=None, name="rows.csv", **options):
        rows = [f"{at % 7},{2**40 + at // 4},{label}\n" for at, label in enumerate(labels)]
        (tmp_path / name).write_text("x,no,y\n" + "".join(rows))
        return propose(tmp_path / name, Overrides(task=task, **options), tmp_path / "saved.yaml")

    return propose_for


def test_the_saved_config_plans_the_same_run(proposal, tmp_path):
    made = proposal([0, 1] * 40, name='~a: "#é".csv', ignore=("no",), seed=4, metric="log-loss")
    (tmp_path / "saved.yaml").write_text(made.config_text)
    again = make_plan(tmp_path / "saved.yaml", Overrides())
    assert (again.cases, again.config) == (made.plan.cases, made.plan.config)
    assert (again.config.seed, again.config.metric, again.config.budget) == (4, "log_loss", 120)
    assert {"majority class", "boost.histogram"} <= {case.label for case in again.cases}


@pytest.mark.parametrize(
    ("rows", "budget", "folds"),
    [(100, None, 10), (2000, None, 5), (6000, None, None), (100, 10, 5), (2000, 10, None)],
)
def test_the_split_suits_the_size_and_the_budget(proposal, rows, budget, folds):
    assert proposal([0, 1] * (rows // 2), budget=budget).plan.config.data.folds == folds


def test_badly_unbalanced_classes_get_balanced_error_unless_a_metric_is_named(proposal):
    labels = [0] * 95 + [1] * 5
    assert proposal(labels).plan.config.metric == "balanced_error"
    assert proposal(labels, metric="error").plan.config.metric == "error"
    assert proposal([0] * 70 + [1] * 30).plan.config.metric == "error"


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([1] * 30, "only one class"),
        ([0, 0, 0, 1], "too few"),
    ],
)
def test_a_target_that_is_no_class_is_explained_and_can_be_clustered(proposal, labels, cause):
    with pytest.raises(InputError, match=cause):
        proposal(labels)
    assert {case.task for case in proposal(labels, "cluster").plan.cases} == {"cluster"}


def test_a_group_stays_in_one_fold_and_is_no_feature(proposal):
    [(material, _)] = proposal([0, 1] * 60, group="no").plan.loaded.values()
    folds = fold_of_rows(material, Split(find_task("classify"), 0, folds=10)).reshape(-1, 4)
    assert (folds == folds[:, :1]).all()
    assert (material.train.X.shape[1], material.units) == (1, 30)


def test_data_is_told_from_a_config_without_an_ending(tmp_path):
    (tmp_path / "a9a").write_text("+1 3:1\n")
    (tmp_path / "mine").write_text("data: a9a\nexperiments: []\n")
    assert (is_data_file(str(tmp_path / "a9a")), is_data_file(str(tmp_path / "mine"))) == (
        True,
        False,
    )


def propose_text(tmp_path, text, **options):
    (tmp_path / "rows.csv").write_text(text)
    return propose(tmp_path / "rows.csv", Overrides(**options), tmp_path / "saved.yaml")


@pytest.mark.parametrize(
    ("header", "target"), [("Label,b,c", "Label"), ("a,target,c", "target"), ("class,label,c", "c")]
)
def test_one_column_named_like_a_class_is_the_default_target(tmp_path, header, target):
    rows = "".join(f"{at % 2},{at % 3},{at % 5}\n" for at in range(60))
    [(_, notes)] = propose_text(tmp_path, f"{header}\n{rows}").plan.loaded.values()
    assert notes[0] == f"The target is the column {target!r}. To choose another: --target NAME."


def test_the_saved_config_records_each_decision(tmp_path):
    rng = np.random.default_rng(0)
    rows = [f"{int(at < 5)},{at + 1},{rng.random()},{rng.random()},{at < 5}\n" for at in range(80)]
    made = propose_text(tmp_path, "class,n,a,b,flag\n" + "".join(rows * 2), missing=("",))
    (tmp_path / "saved.yaml").write_text(made.config_text)
    config = make_plan(tmp_path / "saved.yaml", Overrides()).config
    data, [(material, _)] = config.data, made.plan.loaded.values()
    assert (data.target, data.ignore, data.missing) == ("class", ["n", "flag"], [""])
    assert yaml.safe_load(made.config_text)["experiments"][0]["class_weight"] == "balanced"
    assert "copies: together" in made.config_text
    assert load_prepared(data, 0, find_task("classify"))[0].digest() == material.digest()


def test_a_quantity_is_classes_only_for_one_who_insists(tmp_path):
    text = "a,y\n" + "".join(f"{at % 7},{20 + at % 30}\n" for at in range(300))
    assert propose_text(tmp_path, text).plan.config.task == "regress"
    with pytest.raises(InputError, match=r"a quantity.*--task regress.*--task classify"):
        propose_text(tmp_path, text, metric="auc")
    assert propose_text(tmp_path, text, task="classify").plan.config.task == "classify"


def test_a_family_runs_in_scikit_learn_only_if_asked(proposal):
    def libraries(**options):
        cases = proposal([0, 1] * 25_001, **options).plan.cases
        return [case.library for case in cases if case.algorithm == "svm.rks"]

    assert libraries() == ["mlbench"]
    assert libraries(libraries=("mlbench", "sklearn")) == ["mlbench", "sklearn"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"logistic.newton", "svm.newton", "knn.kd_tree"}),
        ({"only": ("logistic.lbfgs", "knn.*")}, {"logistic.lbfgs", "knn.kd_tree"}),
        ({"libraries": ("mlbench", "weka")}, {"logistic.lbfgs", "svm.newton", "knn.brute"}),
    ],
)
def test_a_narrow_table_gets_the_variants_that_suit_it_or_that_are_asked_for(
    proposal, options, expected
):
    algorithms = {case.algorithm for case in proposal([0, 1] * 40, **options).plan.cases}
    assert {
        name for name in algorithms if name.startswith(("log", "knn", "svm.n", "svm.l"))
    } == expected
