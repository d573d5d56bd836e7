import contextlib
import shutil
import signal
import socket
from pathlib import Path

import psutil
import pytest
import yaml

import mlbench as package
from mlbench.results import storage
from tests.cli.running import mlbench, sign, start, write_config
from tests.cli.test_resume import FOLDED, RUN, errors, wait_until
from tests.runner.executors.cluster.loopback import Loopback

pytest.importorskip("distributed")

EXPERIMENTS = [
    {"name": "one", "algorithms": [sign("right"), sign("wrong", column=1)]},
    {"name": "two", "algorithms": [sign("wrong", column=1), sign("right")]},
    {"name": "search", "algorithms": ["models:Sign"], "grid": {"column": [0, 1]}},
]


def configure(folder, experiments=EXPERIMENTS, data=FOLDED):
    write_config(folder, [], data=data, trace=False)
    config = yaml.safe_load((folder / "config.yaml").read_text())
    (folder / "config.yaml").write_text(yaml.safe_dump(config | {"experiments": experiments}))


@pytest.fixture(scope="module")
def local_errors(tmp_path_factory):
    configure(folder := tmp_path_factory.mktemp("local"))
    assert mlbench(folder, *RUN).returncode == 0
    return errors(folder / "out.json")


@pytest.fixture
def cluster(tmp_path_factory, tmp_path):
    configure(tmp_path)
    with contextlib.closing(Loopback(tmp_path_factory.mktemp("cluster"))) as running:
        yield running


def hosts(folder):
    return [case.host for case in storage.load(folder / "out.json").cases]


def test_two_hosts_give_a_local_runs_errors(cluster, tmp_path, local_errors):
    cluster.add_workers("a", "b")
    done = mlbench(tmp_path, *RUN, "--scheduler", cluster.address)
    assert done.returncode == 0, done.stderr
    assert errors(tmp_path / "out.json") == local_errors
    used = hosts(tmp_path)
    assert used[0] == used[1] != used[2] == used[3]
    assert set(used[-2:]) == {"a", "b"}
    assert all(case.identity for case in storage.load(tmp_path / "out.json").cases)
    wait_until(lambda: not list(cluster.folder.glob("mlbench-*/")))


def test_a_race_on_a_cluster_ends_as_a_local_one_does(cluster, tmp_path):
    cluster.add_workers("a", "b")
    tuned = [{"name": name, "tune": True} for name in ("knn.brute", "svm.newton", "stack.average")]
    configure(tmp_path, [{"algorithms": tuned}], {"generate": "models:two_classes"})
    found = []
    for place in [], ["--scheduler", cluster.address]:
        done = mlbench(tmp_path, *RUN, "--libraries", "mlbench", *place)
        assert done.stdout.startswith("Use "), done.stderr
        cases = storage.load(tmp_path / "out.json").cases
        found.append([(case.error, case.samples[0].tuned.loss) for case in cases])
    assert found[0] == found[1]


def test_a_lost_workers_experiment_is_run_again_elsewhere(cluster, tmp_path, local_errors):
    doomed, _ = cluster.add_workers("a", "b")
    process = start(tmp_path, *RUN, "--scheduler", cluster.address)
    wait_until(lambda: (tmp_path / "out.json").exists() and "a" in hosts(tmp_path))
    doomed.kill()
    said = process.communicate()[1]
    assert process.returncode == 0, said
    assert "was lost" in said
    assert errors(tmp_path / "out.json") == local_errors
    assert set(hosts(tmp_path)) == {"b"}


def test_ctrl_c_ends_the_remote_work_and_resume_continues(cluster, tmp_path):
    (worker,) = cluster.add_workers("a")
    quick, data = (
        {"name": "quick", "algorithms": [sign("right")]},
        {"generate": "models:two_classes"},
    )
    configure(tmp_path, [quick, {"name": "stuck", "algorithms": [sign("stuck", act="hang")]}], data)
    process = start(tmp_path, *RUN, "--scheduler", cluster.address)
    wait_until((cluster.folder / "pids").exists)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    wait_until(lambda: not psutil.Process(worker.pid).children())
    finished = storage.load(tmp_path / "out.json").cases[0]
    configure(tmp_path, [quick, {"name": "stuck", "algorithms": [sign("stuck")]}], data)
    assert mlbench(tmp_path, *RUN, "--scheduler", cluster.address, "--resume").returncode == 0
    first, second = storage.load(tmp_path / "out.json").cases
    assert (first, first.status, second.status) == (finished, "ok", "ok")


def test_a_worker_with_another_mlbench_is_refused(cluster, tmp_path):
    other = cluster.folder / "other/mlbench"
    shutil.copytree(Path(package.__file__).parent, other)
    (other / "kernels/newer.py").touch()
    cluster.add_workers("a", PYTHONPATH=str(other.parent))
    done = mlbench(tmp_path, *RUN, "--scheduler", cluster.address)
    assert done.returncode == 2
    assert "every worker was refused: it has mlbench's code" in done.stderr


def test_an_unreachable_scheduler_is_a_clear_error(tmp_path):
    configure(tmp_path)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        done = mlbench(
            tmp_path, *RUN, "--scheduler", f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        )
    assert done.returncode == 2
    assert "cannot reach the scheduler" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_local_run_opens_no_port(tmp_path):
    write_config(tmp_path, [sign("stuck", act="hang")])
    process = start(tmp_path, *RUN)
    wait_until((tmp_path / "pids").exists)
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    connections = [one for member in family for one in member.net_connections()]
    process.terminate()
    process.communicate()
    assert connections == []


def test_two_hosts_give_a_local_runs_predictions(cluster, tmp_path):
    cluster.add_workers("a", "b")
    for options in (["here.csv"], ["there.csv", "--scheduler", cluster.address]):
        done = mlbench(tmp_path, *RUN, "--predictions", *options)
        assert done.returncode == 0, done.stderr
    here, there = ((tmp_path / name).read_text() for name in ("here.csv", "there.csv"))
    assert here == there
    assert here.count("\n") > 1000
