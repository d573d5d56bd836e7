import pytest

from mlbench.errors import InputError
from mlbench.experiment.config.resolve import Overrides
from mlbench.experiment.config.shipped import find_config, shipped_configs
from mlbench.experiment.planning.plan import make_plan

KMEANS = "experiments: [{algorithms: [kmeans.lloyd, kmeans.hamerly]}]"


def one(algorithm):
    return f"experiments:\n  - algorithms:\n    - {algorithm}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"repeat: 3\n{KMEANS}", r":2: 'repeat' is not a key here. Did you mean 'repeats'\?"),
        (f"dtype: float32\n{KMEANS}", r":2: .*goes under `data`"),
        (f"{KMEANS}\nrepeats: 0", r":3: 'repeats' should be greater than or equal to 1, not 0"),
        (f"{KMEANS}\nthreads: yes", r":3: 'threads' should be a number"),
        (f"{KMEANS}\ntimeout: 10s", r":3: 'timeout' should be a valid number"),
        (f"{KMEANS}\nmemory_limit: 6", r":3: .*unit"),
        (f"{KMEANS}\nlibraries:\n- mlbench\n- sklern", r":5: .*Did you mean 'sklearn'"),
        (f"{KMEANS}\nlibraries: [published]", r":3: .*no published figures"),
        (f"{KMEANS}\nbaseline: kmeans.loyd", r":3: .*Did you mean 'kmeans.lloyd'"),
        ("name: x", r"'experiments' is missing"),
        ("experiments:\n- {algorithms: knn.brute, scale: min-max}", r":3: .*mean 'minmax'"),
        (one("kmeans.elkin"), r":4: .*Did you mean 'kmeans.elkan'"),
        (one("{name: knn.brute, params: {n_neighbours: 1}}"), r":4: .*mean 'n_neighbors'"),
        (one("{name: knn.brute, params: {n_neighbors: 0}}"), r":4: .*range \[1, inf\), not 0"),
        (one("{name: knn.brute, params: {n_neighbors: yes}}"), r":4: .*not True"),
        (one("{name: logistic.sgd, params: {alpha: 1/128}}"), r":4: .*Write a number plainly"),
        (one("{name: knn.brute, n_neighbors: 3}"), r":4: .*under `params`"),
        (one("knn.brute") + "\n    params:\n      gamma: 1", r":6: 'gamma' is not a parameter"),
        (one("knn.brute") + "\n    - knn.brute", r":5: .*twice"),
        (one("no_such_module:Model"), r":4: cannot import"),
        (one("sklearn.svm.SVC"), r":4: .*written sklearn.svm:SVC"),
        (one("sklearn.linear_model:Ridge"), r":4: .*is a regressor.*`task: regress`"),
        (one("{name: 'sklearn.svm:SVC', params: {kernel: rfb}}"), r":4: .*mean 'rbf'"),
    ],
)
def test_a_mistake_gets_its_line_and_a_suggestion(plan_of, text, message):
    with pytest.raises(InputError, match=message):
        plan_of(text)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("{train: row.arff}", r":1: there is no file .* Did you mean 'rows.arff'"),
        ("{name: mnsit}", r":1: .*Did you mean 'mnist'"),
        ("{name: mnist, train: rows.arff}", "exactly one"),
        ("{name: mnist, target: x}", "goes with `train`"),
        ("{generate: 'math:nothing'}", "cannot call"),
    ],
)
def test_the_data_is_checked_before_anything_runs(plan_of, data, message):
    with pytest.raises(InputError, match=message):
        plan_of(KMEANS, first=f"data: {data}")


def test_a_library_without_a_counterpart_has_no_case(plan_of):
    assert [(case.algorithm, case.library) for case in plan_of(KMEANS).cases] == [
        ("kmeans.lloyd", "mlbench"),
        ("kmeans.lloyd", "sklearn"),
        ("kmeans.hamerly", "mlbench"),
    ]


def test_shared_parameters_go_to_the_algorithms_that_take_them(plan_of):
    plan = plan_of("""
        libraries: mlbench
        experiments:
          - params: {alpha: 1e-4, n_neighbors: 3, max_iter: 1e2}
            algorithms: [knn.brute, {name: logistic.sgd, params: {alpha: 0.5}}]
    """)
    assert [case.params for case in plan.cases] == [
        {"n_neighbors": 3},
        {"max_iter": 100, "alpha": 0.5},
    ]
    assert isinstance(plan.cases[1].params["max_iter"], int)


