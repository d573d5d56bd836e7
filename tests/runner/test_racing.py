"""Tuned rows, from a config to the answer and its use."""

import json
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
import yaml

import mlbench
from mlbench.errors import InputError
from mlbench.experiment.config.resolve import Overrides
from mlbench.experiment.planning.plan import make_plan
from mlbench.report.content.assembly import assemble
from mlbench.report.formats.terminal import render_terminal
from mlbench.results import storage
from mlbench.results.analysis.answer import find_answer
from tests.cli import running
from tests.runner.in_process import carry_out

GUESS = {"name": "sklearn.dummy:DummyClassifier", "label": "majority class"}
ROWS = [
    {"name": "logistic.newton", "tune": True, "scale": "standard"},
    {"name": "svm.smo", "tune": True, "scale": "standard"},
    {"name": "boost.histogram", "tune": True, "params": {"max_iter": 20}},
    {"name": "stack.average", "tune": True},
]


@pytest.fixture(autouse=True)
def own_import_paths(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def table(rows, seed):
    """A ring that suits a kernel, a step that suits a tree, and a column of noise."""
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, rows))
    kind = rng.choice(["p", "q", "r"], rows)
    worth = a**2 + b**2 + 2 * (kind == "q") + rng.normal(size=rows) / 3
    return pd.DataFrame({"a": a, "b": b, "noise": noise, "kind": kind, "y": worth})


def with_classes(frame):
    return frame.assign(y=np.where(frame.y > 2.2, "out", "in"))


def configure(folder, train, test=None, rows=ROWS, folds=None, **settings):
    folder.mkdir(exist_ok=True)
    data = {"train": "train.csv", "folds": folds}
    train.to_csv(folder / "train.csv", index=False)
    if test is not None:
        test.to_csv(folder / "test.csv", index=False)
        data["test"] = "test.csv"
    config = {"data": data, "libraries": ["mlbench"], "repeats": 1, "threads": 1} | settings
    (folder / "config.yaml").write_text(
        yaml.safe_dump(config | {"experiments": [{"algorithms": rows}]})
    )
    return folder / "config.yaml"


def run(folder, *data, **settings):
    plan = make_plan(configure(folder, *data, **settings), Overrides())
    storage.save(carry_out(plan, folder / "staged"), folder / "run.json")
    return storage.load(folder / "run.json")


def choices(result):
    timeless = {"attempts": {"__all__": {"fit_seconds", "predict_seconds"}}}
    samples = [sample for case in result.cases if case.tune for sample in case.samples]
    return [(one.setting, one.tuned.model_dump(exclude=timeless)) for one in samples]


def text(result, details=False):
    return " ".join(render_terminal(assemble(result, details), 100).plain.split())


def test_the_test_rows_play_no_part_in_any_choice(tmp_path):
    train, test = with_classes(table(400, 0)), with_classes(table(200, 1))
    plain = run(tmp_path / "plain", train, test, metric="macro_f1")
    spoilt = test.assign(y=test.y[::-1].to_numpy(), a=test.a * 100)
    other = run(tmp_path / "other", train, spoilt, metric="macro_f1")
    assert choices(plain) == choices(other)
    assert find_answer(plain).chosen.shown_score > 0.85 > find_answer(other).chosen.shown_score


def test_the_answer_comes_first_is_explained_and_can_be_used(tmp_path):
    new = with_classes(table(300, 1))
    result = run(tmp_path, with_classes(table(800, 0)), rows=[*ROWS, GUESS], metric="log_loss")
    answer, shown = find_answer(result), text(result, details=True)
    assert shown.startswith("Use ")
    assert answer.beats_guessing
    assert answer.ranked[-1].algorithm == "logistic.newton"
    [found] = [one.explanation for one in answer.chosen.samples]
    assert np.sum(found.confusion) == 200
    assert 1 - np.trace(found.confusion) / 200 == pytest.approx(answer.chosen.error)
    assert min(found.importance, key=found.importance.get) == "noise"
    assert "recall precision in out" in shown
    for row in None, "Blend", "RBF SVM":
        model = pickle.loads(pickle.dumps(mlbench.refit(tmp_path / "run.json", row)))
        assert np.mean(model.predict(new) == new.y) > 0.9
        assert model.predict_proba(new.assign(kind="unseen", a=np.nan)).sum() == pytest.approx(300)


