import csv

import arff
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_svmlight_file

import mlbench
from mlbench.data.convert.conversion import convert
from mlbench.errors import InputError
from tests.data.helping import EVERY_KIND, SVMLIGHT, bits, contents, reading_with, spelled

with_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
numbers = st.floats() | st.integers(-300, 300).map(float)
tables = st.integers(2, 5).flatmap(
    lambda width: st.lists(
        st.lists(numbers, min_size=width, max_size=width), min_size=1, max_size=8
    )
)
texts = st.text(st.sampled_from("ab ,;'\"\\%{}?=-\t\n\r\0é1"), max_size=5)


def escaped(text):
    return "'" + "".join(f"\\{ord(letter):03o}" for letter in text) + "'"


@pytest.mark.parametrize(
    "suffix", ["arff", "svm", "csv", "tsv", "parquet", "mlb", "svm.gz", "arff.xz", "csv.bz2"]
)
@with_files
@given(rows=tables, is_sparse=st.booleans())
def test_numbers_come_back_bit_for_bit(write, tmp_path, suffix, rows, is_sparse):
    text = "".join(f"@attribute a{i} real\n" for i in range(len(rows[0]))) + "@data\n"
    for row in rows:
        cells = [f"{i} {value!r}" if is_sparse else repr(value) for i, value in enumerate(row)]
        text += ("{%s}\n" if is_sparse else "%s\n") % ",".join(cells)
    with reading_with(40, 1):
        convert(write("source", text), tmp_path / f"copy.{suffix}")
    data = mlbench.load(tmp_path / f"copy.{suffix}")
    assert bits(data.X) == bits([row[:-1] for row in rows])
    assert bits(data.y) == bits([row[-1] for row in rows])


@pytest.mark.parametrize("suffix", ["arff", "parquet", "mlb"])
@with_files
@given(words=st.lists(texts, min_size=1, max_size=5, unique=True))
def test_any_text_comes_back(write, tmp_path, suffix, words):
    labels = ",".join(map(escaped, words))
    text = f"@attribute {escaped(words[0])} string\n@attribute y {{{labels}}}\n@data\n"
    source = write("source", text + "".join(f"{escaped(w)},{escaped(w)}\n" for w in words))
    with reading_with(40, 1):
        convert(source, tmp_path / f"copy.{suffix}")
    assert spelled(mlbench.load(source)) == [[word, word] for word in words]
    assert contents(mlbench.load(tmp_path / f"copy.{suffix}")) == contents(mlbench.load(source))


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
@with_files
@given(words=st.lists(texts.map(lambda text: text.strip(" \t\0") + "b"), min_size=1, max_size=5))
def test_text_comes_back_from_csv(write, tmp_path, suffix, words):
    text = "@attribute a real\n@attribute y string\n@data\n1,word\n"
    source = write("source", text + "".join(f"1,{escaped(word)}\n" for word in words))
    convert(source, tmp_path / f"copy.{suffix}")
    assert spelled(mlbench.load(tmp_path / f"copy.{suffix}")) == spelled(mlbench.load(source))


@pytest.mark.parametrize(
    ("text", "suffix"),
    [(EVERY_KIND, "arff"), (SVMLIGHT, "svm"), ("1 0:0 1:2 5:0", "svm")],
    ids=range(3),
)
def test_a_format_keeps_all_of_its_own(write, tmp_path, text, suffix):
    source = write("source", text)
    convert(source, tmp_path / "between.mlb")
    convert(tmp_path / "between.mlb", tmp_path / f"copy.{suffix}")
    assert contents(mlbench.load(tmp_path / f"copy.{suffix}")) == contents(mlbench.load(source))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_tables_keep_labels_and_dates(write, tmp_path, suffix):
    source = write("source", EVERY_KIND.replace("{}", ""))
    convert(source, tmp_path / f"copy.{suffix}", drop=["weights"])
    assert spelled(mlbench.load(tmp_path / f"copy.{suffix}")) == spelled(mlbench.load(source))


