from datetime import datetime

import arff
import numpy as np
import pytest
from scipy import sparse

import mlbench
from mlbench.data import limits
from mlbench.data.dataset import Attribute
from tests.data.helping import EVERY_KIND, contents, refusal, spelled

HEADER = "@relation r\n@attribute a real\n@attribute b real\n@attribute c {x,'y z'}\n@data\n"
ROWS = [[1, 2, "x"], [3, 4, "y z"]]


def one_column(kind, *rows):
    return "\n".join(["@relation r", f"@attribute a {kind}", "@data", *rows])


def test_every_kind_of_attribute_and_row(write):
    data = mlbench.load(write("a.arff", EVERY_KIND))
    assert spelled(data) == [
        [4.25, "red", "needs paint, 50% done", 946684740, "no"],
        [None, "sea green", "plain", None, "yes"],
        [-0.001, "it's", "two\nlines", 0, "yes"],
        [12, None, None, 1709164800, None],
        [0, "red", "", 0, "no"],
    ]
    assert data.weights.tolist() == [1, 2.5, 1, 1, 1]
    assert data.labels.tolist() == ["no", "yes", "yes", None, "no"]
    assert (data.name, data.target) == ("boat yard", Attribute("sold", "nominal", ("no", "yes")))
    assert isinstance(data.X, sparse.csr_array)


def test_dense_rows_equal_a_plain_reader(write):
    rng = np.random.default_rng(0)
    cells = rng.choice(["0", "7", "255", "-3", "0.25", "1e5", "?", "123456789012345678"], (300, 9))
    text = "@relation r\n" + "".join(f"@attribute a{i} real\n" for i in range(9)) + "@data\n"
    text += "\n".join(map(",".join, cells))
    data = mlbench.load(write("a.arff", text))
    assert spelled(data) == arff.loads(text)["data"]
    assert (data.X.dtype, data.X.flags.c_contiguous, data.weights) == (np.float64, True, None)


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "1,2,x,\n3,4,'y z',\n",
        HEADER + '1 2\tx\n3,,4 ,  "y z" \n',
        HEADER + "\n% note\n1,2,'x' % note\n\n'3',4,'y\\040z'",
        HEADER.replace("@data\n", "@DATA ") + "1,2,x\n3,4,'y z'\n",
        HEADER.replace("a real", "a INTEGER [0,9] % it's").replace("c {", "c{")
        + "1,2,x\n3,4,'y z'",
        HEADER.replace("'}", "'} {2}").replace("b real", "b real {3}") + "1,2,x\n3,4,'y z'",
        "\ufeff" + (HEADER + "1,2,x\n3,4,'y z'\n").replace("\n", "\r\n"),
        (HEADER + "1,2,x\n3,4,'y z'\n").replace("\n", "\r"),
        b"% \x93curly\x94\n" + HEADER.encode() + b"1,2,x % \xe9\n3,4,'y z'\n",
        HEADER + "{0 1,1 2}\n{0 3, 1 4, 2 'y z'}\n",
    ],
    ids=range(10),
)
def test_spellings_that_weka_reads(write, text):
    assert spelled(mlbench.load(write("a.arff", text))) == ROWS


@pytest.mark.parametrize(
    ("kind", "cell", "value"),
    [
        ("integer", "2.7", 2.7),
        ("real", "NaN", None),
        ("real", "-Infinity", -np.inf),
        ("{'?',b}", "'?'", "?"),
        ("{'',b}", "''", ""),
        ("{}", "?", None),
        ("{é,b}", r"'\351'", "é"),
        ("string", "'?'", "?"),
        ("string", r"a\nb", r"a\nb"),
        ("string", r"'\t\\\'\"\%\101\j\u00e9'", "\t\\'\"%Aju00e9"),
    ],
)
def test_cells(write, kind, cell, value):
    assert spelled(mlbench.load(write("a.arff", one_column(kind, cell)))) == [[value]]


