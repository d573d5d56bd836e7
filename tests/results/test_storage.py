import functools
import json
import operator
from pathlib import Path

import pytest

from mlbench.errors import InputError
from mlbench.results import storage
from tests.results.made_up import case, result

STORED = Path(__file__).parents[1] / "stored" / "format-1-result.json"


def test_an_earlier_result_is_never_overwritten(tmp_path):
    saved = [result(case(fit=[seconds]), name="../a b") for seconds in (1, 2, 3)]
    paths = [storage.save_as_new(one, tmp_path) for one in saved]
    assert sorted(tmp_path.iterdir()) == sorted(set(paths))
    assert [storage.load(path) for path in paths] == saved


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name: digits", "not JSON"),
        ("[1]", "not a result file"),
        ('{"format": 2}', "reads format 1, not 2"),
        ('{"format": 1}', "damaged at started"),
    ],
)
def test_other_files_are_refused(tmp_path, content, message):
    (path := tmp_path / "r.json").write_text(content)
    with pytest.raises(InputError, match=message):
        storage.load(path)


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("cases.0.metric", "x"),
        ("cases.0.folds", -1),
        ("cases.0.dataset", "x"),
        ("cases.0.fit_seconds", []),
        ("cases.0.fit_seconds.0", float("nan")),
        ("cases.0.samples.0.mistakes", "x"),
        ("cases.0.samples.0.train_rows", -1),
        ("environment.threads", -1),
    ],
)
def test_a_damaged_field_is_named(tmp_path, place, value):
    content = json.loads(STORED.read_text())
    *parents, last = [int(key) if key.isdigit() else key for key in place.split(".")]
    functools.reduce(operator.getitem, parents, content)[last] = value
    (path := tmp_path / "r.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=f"damaged at {place}: "):
        storage.load(path)


def test_a_config_with_keys_that_are_no_longer_known_opens_whole(tmp_path):
    content = json.loads(STORED.read_text())
    content["config"] |= {"retired": [1, 2], "metric": "retired"}
    content["config"]["experiments"][0]["scale"] = {"retired": True}
    (path := tmp_path / "run.json").write_text(json.dumps(content))
    assert storage.load(path).config.model_dump(exclude_unset=True) == content["config"]