def test_only_variants_with_equal_parameters_must_agree(plan_of):
    plan = plan_of("""
        experiments:
          - algorithms:
            - knn.brute
            - {name: knn.filtered, params: {n_neighbors: 1}}
            - {name: knn.brute, params: {n_neighbors: 5}}
    """)
    ours = {case.label: case.group for case in plan.cases if case.library == "mlbench"}
    assert (
        ours["knn.brute n_neighbors=1"] == ours["knn.filtered"] != ours["knn.brute n_neighbors=5"]
    )
    assert all(case.promise is None for case in plan.cases if case.library == "sklearn")


def test_the_command_line_has_the_last_word(plan_of, tmp_path):
    (other := tmp_path / "other.svm").touch()
    overrides = {"libraries": ("mlbench",), "seed": 7, "only": ("*.ham*",), "data": str(other)}
    plan = plan_of(f"seed: 1\n{KMEANS}", first="data: {name: mnist, dtype: float32}", **overrides)
    assert [case.title for case in plan.cases] == ["kmeans.hamerly (mlbench)"]
    assert plan.config.seed == 7
    assert (plan.datasets["other.svm"].train, plan.config.data.dtype) == (other, "float32")


def test_a_pattern_that_matches_nothing_is_an_error(plan_of):
    with pytest.raises(InputError, match=r"Did you mean 'kmeans\*'"):
        plan_of(KMEANS, only=("kmeans",))


def test_an_absent_library_is_noted_with_its_command(plan_of, monkeypatch):
    monkeypatch.setenv("WEKA_JAR", "no-such.jar")
    assert "WEKA_JAR" in plan_of(KMEANS, libraries=("mlbench", "weka")).absent["weka"]


def test_a_class_beside_the_config_is_found(plan_of, tmp_path):
    (tmp_path / "beside_config.py").write_text("class M:\n fit = predict = print")
    [case] = plan_of(one("beside_config:M")).cases
    assert (case.library, case.label, case.task) == ("import", "M", "classify")


@pytest.mark.parametrize("name", shipped_configs())
def test_shipped_configs_are_valid(name):
    assert make_plan(find_config(name), Overrides()).cases


@pytest.mark.parametrize("name", ["digits", "mnist"])
def test_the_table_has_its_seventeen_rows(name):
    assert len(make_plan(find_config(name), Overrides(libraries=("mlbench",))).cases) == 17


def test_every_mnist_row_has_a_published_figure_unless_they_are_not_asked_for():
    plan = make_plan(find_config("mnist"), Overrides())
    for case in plan.cases:
        assert any(plan.published.find(c, case.algorithm, case.params) for c in ("Weka", "JSAT"))
    assert make_plan(find_config("mnist"), Overrides(libraries=("mlbench",))).published is None


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("metric: balanced_error", "balanced"),
        ("metric: balanced_error, class_weight: none", None),
        ("class_weight: balanced", "balanced"),
        ("metric: auc", None),
    ],
)
def test_balanced_error_is_trained_for_unless_told_otherwise(plan_of, keys, expected):
    plan = plan_of(f"experiments: [{{algorithms: svm.smo, {keys}}}]")
    assert [case.class_weight for case in plan.cases] == [expected] * 2


def test_against_names_another_row(plan_of):
    text = "experiments: [{algorithms: [svm.smo, {name: svm.sgd, against: %s}]}]"
    assert plan_of(text % "svm.smo").cases[-1].against == "svm.smo"
    with pytest.raises(InputError, match=r"Did you mean 'svm\.smo'"):
        plan_of(text % "svm.sm")


def test_a_warm_rows_tighter_tolerance_is_marked(plan_of):
    text = "experiments: [{algorithms: svm.linear, warm_start: true}]"
    ours, theirs = plan_of(text, first="data: {train: rows.arff, folds: 3}").cases
    assert "a tighter tol" in ours.notes[0]
    assert theirs.notes == ["starts cold"]


def test_another_metric_on_the_command_line_ends_the_balancing(plan_of):
    text = "metric: balanced_error\nexperiments: [{algorithms: svm.smo, class_weight: balanced}]"
    assert plan_of(text, metric="error").cases[0].class_weight is None
