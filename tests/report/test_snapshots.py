"""The table of a stored run of the digits config. To renew a snapshot, write `as_text` to it."""

from pathlib import Path

import pytest

from mlbench.results import storage
from tests.report.rendering import as_text

SNAPSHOTS = Path(__file__).with_name("snapshots")


def digits(*libraries):
    result = storage.load(SNAPSHOTS / "digits.json")
    result.cases = [case for case in result.cases if case.library in libraries]
    return result


@pytest.mark.parametrize(
    ("snapshot", "page", "peers"),
    [("digits-80.txt", 80, ["sklearn"]), ("digits-weka-120.txt", 120, ["sklearn", "weka"])],
)
def test_each_row_takes_one_line(snapshot, page, peers):
    text = as_text(digits("mlbench", *peers), page)
    assert text + "\n" == (SNAPSHOTS / snapshot).read_text(encoding="utf-8")
    lines = text.splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines)) <= page
    rows = [line for line in lines if line.startswith("  ") and "ms" in line]
    assert len(rows) == len(digits("mlbench").rows) == 17
    assert all(line[2] != " " for line in rows)
