"""Measure the readers' speed and memory on MNIST, and print each figure beside its target.

    python benchmarks/readers.py

It needs about 4 GB in the temporary folder, and exits with 1 if a target is missed.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

import mlbench
from mlbench.data.convert.conversion import convert
from mlbench.data.convert.outline import read_outline
from mlbench.data.dataset import Dataset
from mlbench.data.formats import registry as formats
from mlbench.data.formats.in_memory import MemoryReader
from mlbench.data.named.mnist import read_pixels
from mlbench.results.readers import ReaderRun
from mlbench.runner.reader_comparison import time_reader

REPEATS = 3
# Runs a command, then reports its peak memory and its time apart from starting up and compiling.
MEASURED_COMMAND = """
import contextlib, json, sys, time
from numba.core import event
from mlbench.cli.app import app
from mlbench.data.convert import conversion
from mlbench.data.describe import inspection
import mlbench.report.content.data_file
compiling = []
start = time.perf_counter()
with event.install_timer("numba:compiler_lock", compiling.append):
    with contextlib.redirect_stdout(sys.stderr):
        app(sys.argv[1:], standalone_mode=False)
print(json.dumps([time.perf_counter() - start - sum(compiling), inspection.process_peak_bytes()]))
"""
missed = []


def show(what: str, figure: float, bound: str, target: float, unit: str, detail: str) -> None:
    met = figure >= target if bound == ">=" else figure <= target
    missed.extend([] if met else [what])
    goal = f"{bound} {target:g}{unit}"
    print(f"{what:<46}{figure:>7.2f}{unit:<4}{goal:<10}{'ok' if met else 'MISSED':<7}{detail}")
    sys.stdout.flush()


def write(data: Dataset, path: Path) -> Path:
    reader, format = MemoryReader(data, "named"), formats.format_of_suffix(path.name)
    with path.open("wb") as file:
        formats.writer_function(str(format))(file, read_outline(reader), reader.blocks())
    return path


def make_files(folder: Path, rows: int) -> tuple[Path, Path, Path]:
    """Integer pixels as ARFF, and scaled ones as LIBSVM with 6 and with 17 digits."""
    pixels, digits = (part[:rows] for part in read_pixels("train"))
    data = replace(mlbench.load("mnist:test"), y=digits.astype(float))
    arff = write(replace(data, X=pixels.astype(float)), folder / "integers.arff")
    paths = folder / "six.svm", folder / "seventeen.svm"
    for path, precision in zip(paths, (6, 17)):
        values = [f"{level / 255:.{precision}g}" for level in range(256)]
        pairs = np.array([[f"{i + 1}:{v}" for v in values] for i in range(784)], dtype=object)
        with path.open("w") as file:
            for image, digit in zip(pixels, digits):
                (lit,) = image.nonzero()
                print(digit, " ".join(pairs[lit, image[lit]]), file=file)
    return arff, *paths


def timed_read(reader: str, path: Path) -> ReaderRun:
    format = formats.format_of_suffix(path.name)
    job = {"path": str(path), "format": format, "compression": None, "sparse": False}
    result = time_reader(reader, job, timeout=600)
    if result.status != "ok":
        sys.exit(f"{reader} on {path.name}: {result.note}")
    return result


def median_seconds(action: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        result = action()  # noqa: F841 - freeing it is no part of the time
        return time.perf_counter() - start

    once()
    return statistics.median(once() for _ in range(2 * REPEATS - 1))


def measure_loading(path: Path, what: str, peer: str, target: float) -> None:
    ours, theirs = median_seconds(lambda: mlbench.load(path)), timed_read(peer, path).seconds or 0
    detail = f"{ours:.3f} s, {path.stat().st_size / 1e6 / ours:.0f} MB/s; {theirs:.2f} s"
    show(f"load, {what}, against {peer}", theirs / ours, ">=", target, "x", detail)
    data = mlbench.load(path)
    X = data.X
    arrays = [X] if isinstance(X, np.ndarray) else [X.data, X.indices, X.indptr]
    size, peak = (
        sum(a.nbytes for a in [*arrays, data.y]),
        timed_read("mlbench", path).peak_memory_bytes or 0,
    )
    detail = f"{peak / 1e6:.0f} MB for {size / 1e6:.0f} MB"
    show("  peak memory over the arrays returned", peak / size, "<=", 1.5, "x", detail)
    copy = path.with_suffix(".mlb")
    convert(path, copy)
    seconds, detail = (
        median_seconds(lambda: mlbench.load(copy)),
        f"{copy.stat().st_size / 1e6:.0f} MB",
    )
    show("  opening its .mlb copy", seconds * 1e3, "<=", 20, " ms", detail)
    copy.unlink()


def run_command(*arguments: object) -> tuple[float, float, int]:
    """The command's seconds in all, its seconds at work, and its peak memory."""
    start = time.perf_counter()
    command = [sys.executable, "-c", MEASURED_COMMAND, *map(str, arguments)]
    working, peak = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return time.perf_counter() - start, working, peak


def measure_scaling(path: Path) -> None:
    large, copy = path.with_stem("large"), path.with_suffix(".mlb")
    with path.open("rb") as source, large.open("wb") as file:
        while path.suffix == ".arff" and (line := source.readline()):
            file.write(line)
            if line == b"@data\n":
                break
        start = source.tell()
        for _ in range(10):
            source.seek(start)
            shutil.copyfileobj(source, file)
    text = path.with_name("copy.svm")
    jobs = [("load", []), ("convert", [copy])] + [("convert", [text])] * (path.suffix == ".arff")
    for command, rest in jobs:
        small, big = (
            np.median([run_command(command, file, *rest) for _ in range(repeats)], axis=0)
            for file, repeats in ((path, REPEATS), (large, 1))
        )
        what = f"mlbench {command}, 10x the {' to '.join(f.suffix for f in [path, *rest])}"
        detail = f"{small[0]:.2f} s, {big[0]:.2f} s ({big[1] / small[1]:.1f}x without start-up)"
        show(f"{what}: time", big[0] / small[0], "<=", 11, "x", detail)
        detail = f"{small[2] / 1e6:.0f} MB, {big[2] / 1e6:.0f} MB"
        show(f"{what}: memory", big[2] / small[2], "<=", 1.1, "x", detail)
        for written in rest:
            written.unlink()
    large.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=60_000, help="use fewer rows, for a trial")
    with tempfile.TemporaryDirectory() as folder:
        arff, six, seventeen = make_files(Path(folder), parser.parse_args().rows)
        measure_loading(six, "6-digit LIBSVM", "scikit-learn", 10)
        measure_loading(seventeen, "17-digit LIBSVM", "scikit-learn", 5)
        seventeen.unlink()
        measure_loading(arff, "integer ARFF", "liac-arff", 30)
        measure_scaling(six)
        measure_scaling(arff)
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
