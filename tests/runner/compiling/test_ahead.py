from mlbench.kernels.compiler.cache import cache_directory
from mlbench.runner.compiling.ahead import uncompiled
from tests.cli.running import mlbench, write_config
from tests.results.made_up import case, result


def labels(families):
    return [[one.label for one, _ in family] for family in families]


def test_each_of_our_algorithms_is_listed_once_with_its_family(tmp_path, monkeypatch):
    monkeypatch.setenv("MLBENCH_CACHE_DIR", str(tmp_path))
    names = "svm.smo", "knn.brute", "svm.linear", "svm.smo"
    made = result(*map(case, names), case("tree.c45", "sklearn"))
    families = uncompiled(made.cases, made.datasets)
    assert labels(families) == [["svm.smo", "svm.linear"], ["knn.brute"]]
    cache_directory().mkdir()
    families[1][0][1].touch()
    assert labels(uncompiled(made.cases, made.datasets)) == [["svm.smo", "svm.linear"]]
    made.datasets[0].dtype = "float32"
    assert len(uncompiled(made.cases, made.datasets)) == 2


def test_only_the_first_run_compiles_and_no_sample_does(tmp_path, monkeypatch):
    monkeypatch.setenv("MLBENCH_CACHE_DIR", str(tmp_path / "cache"))
    write_config(tmp_path, ["linear.passive_aggressive", "knn.kd_tree"], libraries=["mlbench"])
    first = mlbench(tmp_path, "run", "config.yaml")
    assert first.returncode == 0, first.stderr
    assert first.stderr.index("#] 2/2") < first.stderr.index("[1/")
    assert "Compiling" not in mlbench(tmp_path, "run", "config.yaml").stderr


def test_the_compile_command_covers_what_a_run_needs(tmp_path):
    assert mlbench(tmp_path, "compile", "linear.pass*").returncode == 0
    write_config(tmp_path, ["linear.passive_aggressive"], libraries=["mlbench"])
    assert "Compiling" not in mlbench(tmp_path, "run", "config.yaml").stderr
    assert mlbench(tmp_path, "compile", "nothing").returncode == 2
