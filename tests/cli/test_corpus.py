"""Every public file, through all that `mlbench run FILE` does, but in this process."""

from scipy import sparse

from mlbench.errors import InputError
from mlbench.experiment.auto.one_file import propose
from mlbench.experiment.config.resolve import Overrides
from tests.report.rendering import as_text
from tests.runner.in_process import carry_out

FEW_ROWS = 120


def cut_down(plan, folder):
    """On one split, with few rows and rounds."""

    def shorten(result):
        for case in result.cases:
            case.rows = FEW_ROWS if result.datasets[0].train_rows > 2 * FEW_ROWS else None
            case.folds = None
            case.params |= {"n_estimators": 2} if case.algorithm.startswith("forest") else {}
            case.params |= {"max_iter": 2} if case.algorithm == "boost.histogram" else {}

    result = carry_out(plan, folder, shorten)
    for case in result.cases:
        assert case.status in ("ok", "skipped"), (case.dataset, case.title, case.traceback)
    return result


def test_every_file_ends_in_an_answer_or_a_message_that_names_it(corpus, tmp_path):
    files = sorted([*corpus.glob("*/*.arff"), *corpus.glob("*/*.svm")])
    recommended, refused = set(), {}
    for at, file in enumerate(files):
        try:
            plan = propose(file, Overrides()).plan
        except InputError as error:
            refused[file.name] = str(error)
            continue
        table = as_text(cut_down(plan, tmp_path / str(at)), 80)
        assert table.startswith(("Use ", "No model is clearly better")), file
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
    result = cut_down(plan, tmp_path / "data")
    assert result.datasets[0].sparse
    assert all(case.measured for case in result.cases)
