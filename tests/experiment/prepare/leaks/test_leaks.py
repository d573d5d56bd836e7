import numpy as np
import pandas as pd
import pytest

from mlbench.data.convert.conversion import convert
from mlbench.errors import InputError
from mlbench.experiment.config.model import Data
from mlbench.experiment.prepare.sources import load_prepared
from mlbench.experiment.prepare.splits import Split, divide
from mlbench.tasks.registry import find_task

ROWS = 300
Y = np.repeat([0, 1, 2], ROWS // 3)


def table(seed=0, **columns):
    """Noise, sorted by class."""
    noise = np.random.default_rng(seed).normal(size=(ROWS, 4)).round(3)
    return pd.DataFrame(noise, columns=list("abcd")).assign(**columns, y=Y)


@pytest.fixture
def load(tmp_path):
    def load(frame, test=None, **keys):
        frame.to_csv(tmp_path / "train.csv", index=False)
        if test is not None:
            test.to_csv(keys.setdefault("test", tmp_path / "test.csv"), index=False)
        return load_prepared(Data(train=tmp_path / "train.csv", **keys), 0, find_task("classify"))

    return load


RNG = np.random.default_rng(1)
LEAKS = {
    "row number": np.arange(ROWS),
    "counting down": 5000 - np.arange(ROWS),
    "in tens": 10 * np.arange(ROWS),
    "with gaps": RNG.integers(1, 40, ROWS).cumsum(),
    "shuffled": RNG.permutation(ROWS),
    "a block a class": 100_000 * Y + np.tile(RNG.permutation(ROWS // 3), 3),
    "starting again": np.arange(ROWS) % 170,
    "long codes": RNG.integers(10**8, 10**9, ROWS),
    "sampled": RNG.choice(4 * ROWS, ROWS, replace=False),
    "sampled in order": np.sort(RNG.choice(10**6, ROWS, replace=False)),
    "blocks in tens": 10_000 * Y + 10 * (np.arange(ROWS) % 100),
    "invoiceNo": RNG.integers(10**5, 10**6, ROWS),
    "CUSTOMERID": RNG.choice(10**5, ROWS),
    "patient_id": np.repeat(RNG.choice(10**4, ROWS // 5), 5),
    "recoded": np.array([7.5, -1, 3])[Y],
    "recoded as text": np.array(["p", "q", "r"])[Y],
    "recoded with a blank": np.array([1, np.nan, 2])[Y],
    "recoded with gaps": np.where(np.arange(ROWS) % 7 == 0, np.nan, Y),
}
FEATURES = {
    "distinct": RNG.choice(10**5, ROWS, replace=False),
    "sorted by it": np.sort(RNG.lognormal(12, 1, ROWS).astype(int)),
    "sorted price": np.sort(RNG.choice(10**5, ROWS, replace=False)),
    "reynolds_number": RNG.choice(10**6, ROWS, replace=False),
    "cycle": np.arange(ROWS) % 48,
    "price_paid": RNG.integers(10**7, 10**8, ROWS),
    "price_index": RNG.choice(10**5, ROWS, replace=False),
    "hour": np.arange(ROWS) % 24,
    "store_id": RNG.integers(0, 25, ROWS),
    "decides the class": 10 * Y + RNG.integers(0, 3, ROWS),
    "right but once": np.where(np.arange(ROWS) == 150, 0, Y),
    "marks one class": Y == 1,
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_is_left_out_and_said_unless_kept(load, name):
    material, [note] = load(table(**{name: LEAKS[name]}))
    assert (material.leaks, material.train.X.shape[1]) == ((name,), 4)
    assert f"{name!r}. To keep it: --keep " in note
    material, notes = load(table(**{name: LEAKS[name]}), keep=[name])
    assert (material.train.X.shape[1], notes) == (5, [])


@pytest.mark.parametrize("name", FEATURES)
def test_a_true_feature_stays(load, name):
    material, notes = load(table(**{name: FEATURES[name]}))
    assert (material.train.X.shape[1], notes) == (5, [])


@pytest.mark.parametrize("first", [0, 1])
def test_the_target_as_a_column_for_each_class_is_left_out(load, first):
    marks = {f"is{one}": 1 * (one == Y) for one in range(first, 3)}
    assert load(table(**marks))[0].leaks == tuple(marks)


def test_a_key_that_repeats_is_offered_as_the_group(load):
    assert "--group" in load(table(patient_id=LEAKS["patient_id"]))[1][0]


def test_leaks_are_found_in_sparse_files(tmp_path):
    table(n=np.arange(ROWS), again=Y).to_csv(tmp_path / "a.csv", index=False)
    convert(tmp_path / "a.csv", tmp_path / "a.svm")
    assert load_prepared(Data(train=tmp_path / "a.svm"), 0, find_task("classify"))[0].leaks == (
        "x5",
        "x6",
    )


def shared_rows(first, second):
    return {*map(bytes, first.X)} & {*map(bytes, second.X)}


@pytest.mark.parametrize("numbered", ["before", "after"])
@pytest.mark.parametrize(
    "split",
    [
        Split(find_task("classify"), 0),
        Split(find_task("classify"), 0, 1, folds=5, fold=2),
        Split(find_task("classify"), 0, search_folds=3, inner=1),
    ],
)
def test_copies_stay_on_one_side_of_every_split(load, split, numbered):
    frame = pd.concat([table(n=np.arange(ROWS))] * 2)
    frame = frame.assign(n=np.arange(2 * ROWS)) if numbered == "after" else frame
    material, notes = load(frame)
    assert not shared_rows(*divide(material, split))
    assert "300 rows. To split them as usual: --copies allow" in notes[-1]
    assert shared_rows(*divide(load(frame, copies="allow")[0], split))


def test_copies_join_the_groups_that_they_link(load):
    frame = table(site=np.arange(ROWS) // 10)
    groups = load(pd.concat([frame, frame[:5].assign(site=29)]), group="site")[0].groups
    assert (groups[0] == groups[ROWS - 1], len(set(groups))) == (True, 29)


@pytest.mark.parametrize(
    ("rows", "columns", "values"), [(400, 3, 2), (3000, 20, 2), (2000, 6, 5), (5000, 2, 1000)]
)
def test_rows_that_repeat_by_chance_are_split_as_usual(load, rows, columns, values):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, values, (rows, columns))).add_prefix("c")
    assert frame.duplicated().any()
    assert load(frame.assign(y=rng.integers(0, 2, rows)))[0].groups is None


def test_related_columns_repeat_by_chance_too(load):
    rng = np.random.default_rng(0)
    party = rng.integers(0, 2, 500)
    votes = pd.DataFrame(party[:, None] ^ (rng.random((500, 16)) < 0.12)).add_prefix("v")
    assert load(votes.assign(y=party))[0].groups is None


def test_copies_of_few_valued_rows_are_found_when_far_above_chance(load):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 5, (ROWS, 6))).add_prefix("c")
    assert not shared_rows(
        *divide(load(pd.concat([frame.assign(y=Y)] * 3))[0], Split(find_task("classify"), 0))
    )


def test_copies_of_training_rows_are_not_scored(load):
    material, notes = load(table(), pd.concat([table(seed=5)[::3], table()[::10]]))
    assert len(material.test.y) == 100
    assert "not scored: 30 of 130" in notes[-1]
    with pytest.raises(InputError, match=r"test\.csv: all its 30 rows are copies"):
        load(table(), table()[::10])
