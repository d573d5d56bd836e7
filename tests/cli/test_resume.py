"""Real runs that are killed, run out of disk, or meet changed code."""

import contextlib
import os
import random
import resource
import subprocess
import time

import psutil
import yaml

from mlbench.results import storage
from tests.cli.running import PROGRAM, mlbench, sign, start, write_config
from tests.results.made_up import case, result

RUN = "run", "config.yaml", "--out", "out.json"
KILLS = int(os.environ.get("MLBENCH_TEST_KILLS", 2))
FOLDED = {"generate": "models:two_classes", "folds": 5}


def errors(path):
    return [(row.status, [one.error for one in row.samples]) for row in storage.load(path).cases]


def wait_until(condition, seconds=120):
    ends = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < ends
        time.sleep(0.01)


def running_in(folder):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.cwd() == str(folder):
                found.append(process)
    return found


def test_after_kill_9_the_file_opens_no_worker_is_left_and_resume_finishes(tmp_path):
    write_config(tmp_path, [sign("right"), sign("wrong", column=1)], data=FOLDED, repeats=3 * KILLS)
    mlbench(tmp_path, "run", "config.yaml", "--out", "unbroken.json")
    rng = random.Random(0)
    for _ in range(KILLS):
        with start(tmp_path, *RUN, "--resume") as process:
            # Some die as the data loads and the worker starts, and the rest among the samples.
            for _ in range(rng.choice([1, 4, 8, 12, 16])):
                process.stderr.readline()
            time.sleep(rng.uniform(0, 0.03))
            process.kill()
        wait_until(lambda: not running_in(tmp_path))
        if (tmp_path / "out.json").exists():
            assert errors(tmp_path / "out.json")[0][0] == "partial"
    kept = storage.load(tmp_path / "out.json").cases[0].fit_seconds
    assert mlbench(tmp_path, *RUN, "--resume").returncode == 0
    assert errors(tmp_path / "out.json") == errors(tmp_path / "unbroken.json")
    assert kept
    assert storage.load(tmp_path / "out.json").cases[0].fit_seconds[: len(kept)] == kept


def test_a_full_disk_is_a_clear_error_and_leaves_the_last_good_file(tmp_path):
    write_config(tmp_path, [sign("wrong", column=1)], data=FOLDED, repeats=20)
    done = subprocess.run(
        [*PROGRAM, *RUN],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000)),
    )
    assert done.returncode == 2
    assert "out.json: cannot be written: File too large" in done.stderr
    assert "Traceback" not in done.stderr
    assert storage.load(tmp_path / "out.json").cases[0].samples
    assert not list(tmp_path.glob(".mlbench-*"))


def test_an_edit_to_a_helper_makes_its_cases_stale_and_loses_nothing(tmp_path):
    model = (
        "import models\nclass Mine(models.Sign):\n    def unused(self):\n        import helper\n"
    )
    (tmp_path / "mine.py").write_text(model)
    (tmp_path / "helper.py").write_text("x = 1")
    write_config(tmp_path, [sign("untouched"), "mine:Mine"])
    mlbench(tmp_path, "run", "config.yaml")
    (path,) = tmp_path.glob("results/*.json")
    before = storage.load(path)
    (tmp_path / "helper.py").write_text("x = 2")
    assert "2 of its 4 samples" in mlbench(tmp_path, "run", "config.yaml", "--resume").stderr
    after = storage.load(path)
    assert after.cases[0] == before.cases[0]
    assert after.cases[1].fit_seconds != before.cases[1].fit_seconds
    assert storage.load(path.with_stem(f"{path.stem}-earlier")) == before


def test_of_two_configs_with_one_name_each_resumes_its_own_file(tmp_path):
    for column in (0, 1):
        write_config(tmp_path, [sign("model", column=column)])
        mlbench(tmp_path, "run", "config.yaml", "--resume")
    first, second = sorted(tmp_path.glob("results/*.json"))
    before = second.read_bytes()
    write_config(tmp_path, [sign("model", column=0)])
    said = mlbench(tmp_path, "run", "config.yaml", "--resume").stderr
    assert f"{first.name}: 2 of its 2 samples" in said
    assert second.read_bytes() == before


def test_out_replaces_a_finished_result_keeps_an_unfinished_one_and_refuses_the_rest(tmp_path):
    write_config(tmp_path, [sign("model")])
    out, copy = tmp_path / "out.json", tmp_path / "out-earlier.json"
    out.write_text('{"my": "notes"}')
    done = mlbench(tmp_path, *RUN)
    assert (done.returncode, out.read_text()) == (2, '{"my": "notes"}')
    assert "does not open as a result" in done.stderr
    for status in ("ok", "partial"):
        storage.save(earlier := result(case(status=status)), out)
        assert mlbench(tmp_path, *RUN).returncode == 0
        assert copy.exists() == (status == "partial")
    assert storage.load(copy) == earlier


def test_resuming_a_part_keeps_the_rest_that_holds_and_says_why_not_the_other(tmp_path):
    def configure(column):
        other = {"name": "Other", "data": FOLDED, "algorithms": [sign("far")]}
        rows = [sign("a", column=column), sign("b"), sign("c", column=column)]
        write_config(tmp_path, rows + [sign("never")] * column, {"name": "Main"})
        config = yaml.safe_load((tmp_path / "config.yaml").read_text())
        config["experiments"].append(other)
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))

    configure(0)
    mlbench(tmp_path, "run", "config.yaml")
    (path,) = tmp_path.glob("results/*.json")
    before = storage.load(path)
    configure(1)
    done = mlbench(tmp_path, "run", "config.yaml", "--resume", "--only", "a")
    assert done.returncode == 0, done.stderr
    assert "a in Main; c in Main: it ran with different params" in done.stderr
    after = storage.load(path)
    assert [one.label for one in after.cases] == ["a", "b", "far"]
    assert (after.cases[0].params, after.cases[0].status) == ({"column": 1}, "ok")
    assert after.cases[1:] == [before.cases[1], before.cases[3]]
    assert after.datasets == before.datasets
    done = mlbench(tmp_path, "run", "config.yaml", "--resume", "--only", "far")
    assert "Dropped" not in done.stderr
    assert [one.fit_seconds for one in storage.load(path).cases] == [
        one.fit_seconds for one in after.cases
    ]
