"""Regression, from a config or a file to the cases that will run."""

import numpy as np
import pytest
import yaml

from mlbench import InputError, create
from mlbench.experiment.auto.one_file import propose
from mlbench.experiment.config.resolve import Overrides
from mlbench.experiment.planning.plan import make_plan
from mlbench.experiment.prepare.splits import Split, fold_of_rows
from mlbench.experiment.prepare.target_scale import TargetScale
from mlbench.metrics.registry import METRICS
from mlbench.tasks.regress.suite import MEAN
from tests.runner.in_process import carry_out

X = np.random.default_rng(0).normal(size=(120, 3)).round(3)
Y = (20 + X @ [1, 2, 3]).round(2)


def table(folder, y=Y, **more):
    columns = {"a": X[:, 0], "b": X[:, 1], "c": X[:, 2], **more, "y": y}
    lines = [columns, *zip(*columns.values())]
    (file := folder / "table.csv").write_text(
        "".join(",".join(map(str, row)) + "\n" for row in lines)
    )
    return file


def plan(folder, *experiments, flags=None, **keys):
    config = {
        "data": str(table(folder)),
        "libraries": ["mlbench"],
        "experiments": list(experiments),
    }
    (file := folder / "config.yaml").write_text(yaml.safe_dump(config | keys))
    return make_plan(file, Overrides(**flags or {}))


@pytest.mark.parametrize(
    ("algorithms", "keys", "flags", "metric"),
    [
        (["knn.brute"], {"task": "regress"}, {}, "rmse"),
        (["knn.brute"], {"metric": "MAE"}, {}, "mae"),
        (["knn.brute", "linear.ridge"], {}, {}, "rmse"),
        (["knn.brute"], {"metric": "auc"}, {"task": "regress"}, "rmse"),
        (["knn.brute"], {}, {"metric": "R2"}, "r2_loss"),
    ],
)
def test_a_config_says_its_task_in_any_of_several_ways(algorithms, keys, flags, metric, tmp_path):
    cases = plan(tmp_path, {"algorithms": algorithms}, flags=flags, **keys).cases
    assert {(case.task, case.metric) for case in cases} == {("regress", metric)}


@pytest.mark.parametrize(
    ("algorithm", "keys", "message"),
    [
        ("tree.c45", {"task": "regress"}, "tree.c45 is a classifier, and the task here is regress"),
        ("sklearn.svm:SVR", {}, "add `task: regress`"),
        ("knn.brute", {"task": "regress", "metric": "auc"}, "use one of rmse, mae, r2"),
        (
            {"name": "stack.batch", "params": {"estimators": ["tree.c45"]}},
            {"task": "regress"},
            "not a regressor",
        ),
    ],
)
def test_what_belongs_to_another_task_is_refused(algorithm, keys, message, tmp_path):
    with pytest.raises(InputError, match=message):
        plan(tmp_path, {"algorithms": [algorithm]}, **keys)


def test_two_tasks_on_one_file_each_read_it_in_their_own_way(tmp_path):
    both = [{"algorithms": ["knn.brute"], "task": task} for task in (None, "regress")]
    cases = plan(tmp_path, *both, metric="auc").cases
    assert [case.metric for case in cases] == ["auc_loss", "rmse"]
    assert cases[0].dataset != cases[1].dataset
    assert cases[0].group != cases[1].group


@pytest.mark.parametrize(
    ("asked", "expected"), [(None, [True, False]), (True, [True, True]), (False, [False, False])]
)
def test_a_users_class_gets_the_target_as_it_is_unless_asked(asked, expected, tmp_path):
    experiment = {"algorithms": ["svm.smo", "sklearn.svm:SVR"], "scale_target": asked}
    cases = plan(tmp_path, experiment, task="regress").cases
    assert [case.scales_target for case in cases] == expected


