import json
import mmap
import zipfile

import numpy as np
import pytest

import mlbench
from mlbench.data.convert.conversion import convert
from tests.data.helping import EVERY_KIND, SVMLIGHT, bits, contents, refusal


@pytest.fixture
def binary(write, tmp_path):
    def binary(text):
        convert(write("source", text), tmp_path / "a.mlb")
        return tmp_path / "a.mlb"

    return binary


def rewritten(path, **changes):
    """A copy with other arrays, or another `header`, in place of its own."""
    with np.load(path) as old, zipfile.ZipFile(path.with_stem("changed"), "w") as new:
        header = json.loads(old["header.json"]) | changes.pop("header", {})
        new.writestr("header.json", json.dumps(header))
        for name in set(old.files) - {"header.json"}:
            with new.open(f"{name}.npy", "w") as member:
                np.save(member, changes.get(name, old[name]))
    return path.with_stem("changed")


def test_numpy_alone_opens_it(binary):
    with np.load(binary("3 1:5 3:7\n4 2:9\n"), allow_pickle=False) as arrays:
        assert json.loads(arrays["header.json"])["version"] == 1
        found = [arrays[name].tolist() for name in ("data", "indices", "indptr", "y")]
    assert found == [[5, 7, 9], [0, 2, 1], [0, 2, 3], [3, 4]]


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ("1 255", "uint8"),
        ("-128 127", "int8"),
        ("1 256", "uint16"),
        ("-1 128", "int16"),
        ("1 4294967295", "uint32"),
        ("-1 16777217", "int32"),
        ("1 0.5", "float32"),
        ("1 nan", "float32"),
        ("1 inf", "float32"),
        ("1 -0", "float32"),
        ("0.5 16777217", "float64"),
        ("1 0.1", "float64"),
        ("1 1e300", "float64"),
    ],
)
def test_the_narrowest_exact_type_is_stored(binary, values, dtype):
    path = binary("".join(f"0 1:{value}\n" for value in values.split()))
    assert mlbench.load(path).X.dtype == dtype
    assert bits(mlbench.load(path).X) == bits([[float(value)] for value in values.split()])
    assert mlbench.load(path, dtype="float64").X.dtype == np.float64


def test_loading_maps_the_file_and_never_changes_it(binary):
    path = binary("a,b,c\n1,2,3\n4,5,6\n")
    X = owner = mlbench.load(path).X
    while isinstance(owner, np.ndarray):
        owner = owner.base
    assert isinstance(owner.obj, mmap.mmap)
    assert X.ctypes.data % 64 == 0
    X[0, 0] = 9
    assert mlbench.load(path).X.tolist() == [[1, 2], [4, 5]]


@pytest.mark.parametrize("text", [EVERY_KIND, SVMLIGHT], ids=["arff", "libsvm"])
@pytest.mark.parametrize("dtype", [None, "float64"])
def test_nothing_is_lost(binary, write, text, dtype):
    assert contents(mlbench.load(binary(text), dtype=dtype)) == contents(
        mlbench.load(write("b", text))
    )


def test_a_file_cut_off_anywhere_is_refused(binary, write):
    whole = binary(SVMLIGHT).read_bytes()
    for size in [*range(1, len(whole), 37), len(whole) - 1]:
        assert "truncated" in refusal(write("cut.mlb", whole[:size]))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"header": {"version": 2}}, "Upgrade mlbench"),
        ({"header": {"target": {"name": "y", "kind": "nominal", "values": ["p"]}}}, "codes"),
        ({"y": np.array([{}, {}])}, "not a plain array"),
        ({"y": np.zeros(3)}, "shape"),
        ({"indices": np.array([0, 3, 1], np.int32)}, "indices"),
        ({"indices": np.array([0, -1, 1], np.int32)}, "indices"),
        ({"indptr": np.array([0, 4, 3], np.int32)}, "row starts"),
    ],
    ids=range(7),
)
@pytest.mark.parametrize("dtype", [None, "float64"])
def test_unsound_files_are_refused(binary, changes, cause, dtype):
    assert cause in refusal(rewritten(binary("3 1:5 3:7\n4 2:9\n"), **changes), dtype=dtype)


def test_another_zip_file_is_named_as_such(tmp_path):
    np.savez(tmp_path / "a.npz", a=[1])
    assert "ZIP archive" in refusal(tmp_path / "a.npz")