def test_other_readers_accept_what_is_written(write, tmp_path):
    source = write("a.csv", 'a b,c,d,y\n1.5,,0,it\'s\n0,2,0,"50%, or so"\n')
    convert(source, tmp_path / "a.arff")
    convert(source, tmp_path / "a.svm", drop=["labels"])
    assert arff.loads((tmp_path / "a.arff").read_text())["data"] == spelled(mlbench.load(source))
    X, y = load_svmlight_file(tmp_path / "a.svm")
    assert (bits(X.toarray()), y.tolist()) == (bits([[1.5, np.nan, 0], [0, 2, 0]]), [1, 0])


@pytest.mark.parametrize("rows", ["4,1\n2,-1", "{}\n{0 2,1 -1}"], ids=["dense", "sparse"])
def test_labels_that_are_numbers_go_into_libsvm_as_those_numbers(write, tmp_path, rows):
    source = write("source", f"@attribute a {{4,2}}\n@attribute y {{1,-1}}\n@data\n{rows}")
    convert(source, tmp_path / "a.svm")
    assert (tmp_path / "a.svm").read_text() == "1 1:4\n-1 1:2\n"


@pytest.mark.parametrize(
    ("text", "name", "losses"),
    [
        (EVERY_KIND, "a.svm", "weights,labels,strings,dates"),
        (EVERY_KIND, "a.csv", "weights,strings"),
        (EVERY_KIND, "a.parquet", "weights"),
        (SVMLIGHT, "a.arff", "groups"),
        ("@attribute y {' a',b}\n@data\nb", "a.csv", "labels"),
        ("@attribute y {1,01}\n@data\n01", "a.csv", "labels"),
        ("a,y\n2024-01-01T00:00:00.000001,1\n", "a.arff", "dates"),
    ],
    ids=range(7),
)
def test_a_loss_is_refused_until_it_is_accepted(write, text, name, losses):
    source, old = write("source", text), write(name, "precious")
    for accepted in ([], losses.split(",")[1:]):
        with pytest.raises(
            InputError, match=f"--drop {losses if not accepted else losses.split(',')[0]} "
        ):
            convert(source, old, drop=accepted)
    assert old.read_text() == "precious"
    convert(source, old, drop=losses.split(","))
    assert len(mlbench.load(old).y) == len(mlbench.load(source).y)


def test_a_label_na_and_a_missing_label_stay_apart_in_csv(write, tmp_path):
    for rows in ("1,NA\n2,EU\n3,?", "1,AS\n2,EU\n3,?"):
        source = write("source", "@attribute a real\n@attribute y {NA,EU,AS}\n@data\n" + rows)
        convert(source, tmp_path / "a.csv")
        assert (
            mlbench.load(tmp_path / "a.csv").labels.tolist() == mlbench.load(source).labels.tolist()
        )


def test_names_that_are_numbers_stay_a_header(write, tmp_path):
    source = write("source", "@attribute 5 real\n@attribute 2.5 real\n@data\n1,2")
    convert(source, tmp_path / "a.csv")
    assert contents(mlbench.load(tmp_path / "a.csv")) == contents(mlbench.load(source))


def test_formulas_stay_text_in_a_spreadsheet(write, tmp_path):
    source = write(
        "source", "@attribute =A1 real\n@attribute y {=1+1,@x,-,-5}\n@data\n-1,=1+1\n2,@x\n3,-"
    )
    convert(source, tmp_path / "a.csv")
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert rows == [["'=A1", "y"], ["-1", "'=1+1"], ["2", "'@x"], ["3", "-"]]
    assert spelled(mlbench.load(tmp_path / "a.csv")) == spelled(mlbench.load(source))


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("1 1:1\n1 oops\n", "a.mlb", "source:2: "),
        ("1 200000000:1\n", "a.csv", "over the limit"),
        ("1 200000000:1\n", "a.arff", "over the limit"),
        ("1 1:1\n", "a.xlsx", "shows no format"),
        ("1 1:1\n", "a.mlb.gz", "uncompressed"),
        ("1 1:1\n", "absent/a.svm", "no folder"),
    ],
)
def test_a_failure_leaves_no_file_behind(write, tmp_path, text, name, cause):
    with pytest.raises(InputError, match=cause):
        convert(write("source", text), tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["source"]


def test_the_input_is_never_overwritten(write):
    source = write("a.svm", "1 1:1 # a comment\n")
    with pytest.raises(InputError, match="is the input too"):
        convert(source, source)
