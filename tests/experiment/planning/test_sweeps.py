import numpy as np
import pytest

from mlbench.data.prepared import Part, PreparedData
from mlbench.errors import InputError
from mlbench.experiment.config.json_schema import config_schema
from mlbench.experiment.prepare.splits import Split, narrowed
from mlbench.tasks.registry import find_task

SWEEP = "rows: [10, 20]\nthreads: [1, 2]\nlibraries: mlbench\nexperiments: {algorithms: knn.brute}"


@pytest.mark.parametrize("key", ["data", "datasets"])
def test_every_dataset_size_and_thread_count_is_an_experiment(plan_of, tmp_path, key):
    (tmp_path / "more.arff").touch()
    cases = plan_of(SWEEP, first=f"{key}: [rows.arff, more.arff]").cases
    assert len({case.key for case in cases}) == len({case.group for case in cases}) == 8
    assert cases[-1].experiment == "Experiment 1, on more.arff, 20 rows, 2 threads"


def test_the_threads_flag_ends_the_sweep(plan_of):
    plan = plan_of(SWEEP, threads=3)
    assert ([case.threads for case in plan.cases], plan.config.threads) == ([None, None], 3)


def test_a_bad_thread_count_gets_its_line(plan_of):
    with pytest.raises(InputError, match=r"config.yaml:2: 'threads'"):
        plan_of("threads: [1, 0]\nexperiments: [{algorithms: knn.brute}]")


def test_sizes_are_nested_stratified_and_share_their_test_rows():
    material = PreparedData(Part(np.arange(400)[:, None], np.arange(400) % 4 // 3), None, ())
    small, large = (narrowed(material, rows, Split(find_task("classify"), 0)) for rows in (40, 200))
    assert {*small.train.X.flat} < {*large.train.X.flat}
    assert np.bincount(small.train.y).tolist() == [30, 10]
    assert np.array_equal(small.test.X, large.test.X)
    assert not {*large.train.X.flat} & {*large.test.X.flat}
    assert narrowed(material, 301, Split(find_task("classify"), 0)) is None


def test_the_schema_knows_the_algorithms_and_refuses_other_keys():
    schema = config_schema()
    assert "svm.smo" in str(schema["$defs"]["Entry"])
    assert (schema["additionalProperties"], schema["required"]) == (False, ["experiments"])
