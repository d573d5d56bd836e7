import io
import shlex

import numpy as np
import pandas as pd
import pytest

from tests.cli.running import mlbench
from tests.refitting.conftest import loans


@pytest.fixture
def new(tmp_path):
    frame = loans(50, 1)
    frame.drop(columns=["outcome", "price"]).to_csv(tmp_path / "new.csv", index=False)
    return frame


def test_two_commands_go_from_a_file_to_predictions(new, tmp_path):
    loans(300, 0).drop(columns="price").to_csv(tmp_path / "my loans.csv", index=False)
    flags = ["--target", "outcome", "--only", "boost.*", "--libraries", "mlbench", "--repeats", "1"]
    ran = mlbench(tmp_path, "run", "my loans.csv", *flags, "--out", "my run.json")
    *_, advice = ran.stderr.splitlines()
    words = shlex.split(advice.removeprefix("Next: mlbench").replace("NEW_FILE", "new.csv"))
    done = mlbench(tmp_path, *words)
    assert done.stderr.startswith("Fitted Gradient boosting")
    assert done.stderr.endswith(" on 300 rows of my loans.csv.\n")
    found = pd.read_csv(io.StringIO(done.stdout))
    assert list(found) == ["prediction", "p(=late)", "p(paid)"]
    assert np.mean(found.prediction == new.outcome.replace("=late", "'=late")) > 0.9


def test_quantities_are_written_in_order(quantities, new, tmp_path):
    done = mlbench(tmp_path, "predict", quantities, "new.csv", "--out", "found.parquet")
    found = pd.read_parquet(tmp_path / "found.parquet")
    assert (done.stdout, list(found)) == ("", ["prediction"])
    assert np.abs(found.prediction - new.price).max() < 1


def test_no_input_is_written_over(classes, new, tmp_path):
    for out in tmp_path / "new.csv", classes.with_name("loans.csv"):
        before = out.read_bytes()
        done = mlbench(tmp_path, "predict", classes, "new.csv", "--out", out)
        assert (done.returncode, out.read_bytes()) == (2, before)
        assert "Give --out another name" in done.stderr


def test_predicting_the_training_file_is_remarked_on(classes, tmp_path):
    done = mlbench(tmp_path, "predict", classes, classes.with_name("loans.csv"))
    assert "It learnt from this file" in done.stderr


def test_unseen_levels_are_reported(classes, new, tmp_path):
    new.replace("west", "east").to_csv(tmp_path / "new.csv", index=False)
    cells = f"{(new.region == 'west').sum()} cells, such as 'east'."
    assert cells in mlbench(tmp_path, "predict", classes, "new.csv").stderr
