import json

import pytest

import mlbench
from mlbench.data.convert.conversion import convert
from mlbench.data.describe.inspection import inspect_file
from mlbench.data.loading import load_pair
from mlbench.data.reader import Hints
from mlbench.errors import InputError
from mlbench.report.content.data_file import as_record
from tests.data.helping import refusal, spelled


@pytest.fixture(scope="module")
def expected(corpus):
    entries = json.loads((corpus / "expected.json").read_text())
    return {corpus / name: entry for name, entry in entries.items()}


def figures(path):
    return as_record(inspect_file(path, None, Hints()), [])


def check_figures(path, entry):
    wanted = {key: value for key, value in entry.items() if key not in ("why", "pair")}
    found = figures(path)
    assert {key: found[key] for key in wanted} == pytest.approx(wanted, rel=1e-9), path
    assert mlbench.load(path).X.shape == (found["rows"], found["features"]), path


def test_valid_files_give_the_reference_figures(expected):
    for path, entry in expected.items():
        if "rows" in entry:
            check_figures(path, entry)


def test_invalid_files_are_refused_at_the_line_or_by_name(expected):
    for path, entry in expected.items():
        if "rows" not in entry:
            message = refusal(path)
            assert entry.get("error_word", "") in message, path
            assert "error_line" not in entry or message.startswith(f"{entry['error_line']}: "), path
            with pytest.raises(InputError):
                figures(path)


def test_pairs_line_up(expected):
    for path, entry in expected.items():
        if "pair" in entry:
            train, test = load_pair(path, path.with_name(entry["pair"]))
            assert (train.attributes, train.target) == (test.attributes, test.target)
            assert train.X.shape[1] == test.X.shape[1]
            alone = mlbench.load(path.with_name(entry["pair"]))
            assert test.labels.tolist() == alone.labels.tolist()


@pytest.mark.parametrize("binary", [False, True])
def test_copies_give_the_reference_figures(expected, tmp_path, binary):
    for path, entry in expected.items():
        if "rows" in entry:
            copy = tmp_path / ("copy.mlb" if binary else path.name)
            convert(path, copy)
            check_figures(copy, entry)
            if path.stat().st_size < 20_000:
                assert spelled(mlbench.load(copy)) == spelled(mlbench.load(path)), path
