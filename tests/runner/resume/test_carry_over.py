"""Stop a schedule after every sample in turn, and carry on from what it left."""

import itertools

import pytest

from mlbench.results.record import Measurement, Sample
from mlbench.runner.protocol import Reply
from mlbench.runner.resume.carry_over import carry_over
from mlbench.runner.schedule import Schedule
from tests.results.made_up import case, result


def fresh(identity="same", **config):
    shared = {"fit": (), "status": "partial", "identity": identity, "folds": 2}
    settings = [
        case(f"C={C}", setting={"C": C}, setting_of="search", search_folds=2, **shared)
        for C in (1, 2)
    ]
    rows = case("cold", **shared), case("warm", warm_start=True, **shared)
    search = case("search", grid={"C": [1, 2]}, **shared)
    return result(*rows, search, *settings, **{"repeats": 2} | config)


def take(run, most=None):
    def execute(one, step):
        one.host = "h"
        place = step.model_dump(include={"repeat", "fold", "inner"})
        error = (step.repeat + (step.fold or 0) + 1) / 10
        return Reply(measurement=Measurement(fit_seconds=1, sample=Sample(error=error, **place)))

    return len(
        [*itertools.islice(Schedule(run.cases, run.config.repeats, execute).take_samples(), most)]
    )


def resumed(earlier, hosts=("h",), **changes):
    run = fresh(**changes)
    carry_over(earlier, run, hosts)
    return run


def losses(earlier, hosts=("h",), **changes):
    return {key[1]: why for key, why in carry_over(earlier, fresh(**changes), hosts).items()}


def test_from_any_sample_it_ends_as_an_unbroken_run_does():
    total = take(unbroken := fresh())
    for taken in range(total + 1):
        take(broken := fresh(), taken)
        run = resumed(broken)
        # At most a search and a warm repeat that were under way are done again.
        assert total - taken <= take(run) <= total - taken + 6
        assert run.cases == unbroken.cases
    assert take(resumed(unbroken)) == 0


@pytest.mark.parametrize("repeats", [1, 3])
def test_the_repeats_may_change(repeats):
    had, wanted = take(earlier := fresh()), take(unbroken := fresh(repeats=repeats))
    run = resumed(earlier, repeats=repeats)
    assert set(losses(earlier, repeats=repeats).values()) == (
        {"fewer repeats are asked for"} if repeats == 1 else set()
    )
    assert take(run) == max(0, wanted - had)
    assert run.cases == unbroken.cases


def test_nothing_stale_is_kept():
    total = take(earlier := fresh())
    assert take(resumed(earlier, identity="other")) == total
    assert take(resumed(earlier, timeout=0.5)) == total
    earlier.environment.cpu = "another"
    assert take(resumed(earlier)) == total


def test_an_experiment_is_never_finished_on_another_host():
    take(earlier := fresh(), 5)
    assert not any(one.samples for one in resumed(earlier, hosts=["other"]).cases)


def test_a_timeout_stands_until_the_limit_is_raised_and_a_crash_is_tried_again():
    earlier = fresh()
    earlier.cases[0].status, earlier.cases[1].status = "timeout", "failed"
    earlier.cases[0].stopped_after = 7
    assert resumed(earlier).cases[0].stopped_after == 7
    assert [one.status for one in resumed(earlier).cases[:2]] == ["timeout", "partial"]
    assert resumed(earlier, timeout=9999).cases[0].status == "partial"


@pytest.mark.parametrize(
    "change",
    [
        {"identity": "other search folds"},
        {"label": "the same, spelled otherwise"},
        {"status": "failed", "reason": "killed"},
        {"status": "budget", "reason": "too slow"},
    ],
)
def test_a_search_is_done_again_unless_all_of_its_settings_stand(change):
    take(earlier := fresh())
    unbroken = earlier.model_copy(deep=True)
    earlier.cases[-1] = earlier.cases[-1].model_copy(update=change)
    run = resumed(earlier)
    assert [bool(one.samples) for one in run.cases] == [True, True, False, False, False]
    assert list(losses(earlier)) == ["search"]
    take(run)
    assert run.cases == unbroken.cases


def test_samples_that_break_a_lowered_memory_limit_are_not_kept():
    take(earlier := fresh())
    earlier.cases[0].samples[0].peak_memory_bytes = 300_000_000
    assert not resumed(earlier, memory_limit="250 MB").cases[0].samples
    assert resumed(earlier, memory_limit="350 MB").cases[0].samples


def test_part_of_a_repeat_and_a_timeout_are_worth_keeping():
    take(begun := fresh(), 2)
    timed_out = fresh()
    timed_out.cases[0].status = "timeout"
    for earlier in (begun, timed_out):
        assert not losses(earlier)
        assert losses(earlier, identity="other")


@pytest.mark.parametrize(
    ("part", "name", "value", "said"),
    [
        (lambda run: run.environment, "cores", 64, "different hardware: 64 × CPU, then 2 × CPU"),
        (lambda run: run.environment, "python", "2", "another version of Python"),
        (lambda run: run.environment, "threads", 8, "different thread counts"),
        (lambda run: run.datasets[0], "sha256", "1", "different data"),
        (lambda run: run.cases[0], "params", {"C": 2}, "different params"),
        (lambda run: run.cases[0], "notes", [], "its code, its library or a file"),
    ],
)
def test_a_dropped_case_is_given_its_reason(part, name, value, said):
    take(earlier := fresh())
    setattr(part(earlier), name, value)
    assert said in losses(earlier, identity="other")["cold"]


def test_a_limit_a_host_and_a_shorter_plan_are_reasons_too():
    take(earlier := fresh(), 5)
    earlier.cases.append(case("gone"))
    assert losses(earlier) == {"gone": "it is no longer in the plan"}
    assert "limit has changed" in losses(earlier, timeout=0.5)["cold"]
    assert "another host" in losses(earlier, hosts=["other"])["cold"]


def test_samples_from_another_generation_of_the_same_cpu_name_are_dropped():
    take(earlier := fresh())
    run = fresh()
    earlier.environment.cpu_model, run.environment.cpu_model = "family 25", "family 26"
    assert len(carry_over(earlier, run, ["h"])) == 3


def test_an_unselected_case_is_kept_as_it_was_or_not_at_all():
    take(earlier := fresh(), 5)
    earlier.cases[1].identity = "stale"
    run = fresh(repeats=1)
    cold, warm = (one.key for one in run.cases[:2])
    assert list(carry_over(earlier, run, ["h"], {cold, warm})) == [warm]
    assert [one.label for one in run.rows] == ["cold", "search"]
    assert run.cases[0] == earlier.cases[0]