def test_a_file_with_a_quantity_is_regression_and_says_so(tmp_path):
    proposal = propose(table(tmp_path), Overrides())
    assert {case.task for case in proposal.plan.cases} == {"regress"}
    assert "so this is regression" in proposal.config_text
    assert "task: regress" in proposal.config_text


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["ten", *Y[1:]], "ten"),
        ([1.5] * len(Y), "only one value"),
        ([1e200, *Y[1:]], "the limit is 1e.100"),
        (Y * 1e-170, "the limit is 1e-100"),
    ],
)
def test_a_target_that_is_no_quantity_is_refused(y, message, tmp_path):
    with pytest.raises(InputError, match=message):
        propose(table(tmp_path, y), Overrides(task="regress"))


def test_the_target_in_another_unit_is_left_out_but_a_close_predictor_is_not(tmp_path):
    near = Y + 0.1 * X[::-1, 0]
    file = table(tmp_path, cents=(100 * Y).round(), log=np.log(Y).round(3), near=near)
    assert "as the target recoded: 'cents', 'log'." in propose(file, Overrides()).config_text


@pytest.mark.parametrize(("unit", "origin"), [(1e6, 0), (1e-170, 0), (1, 1e9)])
def test_a_standardised_target_is_the_same_in_any_unit(unit, origin):
    y, weights = np.rint(100 * Y), np.arange(len(Y)) % 3.0
    scale = TargetScale.of(y * unit + origin, weights)
    standard = scale.standardise(y * unit + origin)
    assert (standard == TargetScale.of(y, weights).standardise(y)).all()
    assert np.cov(standard, aweights=weights, ddof=0) == pytest.approx(1)
    assert np.allclose((scale.restore(standard) - origin) / unit, y, rtol=1e-9)


@pytest.mark.parametrize(
    ("metric", "value", "text"),
    [
        *(("rmse", *pair) for pair in [(0.0123456, ".01235"), (54.2, "54.20"), (0, "0")]),
        *(("rmse", *pair) for pair in [(999.96, "1,000"), (2e9, "2.000e9"), (3e-7, "3.000e-7")]),
        *(("r2", *pair) for pair in [(0.5, ".5000"), (-0.02, "-.0200"), (-1234.5, "-1,234")]),
    ],
)
def test_scores_show_four_digits_in_any_unit(metric, value, text):
    assert METRICS[metric].format(value) == text


def test_create_refuses_a_task_that_the_algorithm_does_not_do():
    with pytest.raises(InputError, match="is classify, not 'regress'"):
        create("tree.c45", task="regress")


def test_by_mae_a_model_must_beat_the_median_too(tmp_path):
    cases = propose(table(tmp_path), Overrides(metric="mae")).plan.cases
    actions = [MEAN.describe(case.params) for case in cases if case.is_yardstick]
    assert actions == ["predicting the mean", "predicting the median"]


@pytest.mark.parametrize("sign", [1, -1])
def test_every_fold_of_a_rare_quantity_has_an_r_squared(sign, tmp_path):
    y = sign * Y * (np.arange(len(Y)) % 30 == 0)
    plan = propose(table(tmp_path, y), Overrides(metric="r2")).plan
    [(prepared, _)], [data] = plan.loaded.values(), plan.datasets.values()
    folds = fold_of_rows(prepared, Split(plan.cases[0].task_entry, 0, folds=data.folds))
    assert np.bincount(folds, y != 0).tolist() == [2, 2]


def test_the_unit_of_the_weights_does_not_change_the_svm(tmp_path):
    header = "@relation r\n@attribute a real\n@attribute y real\n@data\n"
    found = []
    for unit in 1, 1000:
        rows = "".join(f"{a},{y},{{{unit}}}\n" for a, y in zip(X[:, 0], Y))
        (file := tmp_path / "weighted.arff").write_text(header + rows)
        plan = propose(file, Overrides(only=("svm.smo",), budget=5)).plan
        [case] = carry_out(plan, tmp_path / str(unit)).cases
        found.append((case.samples[0].setting["C"] * unit, case.rmse))
    assert found[1] == pytest.approx(found[0], rel=1e-3)


def test_a_stack_predicts_alike_in_any_unit():
    plain, small = (
        create("stack.batch", "regress", random_state=0).fit(X, Y * unit).predict(X) / unit
        for unit in (1, 2.0**-20)
    )
    assert np.allclose(plain, small)
