"""Samples and comparisons that the readers' tests share."""

import contextlib
import io
import zipfile
from unittest import mock

import numpy as np
import pytest
from scipy import sparse

import mlbench
from mlbench.data.formats import lines
from mlbench.data.reader import as_dense
from mlbench.errors import InputError
from mlbench.kernels.parallel import using_threads

EVERY_KIND = r"""% a comment
@relation 'boat yard'
@attribute length numeric
@attribute 'hull colour' {red, 'sea green', "it's"}
@attribute note string
@attribute launched date "yyyy-MM-dd HH:mm"
@attribute sold {no,yes}
@data
4.25,red,'needs paint, 50% done',"1999-12-31 23:59",no
?,'sea green',plain,?,yes,{2.5}
{0 -1e-3,1 'it\'s',2 'two\nlines',4 yes}
12,?,?,"2024-02-29 00:00",? % no buyer yet
{}
"""
SVMLIGHT = """# ranked
+1 qid:4 1:0.5 3:-2e3 10:0.12345678901234567 # first
-1 qid:4 7:1 2:nan

2.5 qid:9
0 qid:9 4:0 12:1.00000000000000011102230246251565404236316680908203125
"""
TABLE = """length,hull colour,launched,note,sold
4.25,red,1999-12-31,"needs paint, ""soon""\",no
NA,sea green,,"two
lines",yes
-1e-3,red,2024-02-29T10:30:00,plain,yes
12,,2024-03-01,plain,no
"""


def bits(values):
    values = as_dense(values) if sparse.issparse(values) else np.asarray(values)
    values = values.astype(np.float64)
    return np.where(np.isnan(values), np.nan, values).view(np.int64).tolist()


def contents(data):
    """All that a dataset holds but its name, in a form that `==` compares bit for bit."""
    extras = [None if a is None else a.tolist() for a in (data.weights, data.groups)]
    shape = data.X.shape, sparse.issparse(data.X)
    return shape, bits(data.X), bits(data.y), tuple(data.attributes), data.target, *extras


def spelled(data):
    """The rows, target last, with text in place of codes and None for what is missing."""
    columns = [*data.attributes, data.target]

    def spell(value, column):
        if np.isnan(value):
            return None
        return column.values[int(value)] if column.kind in ("nominal", "string") else value

    rows = np.column_stack([as_dense(data.X), data.y]).tolist()
    return [list(map(spell, row, columns)) for row in rows]


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def refusal(path, **options):
    """The message, without the file's name."""
    with pytest.raises(InputError) as caught:
        mlbench.load(path, **options)
    assert str(caught.value).startswith(f"{path}:")
    return str(caught.value).removeprefix(f"{path}:")


@contextlib.contextmanager
def reading_with(chunk_bytes, threads):
    with mock.patch.object(lines, "CHUNK_BYTES", chunk_bytes), using_threads(threads):
        yield
