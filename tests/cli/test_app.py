import subprocess
import sys

from mlbench.algorithms.registry import ALGORITHMS
from tests.cli.running import mlbench, sign, write_config


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "mlbench.cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "sklearn", "scipy", "pydantic", "yaml"}


def test_an_input_error_is_one_message(tmp_path):
    (tmp_path / "c.yaml").write_text('"\\e[2J": 1')
    done = mlbench(tmp_path, "run", "c.yaml")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(r"c.yaml:1: '\x1b[2J' is not a key")
    assert done.stderr.count("\n") == 1


def test_a_missing_data_file_is_named(tmp_path):
    done = mlbench(tmp_path, "run", "rows.csv.gz")
    assert (done.returncode, "rows.csv.gz: there is no such file" in done.stderr) == (2, True)


def test_a_dry_run_prints_the_plan_and_writes_nothing(tmp_path):
    write_config(tmp_path, [sign("mine", column=1)])
    done = mlbench(tmp_path, "run", "config.yaml", "--dry-run")
    assert "mine  [models]  column=1" in done.stdout
    assert not (tmp_path / "results").exists()


def test_out_cannot_replace_a_file_of_another_kind(tmp_path):
    (tmp_path / "rows.arff").write_text("precious")
    assert mlbench(tmp_path, "run", "digits", "--out", "rows.arff").returncode == 2
    assert (tmp_path / "rows.arff").read_text() == "precious"


def test_list_names_every_algorithm_with_its_parameters_and_libraries(tmp_path):
    listed = mlbench(tmp_path, "list").stdout
    assert all(f"{name}: {one.title}  [mlbench" in listed for name, one in ALGORITHMS.items())
    assert (
        "[mlbench]\n    Lloyd's answer, skipping rows that cannot move.\n    cluster: n_clusters="
        in listed
    )
