from dataclasses import replace

import numpy as np
import pytest

from mlbench.data.folds import deal
from mlbench.data.prepared import Part, PreparedData
from mlbench.experiment.prepare.splits import Split, divide, spread_rows
from mlbench.tasks.registry import find_task

Y = np.repeat([0, 1, 2], [700, 299, 1])


def test_folds_are_stratified_even_with_a_rare_class():
    folds = deal(Y, None, 10, [0])
    assert set(np.bincount(folds)) == {100}
    assert set(np.bincount(folds[Y == 0])) == {70}


def test_the_seed_decides_the_folds():
    assert (deal(Y, None, 4, [1]) == deal(Y, None, 4, [1])).all()
    assert (deal(Y, None, 4, [1]) != deal(Y, None, 4, [2])).any()


def test_a_group_is_never_divided():
    groups = np.arange(len(Y)) % 37
    folds = deal(Y, groups, 4, [0])
    assert all(len(set(folds[groups == group])) == 1 for group in range(37))
    assert set(folds) == {0, 1, 2, 3}


def test_a_warm_up_sample_has_every_class():
    y = np.roll(Y, 123)
    sample = Part(y[:, None], y).take(spread_rows(y, 20))
    assert set(sample.y) == {0, 1, 2}
    assert len(sample.y) < 30


def rows_in(split, has_test=False):
    rows = np.arange(len(Y))
    test = Part(-1 - rows[:, None], Y) if has_test else None
    return [
        set(part.X[:, 0]) for part in divide(PreparedData(Part(rows[:, None], Y), test, ()), split)
    ]


def test_each_repeat_tests_every_row_once_on_new_folds():
    tested = [
        [rows_in(Split(find_task("classify"), 0, repeat, 5, fold))[1] for fold in range(5)]
        for repeat in (0, 1)
    ]
    assert all(sorted(row for fold in one for row in fold) == list(range(1000)) for one in tested)
    assert tested[0] != tested[1]


@pytest.mark.parametrize(
    ("outer", "has_test"),
    [
        (Split(find_task("classify"), 0), False),
        (Split(find_task("classify"), 0), True),
        (Split(find_task("classify"), 0, 1, 5, 2), False),
    ],
)
def test_a_search_sees_training_rows_only(outer, has_test):
    training, _ = rows_in(outer, has_test)
    for inner in range(3):
        fitted, scored = rows_in(replace(outer, search_folds=3, inner=inner), has_test)
        assert fitted | scored == training
        assert not fitted & scored
