"""Grids, warm starts and nested algorithms, as a config spells them."""

import pytest

from mlbench.errors import InputError

FOLDS = "data: {train: rows.arff, folds: 5}"


def experiment(text):
    return f"experiments:\n  - {{{text}}}"


def nested(name, params):
    return experiment(f"algorithms: [{{name: {name}, params: {{{params}}}}}]")


def test_a_grid_expands_for_every_library_in_walking_order(plan_of):
    cases = plan_of(experiment("algorithms: svm.smo, grid: {C: [8, 1], gamma: [0.1, 1]}")).cases
    assert [case.library for case in cases] == ["mlbench"] * 5 + ["sklearn"] * 5
    settings = [tuple(case.params.values()) for case in cases[1:5]]
    assert settings == [(1, 0.1), (8, 0.1), (1, 1), (8, 1)]


def test_each_setting_of_a_clustering_is_a_row(plan_of):
    cases = plan_of(experiment("algorithms: kmeans.hamerly, grid: {n_clusters: [2, 3]}")).cases
    assert [(case.label[-12:], case.setting) for case in cases] == [
        ("n_clusters=2", None),
        ("n_clusters=3", None),
    ]


def test_only_our_solver_is_warmed_and_tightened(plan_of):
    plan = plan_of(experiment("algorithms: logistic.lbfgs, warm_start: true"), first=FOLDS)
    ours, theirs = plan.cases
    assert (ours.warm_start, "tol" in ours.params) == (True, True)
    assert (theirs.warm_start, theirs.params, theirs.notes) == (False, {}, ["starts cold"])


def test_folds_run_once_unless_repeats_are_asked_for(plan_of):
    text = experiment("algorithms: knn.brute")
    assert plan_of(text, first=FOLDS).config.repeats == 1
    assert plan_of(f"repeats: 3\n{text}", first=FOLDS).config.repeats == 3
    assert plan_of(text, first=FOLDS, repeats=2).config.repeats == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (experiment("algorithms: logistic.sgd, warm_start: true"), "unique optimum"),
        (experiment("algorithms: svm.smo, warm_start: true"), "needs `folds`"),
        (experiment("algorithms: svm.smo, warm_start: true, grid: {gamma: 1}"), "has neither"),
        (experiment("algorithms: svm.smo, grid: {C: [1, -1]}"), "not -1"),
        (experiment("algorithms: svm.smo, grid: {C: [1, 1]}"), "twice"),
        (experiment("algorithms: svm.smo, grid: {C: []}"), "'C' is empty"),
        (experiment("algorithms: svm.smo, grid: {gama: 1}"), "mean 'gamma'"),
        (experiment("algorithms: svm.smo, grid: {C: 1}, params: {C: 2}"), "Keep one"),
        (experiment("algorithms: svm.smo, folds: 3"), "under `data`"),
        (experiment("algorithms: svm.smo, metric: log_los"), "mean 'log_loss'"),
        (nested("calibrate.platt", "estimator: knn.brute"), "no `decision_function`"),
        (nested("stack.batch", "estimators: [knn.brut]"), "mean 'knn.brute'"),
        (nested("stack.batch", "estimators: [{name: svm.smo, params: {C: 0}}]"), "not 0"),
        (nested("stack.batch", "estimators: knn.brute"), "a list of algorithms"),
    ],
)
def test_a_mistake_gets_its_line_and_the_reason(plan_of, text, message):
    with pytest.raises(InputError, match=f"config.yaml:3: .*{message}"):
        plan_of(text)


def test_a_huge_grid_is_refused_before_it_is_expanded(plan_of):
    values = list(range(1, 200))
    with pytest.raises(InputError, match="more than 10,000 settings"):
        plan_of(experiment(f"algorithms: svm.smo, grid: {{C: {values}, gamma: {values}}}"))
