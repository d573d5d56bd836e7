"""configs/boosting.yaml on each table of a folder, as one grid of ratios.

    python -m benchmarks.boosting FOLDER [NAME ...] --results DIR

At equal settings, our times are compared with the faster of LightGBM and XGBoost, and our loss with
LightGBM's. At each side's defaults, both are compared with CatBoost's. The loss is 1 − AUC for two
classes, log-loss for more, and RMSE for a quantity. A result that is already in DIR is used again.
"""

from pathlib import Path
from statistics import geometric_mean

import numpy as np
import yaml

import mlbench
from benchmarks.tables import run_config, table_files, table_parser
from mlbench.experiment.config.shipped import find_config
from mlbench.report.numbers import factor
from mlbench.results import storage
from mlbench.results.analysis.timing import median_time
from mlbench.results.record import Result
from mlbench.tasks.registry import find_task

PEERS = {"Equal settings": ["lightgbm", "xgboost"], "Own defaults": ["catboost"]}
HEADINGS = "Equal: fit", "predict", "loss", "Defaults: fit", "loss"


def run(file: Path, out: Path, repeats: int) -> None:
    data = mlbench.load(file)
    y = data.y[~np.isnan(data.y)]
    is_classes = find_task("classify").suits(data.target, y)
    config = yaml.safe_load(find_config("boosting").read_text()) | {
        "name": out.stem,
        "data": {"train": str(file.absolute())},
        "task": "classify" if is_classes else "regress",
        "metric": "rmse" if not is_classes else "auc" if len(set(y)) == 2 else "log_loss",
        "repeats": repeats,
    }
    for experiment in config["experiments"]:
        experiment["libraries"] = ["mlbench", *PEERS[experiment["name"]]]
    run_config(config, out)


def ratios(result: Result) -> list[float]:
    found = []
    for (experiment, names), phases in zip(PEERS.items(), [("fit", "predict"), ("fit",)]):
        cases = {case.library: case for case in result.rows if case.experiment == experiment}
        for phase in phases:
            fastest = min(median_time(cases[name], phase) for name in names)
            found.append(fastest / median_time(cases["mlbench"], phase))
        # Two perfect scores are equal.
        found.append((cases["mlbench"].score + 1e-9) / (cases[names[0]].score + 1e-9))
    return found


def print_grid(tables: dict[str, list[float]]) -> None:
    print(f"| Table | {' | '.join(HEADINGS)} |\n|---|{'--:|' * len(HEADINGS)}")
    means = [geometric_mean(column) for column in zip(*tables.values())]
    for name, row in (tables | {"Geometric mean": means}).items():
        shown = [f"{x:.3f}" if title == "loss" else factor(x) for title, x in zip(HEADINGS, row)]
        print(f"| {name} | {' | '.join(shown)} |")


def main() -> None:
    parser = table_parser(__doc__, Path("results/boosting"))
    parser.add_argument("--repeats", type=int, default=3)
    options, tables = parser.parse_args(), {}
    options.results.mkdir(parents=True, exist_ok=True)
    for name, file in table_files(options.folder, options.names).items():
        if not (out := options.results / f"{name}.json").exists():
            run(file, out, options.repeats)
        tables[name] = ratios(storage.load(out))
    print_grid(tables)


if __name__ == "__main__":
    main()
