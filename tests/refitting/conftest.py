import numpy as np
import pandas as pd
import pytest
import yaml

from tests.cli.running import mlbench

ROWS = 400


def loans(rows, seed):
    """The target is not last, and `id` and `remark` are of no use."""
    rng = np.random.default_rng(seed)
    income, region = rng.normal(50, 10, rows), rng.choice(["north", "south", "west"], rows)
    owns = rng.choice(["yes", "no"], rows, p=[0.3, 0.7])
    worth = income + 20 * (region == "south") + 10 * (owns == "yes")
    return pd.DataFrame(
        {
            "id": np.arange(rows) + 1,
            "outcome": np.where(worth > 62, "paid", "=late"),
            "income": income,
            "region": region,
            "remark": [f"note {number} of many" for number in rng.permutation(rows)],
            "owns": owns,
            "price": 1e6 + 1000 * worth,
        }
    )


def run(folder, name, config):
    settings = {"libraries": ["mlbench"], "repeats": 1, "threads": 1, "trace": False}
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(settings | config))
    done = mlbench(folder, "run", f"{name}.yaml", "--out", f"{name}.json")
    assert done.returncode == 0, done.stdout + done.stderr
    return folder / f"{name}.json"


@pytest.fixture(scope="session")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    loans(ROWS, 0).to_csv(folder / "loans.csv", index=False)
    rows = [
        {"name": "logistic.lbfgs", "params": {"alpha": 1e-5}},
        {"name": "svm.linear", "params": {"C": 0.01}},
        {"name": "knn.brute", "grid": {"n_neighbors": [199, 15]}},
        {"name": "boost.histogram", "params": {"max_iter": 5, "learning_rate": 0.3}},
    ]
    config = {
        "data": {"train": "loans.csv", "target": "outcome", "ignore": ["price"]},
        "libraries": ["mlbench", "sklearn"],
        "experiments": [{"scale": "standard", "algorithms": rows}],
    }
    return run(folder, "classes", config)


@pytest.fixture(scope="session")
def quantities(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quantities")
    for name, seed in ("train", 0), ("test", 2):
        loans(ROWS, seed).to_csv(folder / f"{name}.csv", index=False)
    config = {
        "task": "regress",
        "data": {"train": "train.csv", "test": "test.csv", "ignore": ["outcome"]},
        "experiments": [{"algorithms": [{"name": "linear.ridge", "params": {"alpha": 1e-9}}]}],
    }
    return run(folder, "quantities", config)
