import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from mlbench.data.dataset import Attribute, Dataset
from mlbench.data.prepared import PreparedData
from mlbench.errors import InputError
from mlbench.experiment.config.model import Data
from mlbench.experiment.prepare.sources import load_prepared
from mlbench.tasks.registry import find_task

COLUMNS = (
    Attribute("id", "string", ("a",)),
    Attribute("size"),
    Attribute("colour", "nominal", ("r", "g", "b")),
)


def rows(y, size=1.0, is_sparse=False):
    X = np.tile([0, size, 2], (len(y), 1))
    X, weights = sparse.csr_array(X) if is_sparse else X, np.arange(len(y), dtype=float)
    return Dataset(X, np.array(y, float), COLUMNS, Attribute("label"), weights), None


def material(classify=True, **params):
    return load_prepared(
        Data(generate=f"{__name__}:rows", params=params),
        0,
        find_task("classify" if classify else "cluster"),
    )


def test_what_is_left_out_is_said():
    found, notes = material(y=[-1, np.nan, 7])
    assert_array_equal(found.train.X, [[1, 2], [1, 2]])
    assert (found.train.y.tolist(), found.train.weights.tolist()) == ([0, 1], [0, 2])
    assert found.nominal == {1: 3}
    assert notes == [
        "Text and date columns are left out: 'id'. To keep it: --keep id, or `keep` in a config.",
        "Rows with no label are left out: 1.",
    ]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"y": [1, 1]}, "only one class"),
        ({"y": []}, "no rows"),
        ({"y": list(np.arange(50) / 7)}, "50 values in 50 rows, so it is not a class"),
        ({"y": [0, 1], "size": np.inf}, "infinite"),
    ],
)
def test_unusable_data_is_refused_with_the_cause(params, message):
    with pytest.raises(InputError, match=message):
        material(**params)


def test_clustering_needs_no_classes():
    assert len(material(classify=False, y=[np.nan, 0.5])[0].train.y) == 2


@pytest.mark.parametrize("is_sparse", [False, True])
def test_workers_read_what_was_stored_and_the_hash_follows_the_content(tmp_path, is_sparse):
    stored = material(y=[0, 1], is_sparse=is_sparse)[0]
    stored.save(tmp_path / "a")
    read = PreparedData.load(tmp_path / "a")
    assert (sparse.issparse(read.train.X), read.nominal) == (is_sparse, stored.nominal)
    assert read.digest() == stored.digest()
    assert material(y=[0, 1], size=2, is_sparse=is_sparse)[0].digest() != stored.digest()


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("a.csv", 'a,b,y\n1,2,"p\nq"\n\n3,-inf,r\n', "5: in 'b'"),
        ("a.svm", "# note\n0 1:1\n\n1 1:2 3:inf\n", "4: in 'x3'"),
        (
            "a.arff",
            "@attribute a real\n@attribute y real\n@data\n1,0\n% note\ninf,1\n",
            "6: in 'a'",
        ),
    ],
    ids=["csv", "libsvm", "arff"],
)
def test_an_unusable_value_is_refused_at_its_line_and_column(tmp_path, name, text, place):
    (path := tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}:{place}, a value is infinite"):
        load_prepared(Data(train=path), 0, find_task("classify"))
    path.write_text(text.replace("inf", "1e50"))
    with pytest.raises(InputError, match=f"{name}:{place}, .*too large for float32"):
        load_prepared(Data(train=path, dtype="float32"), 0, find_task("classify"))


def test_hashed_features_take_memory_for_their_values_only(tmp_path):
    (tmp_path / "a.svm").write_text("0 7:1 200000000:2\n1 9:3\n")
    (tmp_path / "b.svm").write_text("0 7:4 100000000:5\n")
    tracemalloc.start()
    found, _ = load_prepared(
        Data(train=tmp_path / "a.svm", test=tmp_path / "b.svm"), 0, find_task("classify")
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.train.X.toarray().tolist() == [[1, 0, 0, 2], [0, 3, 0, 0]]
    assert found.test.X.toarray().tolist() == [[4, 0, 5, 0]]
    assert peak < 150e6
