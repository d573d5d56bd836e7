import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file

import mlbench
from mlbench import InputError
from tests.refitting.conftest import ROWS, loans, run

NEW = loans(200, 1)


def test_the_recommended_row_is_fitted_on_all_rows_and_speaks_in_labels(classes):
    model = pickle.loads(pickle.dumps(mlbench.refit(classes)))
    assert (model.title, model.training_rows) == ("Logistic, L-BFGS", ROWS)
    predicted, chances = model.predict(NEW), model.predict_proba(NEW)
    assert np.mean(predicted == NEW.outcome) > 0.97
    assert_array_equal(model.classes_[chances.argmax(axis=1)], predicted)


@pytest.mark.parametrize("row", ["logistic.lbfgs", "boost.histogram"])
def test_every_way_to_give_the_rows_gives_the_same_answer(classes, row, tmp_path):
    model = mlbench.refit(classes, row)
    expected, path = model.predict_proba(NEW), tmp_path / "new.csv"
    for frame in NEW, NEW[["owns", "region", "income"]], NEW.assign(outcome="to come", id="?!"):
        frame.to_csv(path, index=False)
        frame.to_parquet(path.with_suffix(".parquet"))
        for source in frame, path, str(path.with_suffix(".parquet")), mlbench.load(path):
            assert_allclose(model.predict_proba(source), expected, atol=1e-12)
    assert_allclose(model.predict_proba(NEW.astype({"region": "category"})[7:8]), expected[7:8])
    assert model.predict(NEW[:0]).shape == (0,)


@pytest.mark.parametrize("row", ["logistic.lbfgs", "boost.histogram", "knn.brute"])
def test_an_unseen_level_is_a_gap_and_any_column_may_have_gaps(classes, row):
    model = mlbench.refit(classes, row)
    unseen = model.predict_proba(NEW.assign(region="east", owns="perhaps"))
    assert_array_equal(unseen, model.predict_proba(NEW.assign(region=None, owns=None)))
    assert np.isfinite(model.predict_proba(NEW.assign(income=np.nan))).all()
    if row != "boost.histogram":
        commonest = model.predict_proba(NEW.assign(owns="no"))
        assert_array_equal(model.predict_proba(NEW.assign(owns="perhaps")), commonest)


def test_a_row_is_named_by_title_label_or_library(classes):
    assert mlbench.refit(classes, "gradient boosting").estimator.n_iter_ == 5
    assert mlbench.refit(classes, "knn.brute").estimator.n_neighbors == 15
    peer = mlbench.refit(classes, "Logistic, L-BFGS in scikit-learn").estimator
    assert type(peer).__name__ == "LogisticRegression"
    with pytest.raises(InputError, match=r"Did you mean 'svm\.linear'"):
        mlbench.refit(classes, "svm.liner")


def test_a_margin_model_gets_calibrated_probabilities(classes):
    model = mlbench.refit(classes, "svm.linear")
    assert not hasattr(model.estimator, "predict_proba")
    likeliest = model.classes_[model.predict_proba(NEW).argmax(axis=1)]
    assert np.mean(likeliest == NEW.outcome) > 0.9


def test_a_quantity_comes_back_in_its_own_unit_and_test_rows_are_learnt_from(quantities):
    model = mlbench.refit(quantities)
    assert model.training_rows == 2 * ROWS
    assert_allclose(model.predict(NEW), NEW.price, atol=1)
    with pytest.raises(AttributeError, match="no probabilities"):
        model.predict_proba(NEW)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (NEW.drop(columns="region"), "lacks 'region'"),
        (NEW.assign(income="high"), "'income' is nominal here but numeric"),
        (NEW.assign(income=np.where(NEW.id == 3, np.inf, 1)), "row 3, 'income' is infinite"),
        (NEW.assign(region=["west", 4] * 100), "'region' must hold only numbers or text"),
        (NEW.rename(columns={"id": "owns"}), "two columns of the same name"),
        (np.zeros((2, 3)), "matched by name"),
    ],
)
def test_rows_that_cannot_be_predicted_say_why(classes, rows, message):
    with pytest.raises(InputError, match=message):
        mlbench.refit(classes).predict(rows)


