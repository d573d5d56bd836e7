"""Every public file, through all that `mlbench run FILE` does, but in this process."""

import gc

import pytest
from scipy import sparse

from mlbench.errors import InputError
from mlbench.experiment.auto.one_file import propose
from mlbench.experiment.config.resolve import Overrides
from mlbench.runner.child.sampler import Sampler
from mlbench.runner.child.tuning.tuner import Choice
from mlbench.runner.protocol import Job, Step
from mlbench.runner.staging import stage_dataset
from tests.report.rendering import as_text
from tests.results import made_up

FEW_ROWS = 120


@pytest.fixture(autouse=True)
def no_collection_before_samples(monkeypatch):
    """It is there to steady the clock, and in this large process would take most of the time."""
    monkeypatch.setattr(gc, "collect", lambda: 0)


def first_samples(plan, folder):
    """One fold of each case, cut down in rows and rounds."""
    [name] = plan.datasets
    dataset, sampler = stage_dataset(plan, name, folder), Sampler(lambda message: None)
    result = made_up.result(made_up.case())
    result.config, result.datasets, result.cases = (
        made_up.ConfigRecord.of(plan.config),
        [dataset],
        [],
    )
    for case in plan.cases:
        case.rows = FEW_ROWS if dataset.train_rows > FEW_ROWS else None
        if case.label in ("forest.random", "boost.histogram"):
            case.params |= {"n_estimators" if case.label == "forest.random" else "max_iter": 2}
        sampler._choices[case.key] = Choice()
        reply = sampler.sample(
            Job(case=case, data=folder, step=Step(fold=0 if case.folds else None))
        )
        assert reply.status in ("ok", "skipped"), (name, case.title, reply.traceback)
        if reply.measurement:
            result.cases.append(made_up.CaseResult(**case.model_dump() | {"folds": None}))
            result.cases[-1].add(reply.measurement)
    return result


def test_every_file_ends_in_a_recommendation_or_a_message_that_names_it(corpus, tmp_path):
    files = sorted([*corpus.glob("*/*.arff"), *corpus.glob("*/*.svm")])
    recommended, refused = set(), {}
    for at, file in enumerate(files):
        try:
            plan = propose(file, Overrides()).plan
        except InputError as error:
            refused[file.name] = str(error)
            continue
        table = as_text(first_samples(plan, tmp_path / str(at)), 80)
        assert "Most accurate" in table, file
        recommended.add(file.stem)
    wanted = {"weka_credit_g", "weka_soybean", "uci_letter", "a9a_train", "reuters_acq_train"}
    assert recommended >= wanted
    assert [message for name, message in refused.items() if name not in message] == []


def test_reuters_is_never_made_dense(corpus, tmp_path, monkeypatch):
    def to_array(self, *arguments, **options):
        assert self.shape[0] < FEW_ROWS or self.shape[1] < 1000, "made dense"
        return original(self, *arguments, **options)

    original = sparse.csr_array.toarray
    monkeypatch.setattr(sparse.csr_array, "toarray", to_array)
    plan = propose(corpus / "libsvm/reuters_acq_train.svm", Overrides()).plan
    result = first_samples(plan, tmp_path / "data")
    assert result.datasets[0].sparse
    assert len(result.cases) == len(plan.cases) - 1  # scikit-learn's boosting needs dense rows
