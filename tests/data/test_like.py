import numpy as np
import pytest
from scipy import sparse

import mlbench
from mlbench.data.convert.conversion import convert
from tests.data.helping import refusal, spelled

TRAIN = "id,tint,size,y\n1,blue,5,no\n2,green,6,yes\n3,red,7,no\n"


@pytest.fixture
def train(write):
    return mlbench.load(write("train.csv", TRAIN), ignore="id", dtype="float32")


@pytest.mark.parametrize("ending", ["csv", "arff", "parquet", "mlb"])
def test_a_second_file_gets_the_training_sets_columns_and_codes(write, tmp_path, train, ending):
    source = write("source.csv", "y,size,other,tint\nyes,1,9,red\nyes,2,9,amber\n")
    convert(source, tmp_path / f"next.{ending}")
    data = mlbench.load(tmp_path / f"next.{ending}", like=train)
    assert (data.X.tolist(), data.y.tolist()) == ([[2, 1], [3, 2]], [1, 1])
    assert (data.X.dtype, spelled(data)[1]) == (np.float32, ["amber", 2, "yes"])


def test_new_rows_need_no_target(write, train):
    data = mlbench.load(write("next.csv", "note,size,tint\n1 kg,1,red\n2 kg,2,red\n"), like=train)
    assert spelled(data) == [["red", 1, None], ["red", 2, None]]


def test_a_column_that_is_lacking_is_named(write, train):
    assert "lacks 'size'" in refusal(write("next.csv", "tint,y\nred,no\n"), like=train)


def test_the_training_files_placeholder_is_missing_even_once(write):
    rows = "".join(f"{cell},a\n" for cell in [*range(20), "n.k.", "n.k."])
    train = mlbench.load(write("train.csv", "v,y\n" + rows))
    data = mlbench.load(write("next.csv", "v,y\nn.k.,a\n$3,a\n"), like=train)
    assert spelled(data) == [[None, "a"], [3, "a"]]


@pytest.mark.parametrize(
    ("rows", "X"), [("1 2:5\n", [[0, 5, 0]]), ("1 0:4 1:5 9:6\n", [[5, 0, 0]])]
)
def test_libsvm_gets_the_training_sets_width_and_base(write, rows, X):
    train = mlbench.load(write("train.svm", "1 1:1 3:1\n"))
    data = mlbench.load(write("next.svm", rows), like=train)
    assert sparse.issparse(data.X)
    assert data.X.toarray().tolist() == X


def test_libsvm_columns_that_training_ignored_are_left_out(write):
    train = mlbench.load(write("train.svm", "1 1:1 3:1\n"), ignore="x1")
    assert mlbench.load(write("next.svm", "1 1:4 2:5\n"), like=train).X.toarray().tolist() == [
        [5, 0]
    ]


def test_the_training_files_decimal_mark_settles_a_doubt(write):
    train = mlbench.load(write("train.csv", "a;b;y\n1.250,5;1;p\n"))
    assert mlbench.load(write("next.csv", "a;b;y\n1.250;1,250;p\n"), like=train).X.tolist() == [
        [1250, 1.25]
    ]
