"""Feed the readers mutated files: each must give a sound dataset or an InputError.

    NUMBA_BOUNDSCHECK=1 python -m tests.data.fuzz arff --seconds 600 --seed 1

Each input is also read with another buffer size and thread count, which must change nothing.
"""

import argparse
import bz2
import gzip
import itertools
import lzma
import random
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse

import mlbench
from mlbench.data.convert.conversion import convert
from mlbench.data.convert.losses import DROPPABLE
from mlbench.data.describe.inspection import inspect_file
from mlbench.data.reader import Hints
from mlbench.errors import InputError
from tests.data.helping import EVERY_KIND, SVMLIGHT, TABLE, bits, reading_with, zipped

KINDS = ("arff", "libsvm", "csv", "mlb", "parquet", "compressed")
DENSE = "@relation r\n@attribute a real\n@attribute b real\n@attribute c {x,y}\n@data\n" + (
    "0,255,x\n1.5,'7',y\r\n123456789012345678901234,4e-324,x\n" * 3
)
SHEET = "Sales, spring\n\nprice,share,dose,day,region,\n" + "".join(
    f'"${at},200.50",−{at}%,{at if at % 5 else "N/K"},{at}/2/2024,{region}\n'
    for at, region in enumerate(['"NA"', '"EU"', "#REF!"] * 5, 1)
)
TEXTS = {
    "arff": [EVERY_KIND, DENSE],
    "libsvm": [SVMLIGHT, "1 0:1 2:3\r\n0 1:1e400\r\n" * 3],
    "csv": [TABLE, "a;b;c\n" + "1,5;2;x\n3;4,25;y\n" * 3, "1\t2\t3\n4\t5\t6\n", SHEET],
}
PIECES = [
    *(bytes([byte]) for byte in b"\n\r\t ,;:{}'\"\\%#?.-+eE019\0\xff\xc3"),
    *(b"\r\n", b"nan", b"inf", b"qid:", b"@data\n", b"@attribute q ", b"{}", b"string", b"date "),
    *(b"\\377", b"9" * 25, b"0" * 40, b"e-330", b"4294967297", b"NA", b"\xef\xbb\xbf", b"\xff" * 4),
    *(text.encode() for text in ("$", "€", "−", "(", ")", '"NA"', ",000", "\u00a0", "sep=;\n")),
]


def samples(kind, folder):
    if kind in TEXTS:
        return [text.encode() for text in TEXTS[kind]]
    texts = [text.encode() for group in TEXTS.values() for text in group]
    if kind == "compressed":
        packers = (lambda text: gzip.compress(text, mtime=0), bz2.compress, lzma.compress)
        streams = [pack(text[:40]) + pack(text[40:]) for pack in packers for text in texts]
        return streams + [zipped({"rows": text}) for text in texts]
    made = []
    for text in texts:
        (folder / "sample").write_bytes(text)
        convert(folder / "sample", folder / f"sample.{kind}", drop=DROPPABLE)
        made.append((folder / f"sample.{kind}").read_bytes())
    return made


def mutate(content, rng, keep_size):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        at, other = rng.randrange(len(content) + 1), rng.randrange(len(content) + 1)
        piece = rng.choice(
            [rng.choice(PIECES), rng.randbytes(1), content[other:][: rng.randrange(40)]]
        )
        if keep_size:
            piece = piece[:4]
            content[at : at + len(piece)] = piece
        elif rng.random() < 0.05:
            del content[at:]
        else:
            content[at : at + rng.choice([0, 0, 1, 1, 2, 10])] = piece * (rng.random() < 0.8)
    return bytes(content)


def outcome(path, format):
    try:
        data = mlbench.load(path, format=format, dtype="float64")
    except InputError as error:
        return str(error)
    assert data.X.shape == (len(data.y), len(data.attributes))
    if sparse.issparse(data.X):
        data.X.check_format(full_check=True)
        cells = bits(data.X.data), data.X.indices.tolist(), data.X.indptr.tolist()
    else:
        cells = bits(data.X)
    return data.X.shape, cells, bits(data.y), data.attributes, data.target, data.labels.shape


def try_input(path, kind, rng):
    """Whether the file was read. Raises on anything but a dataset or an InputError."""
    format = kind if kind != "compressed" and rng.random() < 0.8 else None
    result = outcome(path, format)
    if kind not in ("mlb", "parquet"):
        with reading_with(rng.choice([1, 7, 64]), rng.choice([1, 3])):
            again = outcome(path, format)
        # Of two faults in a CSV file, either may be found first.
        both_refused = isinstance(result, str) and isinstance(again, str)
        assert again == result or (both_refused and kind in ("csv", "compressed")), (result, again)
    try:
        if kind == "mlb":
            mlbench.load(path, format=format)
        if not isinstance(result, str) and result[0][1] < 1000:
            assert inspect_file(path, format, Hints()).summary.rows == result[0][0]
            copy = path.with_name("copy." + rng.choice(["arff", "svm", "csv", "mlb", "parquet"]))
            convert(path, copy, format=format, drop=DROPPABLE)
    except InputError:
        return not isinstance(result, str)
    if not isinstance(result, str) and result[0][1] < 1000 and copy.suffix != ".csv":
        assert len(mlbench.load(copy).y) == result[0][0]
    return not isinstance(result, str)


def fuzz(kind, seed, count=None, seconds=np.inf):
    """Counts of the inputs that were read and refused."""
    counts, deadline = Counter(), time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="error"):
        originals, path = samples(kind, Path(name)), Path(name) / "input"
        for number in itertools.islice(itertools.count(), count):
            rng = random.Random(f"{seed} {number}")
            keep_size = kind not in TEXTS and rng.random() < 0.8
            content = mutate(rng.choice(originals), rng, keep_size)
            path.unlink(missing_ok=True)
            path.write_bytes(content)
            try:
                counts["read" if try_input(path, kind, rng) else "refused"] += 1
            except Exception as error:
                error.add_note(f"{kind} input {number} of seed {seed}: {content!r}")
                raise
            if time.monotonic() > deadline:
                break
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="+", choices=KINDS)
    parser.add_argument("--seconds", type=float, default=np.inf, help="for each kind")
    parser.add_argument("--count", type=int, help="inputs of each kind")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for kind in options.kinds:
        counts = fuzz(kind, options.seed, options.count, options.seconds)
        print(f"{kind}: {counts['read']} read, {counts['refused']} refused", flush=True)
