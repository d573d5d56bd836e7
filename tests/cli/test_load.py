import gzip
import json
import subprocess

import pytest
from typer.testing import CliRunner

from mlbench.cli.app import app
from mlbench.errors import InputError
from tests.cli.running import PROGRAM, mlbench
from tests.data.helping import EVERY_KIND, SVMLIGHT


@pytest.fixture
def load(tmp_path):
    def load(text, *options):
        (tmp_path / "data").write_text(text)
        arguments = ["load", str(tmp_path / "data"), *map(str, options)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return load


def test_the_description(load):
    shown = " ".join(load(EVERY_KIND).split())
    for fact in (
        "ARFF, sparse",
        "5 rows × 4 features",
        "1 numeric, 1 nominal, 1 string, 1 date",
        "Missing 5 cells (20.0%)",
        "Weights sum to 6.5",
        "no 2 40.0%",
        "MB/s Peak memory",
    ):
        assert fact in shown


def test_json_from_compressed_standard_input():
    finished = subprocess.run(
        [*PROGRAM, "load", "-", "--json"],
        input=gzip.compress(SVMLIGHT.encode()),
        capture_output=True,
    )
    record = json.loads(finished.stdout)
    counts = [record[key] for key in ("format", "rows", "columns", "missing", "nonzeros")]
    assert (counts, finished.stderr) == (["libsvm", 4, 12, 1, 5], b"")
    assert record["numeric_sum"] == pytest.approx(-1997.3765432)
    assert min(record["seconds"], record["peak_memory_bytes"]) > 0


def test_infinite_values_are_reported_and_json_stays_valid(load):
    record = json.loads(load("1 1:inf 2:3\n", "--json"))
    assert (record["infinite"], record["numeric_sum"]) == (1, 3)
    assert json.loads(load("1 1:1e308 2:1e308\n", "--json"))["numeric_sum"] is None


def test_target_and_ignore(load):
    record = json.loads(load(EVERY_KIND, "--json", "--target", "hull colour", "--ignore", "note"))
    assert (record["columns"], record["classes"]) == (4, {"red": 2, "sea green": 1, "it's": 1})


def test_labels_cannot_steer_the_terminal(load):
    assert r"\x1b[2J[bold]" in load("@attribute y {'\\033[2J[bold]'}\n@data\n'\\033[2J[bold]'")


def test_a_bad_file_is_one_message_and_exit_code_2(tmp_path):
    (tmp_path / "a.svm").write_text("1 1:1\n1 1:oops\n")
    finished = mlbench(tmp_path, "load", "a.svm")
    assert (finished.returncode, finished.stdout) == (2, "")
    assert finished.stderr == "a.svm:2: at index 1, 'oops' is not a number.\n"


def test_readers_are_compared_and_drawn(load, tmp_path):
    text = "@relation r\n@attribute a real\n@attribute b real\n@data\n{0 1}\n{1 2}\n"
    readers = json.loads(load(text, "--json", "--plot", tmp_path / "plot.png"))["readers"]
    assert [(one["reader"], one["status"], one["rows"]) for one in readers] == [
        ("mlbench", "ok", 2),
        ("liac-arff", "ok", 2),
        ("scipy", "failed", None),
        ("scikit-learn", "skipped", None),
    ]
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_the_comparison_table(load):
    rows = [line.split() for line in load("1 1:2\n", "--compare").splitlines()[-6:-2]]
    assert [row[0] for row in rows] == ["mlbench", "liac-arff", "scipy", "scikit-learn"]
    assert (rows[0][-1], rows[1][-1], rows[3][-1][-1]) == ("1.0×", "format", "×")


def test_a_plot_that_cannot_be_saved_is_refused(load, tmp_path):
    with pytest.raises(InputError, match="must end in"):
        load(SVMLIGHT, "--plot", tmp_path / "plot.doc")
    with pytest.raises(InputError, match="no such folder"):
        load(SVMLIGHT, "--plot", tmp_path / "absent" / "plot.png")
