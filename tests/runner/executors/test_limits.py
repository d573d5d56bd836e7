from mlbench.runner.executors.limits import PATIENCE_SECONDS, Deadline
from mlbench.runner.protocol import Message


def test_only_the_sample_counts_towards_its_timeout():
    deadline = Deadline(10, "mlbench", now=0)
    assert (deadline.remaining(100), deadline.is_cases_own_time) == (PATIENCE_SECONDS - 100, False)
    deadline.note(Message(stage="timing"), now=100)
    assert (deadline.remaining(104), deadline.is_cases_own_time) == (6, True)


def test_the_clock_stops_while_numba_compiles():
    deadline = Deadline(10, "mlbench", now=0)
    deadline.note(Message(stage="timing"), now=0)
    deadline.note(Message(compiling=True), now=4)
    assert deadline.remaining(200) > 0
    deadline.note(Message(compiling=False), now=200)
    assert deadline.remaining(201) == 5


def test_a_slow_start_is_charged_to_the_run_and_not_to_the_row():
    deadline = Deadline(10, "import", now=0, allowance=1, time_left=30)
    assert not deadline.is_over_budget(20)
    deadline.note(Message(stage="timing"), now=20)
    assert [deadline.is_over_budget(now) for now in (20.5, 21)] == [False, True]
    assert deadline.timed_seconds(21) == 1
    assert Deadline(10, "import", now=0, allowance=1, time_left=30).is_over_budget(30)
