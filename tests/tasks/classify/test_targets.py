import csv

import numpy as np
import pytest

import mlbench
from mlbench.data.dataset import Attribute
from mlbench.tasks.classify.targets import looks_like_classes

ROWS = 1000
CLASSES = {
    "signs": lambda rng: rng.choice([-1, 1], ROWS),
    "letters": lambda rng: rng.integers(1, 27, ROWS),
    "a hundred": lambda rng: rng.integers(0, 100, 5 * ROWS),
    "few odd codes": lambda rng: rng.choice([101, 205, 990], ROWS),
    "codes with gaps": lambda rng: rng.choice([*range(1, 8), 12, 13, 16, 17, 24], ROWS),
    "uneven": lambda rng: rng.choice(
        10, ROWS, p=np.array([9, 1, 30, 2, 14, 1, 20, 3, 19, 1]) / 100
    ),
    "one large class": lambda rng: rng.choice(5, ROWS, p=[0.02, 0.02, 0.9, 0.03, 0.03]),
    "numbered by size": lambda rng: np.repeat(np.arange(30), 500 // np.arange(1, 31)),
}
QUANTITIES = {
    "ages": lambda rng: rng.integers(18, 66, ROWS),
    "years": lambda rng: rng.integers(2005, 2020, ROWS),
    "round prices": lambda rng: 50 * rng.integers(1, 40, ROWS),
    "few prices": lambda rng: rng.choice([4.99, 9.99, 19.99], ROWS),
    "small counts": lambda rng: rng.poisson(3, ROWS),
    "larger counts": lambda rng: rng.poisson(12, ROWS),
    "long-tailed counts": lambda rng: rng.geometric(0.2, ROWS) - 1,
}


@pytest.mark.parametrize("kind", [*CLASSES, *QUANTITIES])
def test_codes_are_told_from_quantities_by_their_values(kind):
    for seed in range(10):
        y = (CLASSES | QUANTITIES)[kind](np.random.default_rng(seed)).astype(float)
        assert looks_like_classes(Attribute("y"), y) == (kind in CLASSES)


@pytest.mark.parametrize(
    ("name", "is_class"),
    [
        ("num_children", False),
        ("VisitCount", False),
        ("price_range", True),
        ("stage", True),
        ("n_class", True),
    ],
)
def test_a_name_settles_what_the_values_cannot(name, is_class):
    assert looks_like_classes(Attribute(name), np.arange(100.0) % 4) == is_class


def test_real_tables_are_told_apart(tables):
    with (tables / "SOURCES.tsv").open() as sources:
        for row in csv.DictReader(sources, delimiter="\t"):
            data = mlbench.load(tables / row["file"])
            assert looks_like_classes(data.target, data.y) == (row["task"] == "classify"), row
