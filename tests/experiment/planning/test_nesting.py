import pytest
import yaml

from mlbench.errors import InputError

OWN, PIPELINE = "tests.runner.pipelines:", "sklearn.pipeline:Pipeline"
SCALE, SVC = "sklearn.preprocessing:StandardScaler", "sklearn.svm:SVC"


def row(name, **params):
    return {"name": name, "params": params}


@pytest.fixture
def cases_of(plan_of):
    def cases_of(*algorithms, **keys):
        return plan_of(yaml.safe_dump({"experiments": [{"algorithms": algorithms} | keys]})).cases

    return cases_of


@pytest.mark.parametrize(
    ("algorithm", "task"),
    [
        *((OWN + name, "classify") for name in ("Scaled", "make", "ready")),
        (row(OWN + "on_clusters", n_clusters=3), "classify"),
        (row(PIPELINE, steps=[SCALE, "svm.smo"]), "classify"),
        (row("calibrate.platt", estimator=row(OWN + "ready", model__C=2)), "classify"),
        (row("sklearn.ensemble:BaggingClassifier", estimator=SVC, estimator__C=2), "classify"),
        (OWN + "clusters", "cluster"),
        (row(PIPELINE, steps=[SCALE, "sklearn.cluster:DBSCAN"]), "cluster"),
    ],
)
def test_the_task_is_the_last_steps(cases_of, algorithm, task):
    assert cases_of(algorithm)[0].task == task


def test_an_experiments_grid_goes_to_those_that_have_the_step(cases_of):
    cases = cases_of(OWN + "make", SVC, grid={"model__C": [1, 2]})
    assert [case.label for case in cases] == [
        "make",
        "make [model__C=1]",
        "make [model__C=2]",
        "SVC",
    ]


@pytest.mark.parametrize(
    ("algorithm", "message"),
    [
        ("math:pi", "not a class or an object with a `fit` method, nor a function"),
        (OWN + "forgets_to_return", "should return a model with `fit`, not None"),
        (OWN + "breaks", "raised ValueError: no good"),
        (OWN + "regressor", "is a regressor, and the task here is classify"),
        (OWN + "on_clusters", "needs the parameter 'n_clusters'"),
        (row(OWN + "on_clusters", n_cluster=2), "Did you mean 'n_clusters'"),
        (row(OWN + "ready", modle__C=2), "Did you mean 'model__C'"),
        (row(OWN + "make", model__C=-1), "'model__C' of .* should be a float"),
        (PIPELINE, "needs the parameter 'steps'"),
        (row(PIPELINE, steps=SVC), "'steps' should be a list"),
        (row(PIPELINE, steps=[["svm", SVC]]), "an algorithm goes here"),
        (row(PIPELINE, steps=[SVC, SCALE]), "SVC has no `transform`"),
        (row(PIPELINE, steps=[SCALE]), "the last step of .* has no `predict`"),
        (row(PIPELINE, steps=[SCALE, SCALE, SVC]), "two steps are named 'standardscaler'"),
    ],
)
def test_a_mistake_is_explained_at_its_line(cases_of, algorithm, message):
    with pytest.raises(InputError, match=rf"config.yaml:\d+: .*{message}"):
        cases_of(algorithm)