def test_a_blend_of_quantities_is_in_the_files_unit_and_beats_its_members(tmp_path):
    rows, new = ROWS[1:], table(300, 1)
    result = run(
        tmp_path, table(600, 0).eval("y = 1e6 * y + 1e9"), rows=rows, task="regress", folds=2
    )
    *members, blend = result.cases
    assert blend.rmse < 1.02 * min(one.rmse for one in members)
    found = (mlbench.refit(tmp_path / "run.json", "Blend").predict(new) - 1e9) / 1e6
    assert np.sqrt(np.mean((found - new.y) ** 2)) < 0.6
    assert "The answer's residuals" in text(result, details=True)


def test_if_the_folds_disagree_no_row_is_picked_by_its_luck(tmp_path):
    frame = table(200, 0).assign(y=np.random.default_rng(5).choice(["u", "v"], 200))
    result = run(tmp_path, frame, rows=[*ROWS, GUESS], folds=4)
    assert find_answer(result).chosen is result.cases[3]  # the blend
    del result.cases[3]
    folds = zip(*(case.samples for case in result.cases if case.tune))
    errors = [min(samples, key=lambda one: one.tuned.loss).error for samples in folds]
    assert find_answer(result).chosen.error == pytest.approx(np.mean(errors))
    assert text(result).startswith("No model is clearly better than always guessing")


def test_a_class_of_one_row_does_not_take_over_the_predictions(tmp_path):
    frame = table(600, 0)
    frame["y"] = ["lone", *np.where(frame.y > 6, "few", "many")[1:]]
    run(tmp_path, frame, rows=[{"name": "forest.extra", "tune": True}], metric="balanced_error")
    assert np.mean(mlbench.refit(tmp_path / "run.json").predict(table(300, 1)) == "lone") < 0.02


def test_peers_and_repeats_fit_the_setting_that_won(tmp_path):
    frame = with_classes(table(300, 0))
    result = run(tmp_path, frame, rows=ROWS[:2], libraries=["sklearn", "mlbench"], repeats=2)
    for peer, ours in zip(result.cases[::2], result.cases[1::2]):
        assert [one.setting for one in peer.samples + ours.samples] == [ours.samples[0].setting] * 4
        assert [bool(one.tuned.attempts) for one in ours.samples] == [True, False]
        assert abs(peer.error - ours.error) < 0.1
    assert "speed-up" in text(result)


@pytest.mark.parametrize("labels", ["aabb", "aaaaabbc", "aaaaaaaaaaaabb"])
def test_a_handful_of_rows_is_no_failure(labels, tmp_path):
    frame = table(len(labels), 0).assign(y=list(labels))
    result = run(tmp_path, frame, folds=2)
    assert {case.status for case in result.cases} <= {"ok", "skipped"}
    assert result.cases[0].measured


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"name": "kmeans.lloyd", "tune": True}], "no settings to try for kmeans.lloyd"),
        ([{"name": "svm.smo", "tune": True, "grid": {"C": [1, 2]}}], "does not go with `grid`"),
        (["svm.smo", ROWS[-1]], "blends the other tuned rows"),
    ],
)
def test_what_cannot_be_tuned_is_refused(rows, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        make_plan(configure(tmp_path, with_classes(table(50, 0)), rows=rows), Overrides())


def test_a_resumed_run_ends_as_a_whole_one_does(tmp_path):
    configure(tmp_path, with_classes(table(200, 0)), folds=2)
    command = "run", "config.yaml", "--out", "run.json"
    assert running.mlbench(tmp_path, *command).returncode == 0
    whole, stored = (
        storage.load(tmp_path / "run.json"),
        json.loads((tmp_path / "run.json").read_text()),
    )
    for case in stored["cases"][1::2]:
        case["status"] = "partial"
        del case["samples"][1:], case["fit_seconds"][1:], case["predict_seconds"][1:]
    (tmp_path / "run.json").write_text(json.dumps(stored))
    assert running.mlbench(tmp_path, *command, "--resume").returncode == 0
    resumed = storage.load(tmp_path / "run.json")
    assert resumed.cases[0].fit_seconds == whole.cases[0].fit_seconds
    assert [case.error for case in resumed.cases] == [case.error for case in whole.cases]
    assert choices(resumed) == choices(whole)