@pytest.mark.parametrize(
    ("pattern", "cell", "moment"),
    [
        ("", "2001-04-03T12:13:14", "2001-04-03T12:13:14Z"),
        ("yyyy", "1817", "1817-01-01T00:00Z"),
        ("yyyyMMdd", "20010403", "2001-04-03T00:00Z"),
        ("'yy-MM-dd HH:mm z'", "'99-01-31 00:01 +0430'", "1999-01-31T00:01+04:30"),
        ("'yyyy-MM-dd HH:mm:ss.SSS Z'", "'2004-12-01 23:59:01.250 UTC'", "2004-12-01T23:59:01.25Z"),
        ("'EEE, d MMM yyyy h:mm a'", "'Tue, 3 Apr 2001 12:05 AM'", "2001-04-03T00:05Z"),
    ],
)
def test_dates_are_utc_seconds(write, pattern, cell, moment):
    data = mlbench.load(write("a.arff", one_column(f"date {pattern}", cell)))
    assert data.y.tolist() == [datetime.fromisoformat(moment).timestamp()]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,2", "2 values"),
        ("1,,x", "'x' is not a number"),
        ("1,2,x,4", "more values"),
        ("1,2,y z", "'y' is not a value of 'c'"),
        ("1,2,X", "Did you mean 'x'?"),
        ("1f,2,x", "'1f' is not a number"),
        ("1,2,'x", "not closed"),
        ("1,2,it's", "middle of a value"),
        ("1,2,'it''s'", "middle of a value"),
        ("{1 1,0 2}", "must ascend"),
        ("{1 1,1 2}", "must ascend"),
        ("{3 1}", "past the last attribute"),
        ("{99999999999999999999999 1}", "past the last attribute"),
        ("{0}", "no value"),
        ("{a 1}", "index"),
        ("{0 1", "no closing brace"),
        ("1,2,x}", "out of place"),
        ("1,2,x,{-1}", "row weight"),
        ("1,2,x,{2} 3", "out of place"),
        ("1,2,\udce9", "UTF-8"),
    ],
)
def test_bad_rows_are_refused_at_their_line(write, row, cause):
    text = f"{HEADER}1,2,x\r\n% note\n{row}\n1,2,x\n".encode(errors="surrogateescape")
    message = refusal(write("a.arff", text))
    assert message.startswith("8: ")
    assert cause in message


@pytest.mark.parametrize(
    ("text", "start"),
    [
        (one_column("float"), "2: 'float' is not a type"),
        (one_column("{p,q,'p'}"), "2: 'a' declares the label 'p' twice"),
        (one_column("{p,q"), "2: the labels of 'a' need a closing brace"),
        (one_column("relational"), "2: 'a' is a relational attribute"),
        (one_column("real\n@attribute a real"), "3: 'a' is declared already, on line 2"),
        (one_column("date yyyy-ww"), "2: the date pattern 'yyyy-ww' cannot be read"),
        (one_column("date yyyy-MM-dd", "2023-02-30"), "4: in 'a', '2023-02-30' is not a date"),
        (one_column("{}", "{}"), "2: 'a' has no labels"),
        (one_column(""), "2: an @attribute needs a name and then a type"),
        ("@relation r\n@data\n", "2: no @attribute"),
        ("@relation r\n@attribute a real\n", "2: the file ends before its @data"),
        ("@relation r\n@attribute a real\n1\n", "3: expected @attribute or @data"),
    ],
    ids=range(12),
)
def test_bad_declarations_are_refused_at_their_line(write, text, start):
    assert refusal(write("a.arff", text)).startswith(start)


def test_a_header_alone_is_an_empty_dataset(write):
    assert mlbench.load(write("a.arff", HEADER)).X.shape == (0, 2)


def test_labels_shared_by_many_columns_keep_each_columns_codes(write):
    labels = [f"v{i}" for i in range(40)]
    header = "".join(f"@attribute a{i} {{{','.join(np.roll(labels, i))}}}\n" for i in range(40))
    data = mlbench.load(write("a.arff", f"@relation r\n{header}@data\n" + "v0," * 40))
    assert [*data.X[0], *data.y] == list(range(40))


def test_an_ignored_date_need_not_be_readable(write):
    plain = write("a.arff", one_column("real", "1"))
    odd = write("b.arff", one_column("real\n@attribute week date ww", "1,52"))
    assert contents(mlbench.load(odd, ignore=["week"])) == contents(mlbench.load(plain))


def test_too_many_attributes_are_refused(write, monkeypatch):
    monkeypatch.setattr(limits, "ARFF_ATTRIBUTES", 2)
    assert refusal(write("a.arff", HEADER)).startswith("4: this attribute is over the limit")
