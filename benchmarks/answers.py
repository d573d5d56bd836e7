"""The loss of `mlbench run` and `predict` on fresh rows, against FLAML's and CatBoost's.

    pip install flaml
    python -m benchmarks.answers FOLDER [NAME ...] --budgets 30 10 --results DIR

A seeded quarter of each table is put aside, and every tool gets the rest. FLAML has 30 s, and
CatBoost its defaults and all the time it wants. The loss is 1 − AUC for two classes, log-loss for
more, and RMSE for a quantity. The score that the run shows is held against the loss on those rows
that are no copy of a training row. A figure that is already in DIR is used again.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score, root_mean_squared_error

import mlbench
from benchmarks.tables import table_files, table_parser
from mlbench.metrics.functions import log_loss
from mlbench.results import storage
from mlbench.results.analysis.answer import find_answer
from mlbench.tasks.registry import find_task

FLAML_SECONDS = 30
LEAST_LOSS = 1e-6  # so that two perfect scores are equal


class Table(NamedTuple):
    """The target is the last column. Classes are numbered from 0."""

    train: pd.DataFrame
    test: pd.DataFrame
    metric: str

    def are_fresh(self) -> np.ndarray:
        """Which test rows are no copy of a training row."""
        train, test = (
            pd.util.hash_pandas_object(one.iloc[:, :-1], index=False) for one in self[:2]
        )
        return ~test.isin(train).to_numpy()

    def loss(self, answers: np.ndarray) -> float:
        truth = self.test.iloc[:, -1].to_numpy()
        if self.metric == "rmse":
            return root_mean_squared_error(truth, answers)
        if self.metric == "auc":
            return max(1 - roc_auc_score(truth, answers[:, 1]), LEAST_LOSS)
        by_class = np.zeros((len(truth), 1 + max(truth.max(), self.train.iloc[:, -1].max())))
        by_class[:, np.unique(self.train.iloc[:, -1])] = answers
        return max(log_loss(truth, by_class, None), LEAST_LOSS)


def split(file: Path, seed: int) -> Table:
    data, frame = mlbench.load(file), pd.read_csv(file)
    metric, target = "rmse", frame.columns[-1]
    if find_task("classify").suits(data.target, data.y) and frame[target].nunique() < 30:
        frame[target] = np.unique(frame[target], return_inverse=True)[1]
        metric = "auc" if frame[target].max() == 1 else "log_loss"
    is_held = np.random.default_rng(seed).permutation(len(frame)) < len(frame) // 4
    return Table(frame[~is_held], frame[is_held], metric)


def for_peers(table: Table) -> tuple[pd.DataFrame, pd.Series, pd.DataFrame, list[str]]:
    """The training rows, their target, the test rows, and the nominal columns."""
    both = pd.concat([table.train, table.test]).iloc[:, :-1]
    nominal = list(both.select_dtypes(exclude="number").columns)
    both[nominal] = both[nominal].fillna("?").astype(str).astype("category")
    return both[: len(table.train)], table.train.iloc[:, -1], both[len(table.train) :], nominal


def flaml(table: Table) -> dict:
    from flaml import AutoML

    X, y, test, _ = for_peers(table)
    task = "regression" if table.metric == "rmse" else "classification"
    metric, model = table.metric.replace("auc", "roc_auc"), AutoML()
    model.fit(X, y, task=task, metric=metric, time_budget=FLAML_SECONDS, seed=0, verbose=0)
    answers = model.predict(test) if table.metric == "rmse" else model.predict_proba(test)
    return {"loss": table.loss(np.asarray(answers))}


def catboost(table: Table) -> dict:
    from catboost import CatBoostClassifier, CatBoostRegressor

    X, y, test, nominal = for_peers(table)
    kind = CatBoostRegressor if table.metric == "rmse" else CatBoostClassifier
    model = kind(cat_features=nominal, verbose=0, allow_writing_files=False).fit(X, y)
    answers = model.predict(test) if table.metric == "rmse" else model.predict_proba(test)
    return {"loss": table.loss(answers)}


def timed(*words: object) -> float:
    started, command = time.monotonic(), [sys.executable, "-m", "mlbench.cli", *map(str, words)]
    subprocess.run(command, stdout=sys.stderr, stderr=sys.stderr, check=True)
    return time.monotonic() - started


def ours(budget: float, out: Path, table: Table) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        train, test, predicted = (Path(scratch, f"{name}.csv") for name in ("train", "test", "out"))
        table.train.to_csv(train, index=False)
        table.test.iloc[:, :-1].to_csv(test, index=False)
        task = "regress" if table.metric == "rmse" else "classify"
        options = ["--task", task, "--metric", table.metric, "--target", table.train.columns[-1]]
        run = timed("run", train, *options, "--budget", budget, "--out", out)
        refit = timed("predict", out, test, "--out", predicted)
        answers = pd.read_csv(predicted).to_numpy()
    answers = answers[:, 0] if task == "regress" else answers[:, 1:]
    loss, is_fresh = table.loss(answers), table.are_fresh()
    fresh = table._replace(test=table.test[is_fresh]).loss(answers[is_fresh])
    answer = find_answer(storage.load(out))
    shown = {"shown": answer.chosen.score, "margin": answer.margin}
    return {"loss": loss, "fresh": fresh, "run": run, "refit": refit, **shown}


def remembered(file: Path, measure: Callable[[Table], dict], table: Table) -> dict:
    if not file.exists():
        started = time.monotonic()
        file.write_text(json.dumps(measure(table) | {"seconds": time.monotonic() - started}))
    return json.loads(file.read_text())


def print_grid(tables: dict[str, dict], budget: float) -> None:
    headings = "Loss", "Of FLAML's", "Of CatBoost's", "Run, s", "Refit, s", "Within its interval"
    print(f"\n| --budget {budget:g} | {' | '.join(headings)} |\n|---|{'--:|' * len(headings)}")
    ratios = []
    for name, found in tables.items():
        own = found[budget]
        ratios.append([own["loss"] / found[peer]["loss"] for peer in ("flaml", "catboost")])
        agrees = abs(own["shown"] - own["fresh"]) <= own["margin"]
        cells = [f"{own['loss']:.4g}", *(f"{ratio:.3f}" for ratio in ratios[-1])]
        cells += [f"{own['run']:.1f}", f"{own['refit']:.1f}", "yes" if agrees else "no"]
        print(f"| {name} | {' | '.join(cells)} |")
    means = (f"{geometric_mean(column):.3f}" for column in zip(*ratios))
    print(f"| Geometric mean | | {' | '.join(means)} | | | |")


def main() -> None:
    parser = table_parser(__doc__, Path("results/answers"))
    parser.add_argument("--budgets", type=float, nargs="*", default=[30, 10])
    parser.add_argument("--seed", type=int, default=0, help="For the rows that are put aside.")
    options, tables = parser.parse_args(), {}
    (results := options.results / str(options.seed)).mkdir(parents=True, exist_ok=True)
    for name, file in table_files(options.folder, options.names).items():
        table, tools = split(file, options.seed), {"flaml": flaml, "catboost": catboost}
        for budget in options.budgets:
            tools[budget] = partial(ours, budget, results / f"{name}-{budget}-run.json")
        tables[name] = {
            tool: remembered(results / f"{name}-{tool}.json", measure, table)
            for tool, measure in tools.items()
        }
    for budget in options.budgets:
        print_grid(tables, budget)


if __name__ == "__main__":
    main()
