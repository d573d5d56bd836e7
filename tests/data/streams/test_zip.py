import io
import sys
from types import SimpleNamespace

import pytest

import mlbench
from tests.data.helping import EVERY_KIND, SVMLIGHT, TABLE, contents, refusal, zipped


@pytest.mark.parametrize("text", [EVERY_KIND, SVMLIGHT, TABLE], ids=["arff", "libsvm", "csv"])
def test_a_zip_of_one_file_is_that_file(write, monkeypatch, text):
    packed = zipped({"data/": "", "data/rows": text, "__MACOSX/data/._rows": "x"})
    plain = contents(mlbench.load(write("rows", text)))
    assert contents(mlbench.load(write("a.zip", packed))) == plain
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(packed)))
    assert contents(mlbench.load("-")) == plain


@pytest.mark.parametrize(
    ("packed", "cause"),
    [
        (zipped({"a.csv": TABLE, "b.csv": TABLE}), "several files: 'a.csv', 'b.csv'"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "Save it as CSV"),
        (zipped({"a.csv": TABLE})[:-30], "cut off or damaged"),
        (zipped({"a.csv": TABLE})[:60] + b"!" + zipped({"a.csv": TABLE})[61:], "damaged"),
    ],
    ids=["several", "workbook", "cut", "damaged"],
)
def test_other_archives_are_refused_with_the_cause(write, packed, cause):
    assert cause in refusal(write("a.zip", packed))
