"""Noticing other programs, with made-up readings in place of a clock."""

import pytest

from mlbench.results.record import Measurement, Sample
from mlbench.runner.executors.machine_load import LoadMonitor, Reading
from mlbench.runner.protocol import Reply
from mlbench.runner.retakes import Retakes
from mlbench.runner.throttle import Throttle


@pytest.mark.parametrize(
    ("cores", "threads", "own", "others", "waited", "is_disturbed"),
    [
        pytest.param(2, 2, 2, 0, 0, False, id="quiet"),
        pytest.param(2, 2, 2, 0, 0.5, False, id="waits for its own threads"),
        pytest.param(2, 2, 1.3, 0.7, 0.35, True, id="waits for another program"),
        pytest.param(2, 1, 1, 1, 0, False, id="has a core to itself"),
        pytest.param(2, 2, 0.5, 1.5, 0, True, id="its threads have ended"),
        pytest.param(64, 2, 2, 40, 0, False, id="a large shared host"),
        pytest.param(2, 2, 1, 1, None, True, id="no record of waits"),
    ],
)
def test_only_other_programs_disturb_a_sample(cores, threads, own, others, waited, is_disturbed):
    readings = iter([Reading(at, at * (cores - own - others), at * own) for at in (0, 5, 6)])
    monitor = LoadMonitor(cores, lambda: next(readings))
    monitor.start()
    measurement = Measurement(fit_seconds=1, sample=Sample(waiting_seconds=waited))
    assert monitor.is_disturbed(threads, measurement) == is_disturbed


def taken(retakes, *disturbances, has_time=True):
    """Whether the sample that was kept is disturbed, and how many were taken."""
    replies = [
        Reply(measurement=Measurement(fit_seconds=1, sample=Sample(busy=one)))
        for one in disturbances
    ]
    kept = retakes.take(lambda: replies.pop(0), lambda seconds: has_time)
    return kept.measurement.sample.busy, len(disturbances) - len(replies)


def test_a_disturbed_sample_is_retaken_until_the_machine_proves_busy():
    retakes = Retakes(sleep=lambda seconds: None)
    assert taken(retakes, False, False) == (False, 1)
    assert taken(retakes, True, False, False) == (False, 2)
    assert taken(retakes, True, True, True, False) == (True, 3)
    assert taken(retakes, True, False) == (True, 1)
    assert taken(Retakes(), True, False, has_time=False) == (True, 1)


@pytest.mark.parametrize(("cost", "runs"), [(0.001, 1000), (1, 2)])
def test_a_costly_chore_does_not_follow_every_sample(cost, runs):
    now, done = [0.0], []

    def chore():
        now[0] += cost
        done.append(now[0])

    throttle = Throttle(chore, trifling=0.02, clock=lambda: now[0], cpu_clock=lambda: now[0])
    for _ in range(1000):
        throttle.run_if_due()
        now[0] += 0.015
    assert len(done) == runs
