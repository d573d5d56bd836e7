import pytest

from mlbench.cli.shared.progress import Progress
from mlbench.experiment.planning.case import Case
from mlbench.runner.forecast import TimeLeft
from mlbench.runner.protocol import Reply

OWN = {"label": "Mine", "algorithm": "models:Mine", "library": "import"}
FOREST = {"label": "forest.random", "algorithm": "forest.random", "library": "sklearn"}


@pytest.mark.parametrize(
    ("names", "experiment", "left", "expected"),
    [
        (OWN, "Experiment 1", None, "0:00 [1/2] Mine"),
        (OWN, "Trial", TimeLeft(90.9), "0:00, about 1:30 left [1/2] Trial, Mine"),
        (OWN, "Experiment 1", TimeLeft(5.9, True), "0:00, at most 0:05 left [1/2] Mine"),
        (FOREST, "Trees", TimeLeft(0), "0:00 [1/2] Random forest in scikit-learn"),
    ],
)
def test_a_line_has_the_time_left_and_no_internal_word(capsys, names, experiment, left, expected):
    progress, case = Progress(), Case(dataset="d", experiment=experiment, params={}, **names)
    progress.expect(left)
    progress.began(case, 2)
    progress.ended(case, Reply(status="skipped"))
    assert capsys.readouterr().err == f"{expected}: skipped\n"