def test_data_that_moved_or_changed_is_noticed(tmp_path):
    frame, here, there = loans(100, 0), tmp_path / "loans.csv", tmp_path / "moved.csv"
    frame.to_csv(here, index=False)
    data = {"train": "loans.csv", "target": "outcome", "ignore": ["price"]}
    result = run(tmp_path, "one", {"data": data, "experiments": [{"algorithms": ["tree.c45"]}]})
    expected = mlbench.refit(result).predict(NEW)
    shutil.move(here, there)
    with pytest.raises(InputError, match=r"loans\.csv: .* with --data FILE"):
        mlbench.refit(result)
    assert_array_equal(mlbench.refit(result, data=there).predict(NEW), expected)
    frame.loc[5, "income"] += 1
    frame.to_csv(here, index=False)
    with pytest.raises(InputError, match="not those that the result was measured on"):
        mlbench.refit(result)


def test_rows_of_empty_cells_keep_their_places(classes, tmp_path):
    model, frame = mlbench.refit(classes), NEW[["owns", "region", "income"]][:9].copy()
    frame.iloc[[0, 4, 5]] = None
    text = frame.to_csv(index=False).replace("\n", "\n\n", 3) + ",,\n,,\n"
    (path := tmp_path / "new.csv").write_text(text)
    assert_allclose(model.predict_proba(path), model.predict_proba(frame))


def test_a_file_without_a_header_may_lack_a_target_that_came_first(tmp_path):
    columns, new = ["outcome", "income", "id"], tmp_path / "new.csv"
    loans(100, 0)[columns].to_csv(tmp_path / "bare.csv", index=False, header=False)
    data = {"train": "bare.csv", "target": "x1", "ignore": ["x3"]}
    config = {"data": data, "experiments": [{"algorithms": ["tree.c45"]}]}
    model, found = mlbench.refit(run(tmp_path, "bare", config)), []
    for given in columns, columns[1:]:
        NEW[given].to_csv(new, index=False, header=False)
        found.append(model.predict_proba(new))
    assert_array_equal(*found)
    NEW[["id", *columns]].to_csv(new, index=False, header=False)
    with pytest.raises(InputError, match="4 cells, and the training file's have 3"):
        model.predict(new)


def test_levels_and_dates_are_known_as_pandas_leaves_them(tmp_path):
    days, levels = [f"2024-03-{day:02}" for day in range(1, 29)] * 3, np.repeat([1, 2, 3], 28)
    frame = pd.DataFrame({"day": days, "level": pd.Categorical(levels), "y": levels % 2})
    frame.assign(day=pd.to_datetime(days)).to_parquet(tmp_path / "days.parquet")
    data = {"train": "days.parquet", "keep": ["day", "level"]}
    config = {"data": data, "experiments": [{"algorithms": ["tree.c45"]}]}
    model = mlbench.refit(run(tmp_path, "days", config))
    (new := tmp_path / "new.csv").write_text("day,level\n2024-03-02,2.0\n,3.0\n2024-04-01,\n")
    assert model.predict(new).tolist() == model.predict(pd.read_csv(new)).tolist() == [0, 1, 1]


def test_a_study_needs_a_row_and_sparse_rows_may_be_narrower_or_wider(tmp_path):
    y = np.arange(60) % 2
    for name, X in ("a", np.c_[y, 1 - y, np.arange(60) % 7]), ("b", np.c_[1 - y, y]):
        X = X * np.random.default_rng(0).uniform(1, 2, X.shape)
        dump_svmlight_file(X, 2 * y - 1, str(tmp_path / f"{name}.svm"), zero_based=False)
    config = {"datasets": ["a.svm", "b.svm"], "experiments": [{"algorithms": ["logistic.lbfgs"]}]}
    result = run(tmp_path, "study", config)
    with pytest.raises(InputError, match=r"Give --row one of .*'Logistic, L-BFGS on b\.svm'"):
        mlbench.refit(result)
    for text in "0 1:1\n0 2:1\n", "0 1:1 99:5\n0 2:1\n":
        (new := tmp_path / "new.svm").write_text(text)
        assert mlbench.refit(result, "Logistic, L-BFGS on a.svm").predict(new).tolist() == [1, -1]
        assert mlbench.refit(result, "Logistic, L-BFGS on b.svm").predict(new).tolist() == [-1, 1]
    frame = pd.DataFrame({"x2": [0, 1], "x1": [1, 0]})
    assert mlbench.refit(result, "Logistic, L-BFGS on b.svm").predict(frame).tolist() == [-1, 1]
