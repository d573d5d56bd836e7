import json
import shutil
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.cli.running import mlbench, sign, start, write_config
from tests.runner import pipelines


def cases_in(path):
    return {case["label"]: case for case in json.loads(path.read_text())["cases"]}


def eventually(condition):
    for _ in range(2400):
        if condition():
            return True
        time.sleep(0.05)
    return False


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("troubled")
    acts = [sign(act, act=act) for act in ("crash", "fail", "hang", "borrow")]
    write_config(folder, [*acts, sign("fine")], timeout=2, threads=3)
    done = mlbench(folder, "run", "config.yaml")
    [saved] = (folder / "results").iterdir()
    return done, saved


def test_a_crash_spoils_no_other_row(troubled):
    done, saved = troubled
    cases = cases_in(saved)
    assert done.returncode == 1
    assert [case["status"] for case in cases.values()] == [
        "failed",
        "failed",
        "timeout",
        "ok",
        "ok",
    ]
    assert (cases["fine"]["error"], len(cases["fine"]["fit_seconds"])) == (0, 2)
    for said in ("Segmentation fault", "ValueError: no good", "> 2 s"):
        assert said in done.stdout
    assert "a model may print" not in done.stdout


def test_a_timeout_leaves_nothing_behind(troubled):
    folder = troubled[1].parents[1]
    assert all(is_gone(int(pid)) for pid in (folder / "pids").read_text().split())
    assert not any((folder / "tmp").iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can reset a peak")
def test_peak_memory_is_each_samples_own(troubled):
    cases = cases_in(troubled[1])
    assert 55e6 < cases["borrow"]["peak_memory_bytes"] < 70e6
    assert cases["fine"]["peak_memory_bytes"] < 5e6


def test_the_result_records_the_environment(troubled):
    saved = json.loads(troubled[1].read_text())
    assert cases_in(troubled[1])["fine"]["work"]["threads"] == saved["environment"]["threads"] == 3
    assert saved["environment"]["libraries"]["import"]["thread_pools"]
    assert "numba" in saved["environment"]["packages"]
    assert len(saved["datasets"][0]["sha256"]) == 64


def test_a_saved_run_is_reported_again(troubled):
    done, saved = troubled
    assert mlbench(saved.parents[1], "report", saved).stdout == done.stdout
    assert mlbench(saved.parents[1], "report", saved, "--out", "t.csv").returncode == 0
    assert (saved.parents[1] / "t.csv").read_text().startswith("dataset,experiment,")
    assert mlbench(saved.parents[1], "report", saved, "--out", saved).returncode == 2


def test_the_memory_limit_is_a_result_and_not_a_failure(tmp_path):
    write_config(
        tmp_path,
        [*(sign(act, act=act) for act in ("hog", "get_killed")), sign("fine")],
        memory_limit="600 MB",
    )
    done = mlbench(tmp_path, "run", "config.yaml", "--out", "r.json")
    statuses = [case["status"] for case in cases_in(tmp_path / "r.json").values()]
    assert (done.returncode, statuses) == (0, ["memory", "memory", "ok"])


def test_a_run_with_no_figure_fails(tmp_path):
    write_config(tmp_path, [sign("fine")], budget=0.01)
    done = mlbench(tmp_path, "run", "config.yaml")
    assert (done.returncode, "not started" in done.stdout) == (1, True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows shared memory as files")
def test_a_models_shared_memory_is_freed(tmp_path):
    write_config(tmp_path, [sign("share", act="share")], repeats=1)
    assert mlbench(tmp_path, "run", "config.yaml").returncode == 0
    assert not Path("/dev/shm", (tmp_path / "shared").read_text()).exists()


def test_a_disagreement_fails_the_run(tmp_path):
    write_config(tmp_path, [sign("right"), sign("wrong", column=1)], {"agree": True})
    done = mlbench(tmp_path, "run", "config.yaml")
    assert done.returncode == 1
    assert "DISAGREEMENT" in done.stdout


def test_our_variants_agree_beside_a_peer(tmp_path):
    done = mlbench(tmp_path, "run", "digits", "--only", "kmeans.*", "--details", "--out", "r.json")
    assert done.returncode == 0, done.stderr
    assert "agree on identical clusters: Lloyd's k-means; Hamerly's" in done.stdout
    cases = json.loads((tmp_path / "r.json").read_text())["cases"]
    assert [case["objective"] for case in cases] == pytest.approx([cases[0]["objective"]] * 5)
    assert "init" not in cases[0]["params"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_keeps_finished_rows_and_leaves_no_process(tmp_path, stop):
    bayes = "sklearn.naive_bayes:GaussianNB"  # its worker is paused when the signal comes
    write_config(tmp_path, [bayes, sign("hang", act="hang")])
    process = start(tmp_path, "run", "config.yaml", "--out", "r.json")
    assert eventually((tmp_path / "pids").exists)
    family = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(stop)
    out, _ = process.communicate()
    assert eventually(lambda: all(is_gone(member.pid) for member in family))
    assert not any((tmp_path / "tmp").iterdir())
    assert len(cases_in(tmp_path / "r.json")["GaussianNB"]["fit_seconds"]) == 1
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert "GaussianNB" in out


def test_pipelines_of_every_kind_search_alike_on_weighted_rows(tmp_path):
    shutil.copy(pipelines.__file__, tmp_path)
    last = {"name": "sklearn.linear_model:LogisticRegression", "label": "model"}
    steps = {"steps": ["sklearn.preprocessing:StandardScaler", last]}
    rows = [f"pipelines:{name}" for name in ("Scaled", "make", "ready", "clusters")]
    rows.append({"name": "sklearn.pipeline:Pipeline", "params": steps})
    data = {"generate": "models:two_classes", "params": {"weighted": True}}
    experiment = {"grid": {"model__C": [1e-9, 10]}}
    write_config(tmp_path, rows, experiment, data=data, repeats=1)
    done = mlbench(tmp_path, "run", "config.yaml", "--out", "out.json")
    assert done.returncode == 0, done.stdout + done.stderr
    cases = cases_in(tmp_path / "out.json")
    assert cases["clusters"]["objective"] > 0
    for label in ("Scaled", "make", "ready", "Pipeline"):
        assert cases[label]["samples"][0]["setting"] == {"model__C": 10}
        assert cases[label]["error"] == cases["make"]["error"] < 0.05
