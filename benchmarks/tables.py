"""Our best variant against the fastest peer, for eight kinds of work on each table of a folder.

    python benchmarks/tables.py FOLDER [NAME ...] [--task regress] --results DIR

Each table is one `mlbench run`, so every peer runs at its best. A quarter of the rows is held out,
numeric columns are standardised, and nominal ones are one-hot. LIBSVM files are taken for word
counts, and become tf-idf. A result that is already in DIR is used again. Regression ends with
a generated problem that has far more columns than rows, for the linear models alone.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import yaml
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import TfidfTransformer

import mlbench
from mlbench.report.naming import library_title
from mlbench.report.numbers import factor
from mlbench.results import storage
from mlbench.results.analysis.accuracy import paired_test
from mlbench.results.analysis.timing import is_busy, median_time
from mlbench.results.record import CaseResult, Result
from mlbench.tasks.registry import find_task

MOST_ROWS = 50_000
K_MEANS = ["kmeans.lloyd", "kmeans.hamerly", "kmeans.elkan"]
SEARCHES = ["knn.brute", "knn.filtered", "knn.kd_tree"]
WIDE = {"rows": 1200, "columns": 15_000}
NOT_FOR_TEXT = {"RBF SVM, C = 4", "k-means, k = 100"}


class Cell(NamedTuple):
    speedup: float
    marks: str
    ours: CaseResult
    peer: CaseResult


def class_work(rows: int, classes: int) -> dict[str, tuple]:
    alpha = (2 if classes == 2 else 1) / rows
    return {
        "Logistic, C = 1": (["logistic.lbfgs", "logistic.newton"], {"alpha": alpha}),
        "Linear SVM, C = 1": (["svm.newton", "svm.linear"], {"C": 1}),
        "One tree": ([{"name": "tree.c45", "params": {"prune": False}}, "tree.cart"], {}),
        "Forest, 100 trees": (["forest.random"], {}),
        "5-NN": (SEARCHES, {"n_neighbors": 5}),
        "RBF SVM, C = 4": (["svm.smo"], {"C": 4}),
        "k-means, k = 10": (K_MEANS, {"n_clusters": 10}),
        "k-means, k = 100": (K_MEANS, {"n_clusters": 100}),
    }


def quantity_work(rows: int, is_wide: bool = False) -> dict[str, tuple]:
    linear = {
        "Ridge": (["linear.ridge"], {"alpha": 1 / rows}),
        "Elastic net": (["linear.elastic_net"], {"alpha": 0.05 if is_wide else 0.002}),
    }
    others = {
        "One tree": (["tree.cart"], {}),
        "Forest, 50 trees": (["forest.random"], {"n_estimators": 50}),
        "Extra trees, 50": (["forest.extra"], {"n_estimators": 50}),
        "5-NN": (SEARCHES, {"n_neighbors": 5}),
        "RBF SVM, C = 1": (["svm.smo"], {}),
        "Random features": (["svm.rks"], {}),
    }
    return linear if is_wide else linear | others


def experiments(work: dict[str, tuple], is_text: bool = False) -> list[dict]:
    scale = "none" if is_text else "standard"
    return [
        {"name": name, "scale": scale, "algorithms": algorithms, "params": params}
        for name, (algorithms, params) in work.items()
        if not (is_text and name in NOT_FOR_TEXT)
    ]


def run(config: dict, out: Path, options: argparse.Namespace) -> None:
    config |= {
        "name": out.stem,
        "task": options.task,
        "libraries": ["mlbench", "sklearn", "onedal", "pykdtree", "scipy"],
        "baseline": "fastest",
        "repeats": options.repeats,
        "timeout": options.timeout,
        "trace": False,
    }
    run_config(config, out)


def run_config(config: dict, out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "config.yaml")).write_text(yaml.safe_dump(config))
        command = [sys.executable, "-m", "mlbench.cli", "run", path, "--out", out]
        subprocess.run(command, stdout=sys.stderr, check=False)


def run_table(file: Path, out: Path, options: argparse.Namespace) -> None:
    """A table that was not asked for by name is passed over if its target is of another kind."""
    data, is_text = mlbench.load(file), ".svm" in file.suffixes
    y = data.y[~np.isnan(data.y)]
    if not (options.names or find_task(options.task).suits(data.target, y)):
        return
    rows = min(len(y) * 3 // 4, MOST_ROWS)
    work = quantity_work(rows) if options.task == "regress" else class_work(rows, len(np.unique(y)))
    with tempfile.TemporaryDirectory() as scratch:
        if is_text:
            file = Path(scratch, f"{out.stem}.svm")
            dump_svmlight_file(TfidfTransformer().fit_transform(data.X), data.y, str(file))
        config = {
            "data": {"train": str(file.absolute()), "copies": "allow"},
            "experiments": experiments(work, is_text),
        }
        run(config | ({"rows": [rows]} if rows == MOST_ROWS else {}), out, options)


def run_wide(out: Path, options: argparse.Namespace) -> None:
    data = {"generate": "mlbench.data.generated:few_causes", "params": WIDE}
    work = quantity_work(WIDE["rows"] * 3 // 4, is_wide=True)
    run({"data": data, "experiments": experiments(work)}, out, options)


def seconds(case: CaseResult, result: Result) -> float:
    """For fit and predict together. A case that timed out took at least the limit."""
    return (median_time(case, "total") or 0) if case.measured else result.config.timeout


def errs_more(ours: CaseResult, peer: CaseResult, result: Result) -> bool:
    if not (ours.measured and peer.measured and ours.task_entry.is_supervised):
        return False
    test = paired_test(ours, result)
    return bool(test and ours.score > peer.score and test(ours, peer) < 0.05)


def cells(result: Result) -> dict[str, Cell]:
    """The fastest peer, against our fastest variant whose error is not clearly higher, if any."""
    found = {}
    for name in dict.fromkeys(case.configured_experiment for case in result.rows):
        cases = [case for case in result.rows if case.configured_experiment == name]
        cases = [case for case in cases if case.measured or case.status == "timeout"]
        cases.sort(key=lambda case: seconds(case, result))
        peer = next(case for case in cases if case.library != "mlbench")
        own = [case for case in cases if case.library == "mlbench"]
        ours = min(own, key=lambda case: errs_more(case, peer, result))
        marks = ">" * (not peer.measured) + "?" * any(
            c.measured and is_busy(c) for c in (ours, peer)
        )
        marks += "!" * errs_more(ours, peer, result)
        found[name] = Cell(seconds(peer, result) / seconds(ours, result), marks, ours, peer)
    return found


def print_grid(tables: dict[str, dict[str, Cell]]) -> None:
    print(f"| Work | {' | '.join(tables)} | Mean | Fastest peer |")
    print(f"|---|{'--:|' * (len(tables) + 1)}---|")
    means = []
    for work in dict.fromkeys(name for table in tables.values() for name in table):
        row = [table.get(work) for table in tables.values()]
        means.append(geometric_mean(cell.speedup for cell in row if cell))
        shown = [factor(cell.speedup) + cell.marks if cell else "" for cell in row]
        peers = ", ".join(sorted({library_title(cell.peer) for cell in row if cell}))
        print(f"| {work} | {' | '.join(shown)} | {factor(means[-1])} | {peers} |")
    print(f"\nThe geometric mean of the rows is {factor(geometric_mean(means))}.")
    print("! our error is clearly higher   > every peer timed out   ? the machine was busy")


def table_files(folder: Path, names: list[str]) -> dict[str, Path]:
    """By their names without endings. No `names` means all."""
    files = {
        file.name.partition(".")[0]: file
        for file in sorted(folder.iterdir())
        if {".csv", ".arff", ".svm", ".parquet"} & set(file.suffixes)
    }
    return {name: file for name, file in files.items() if name in (names or files)}


def table_parser(doc: str, results: Path) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=doc.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="Only these tables, without their endings.")
    parser.add_argument("--results", type=Path, default=results)
    return parser


def main() -> None:
    parser = table_parser(__doc__, Path("results/tables"))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--timeout", type=float, default=60)
    parser.add_argument("--task", choices=["classify", "regress"], default="classify")
    options, tables = parser.parse_args(), {}
    (results := options.results / options.task).mkdir(parents=True, exist_ok=True)
    files = table_files(options.folder, options.names)
    runs = {name: partial(run_table, file) for name, file in files.items()}
    for name, make in (runs | ({"wide": run_wide} if options.task == "regress" else {})).items():
        if not (out := results / f"{name}.json").exists():
            make(out, options)
        if out.exists():
            tables[name] = cells(storage.load(out))
    print_grid(tables)


if __name__ == "__main__":
    main()
