import pytest

from mlbench.results.record import LibraryRecord, Measurement, Overheads
from mlbench.runner.forecast import Forecast, TimeLeft
from mlbench.runner.protocol import Reply
from tests.runner.test_budget import waiting


def begun(label, seconds):
    case = waiting(label)
    case.add(Measurement(fit_seconds=seconds))
    return case


@pytest.mark.parametrize(
    ("cases", "budget_left", "expected"),
    [
        ([waiting("a")], None, None),
        ([begun("a", 1), begun("b", 10)], None, TimeLeft(22)),
        ([begun("a", 1), begun("b", 10)], 100, TimeLeft(22)),
        ([begun("a", 1), begun("b", 10)], 15, TimeLeft(15, is_limit=True)),
        ([begun("a", 2), waiting("b")], None, TimeLeft(10)),
        ([begun("a", 2), waiting("b")], 100, TimeLeft(100, is_limit=True)),
        ([begun("a", 1), begun("too slow to repeat", 70)], None, TimeLeft(2)),
    ],
)
def test_three_repeats_at_each_cases_pace(cases, budget_left, expected):
    assert Forecast().time_left(cases, 3, budget_left) == expected


def test_a_warm_up_is_expected_once_for_each_case_that_has_not_begun():
    forecast, library = Forecast(), LibraryRecord(version="", code_path="", thread_pools=[])
    measurement, overheads = Measurement(fit_seconds=1), Overheads(warming_up=20)
    forecast.note(Reply(measurement=measurement, overheads=overheads, library=library))
    assert forecast.time_left([begun("a", 1), waiting("b")], 3, None) == TimeLeft(25)
