"""What works on Windows, in a process that has lost all that only Unix has."""

import subprocess
import sys
from pathlib import Path

from mlbench.results import storage
from tests.results.made_up import case, result

ROOT = Path(__file__).parents[2]
PRELUDE = f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
from tests.cli.as_windows import pretend
pretend()
import mlbench
from mlbench.cli import main

def command(line):
    sys.argv[1:] = line.split()
    try:
        main()
    except SystemExit as end:
        return end.code
"""
ROWS = "".join(f"{at % 7},{at % 2},{'ab'[at % 2]}\n" for at in range(40))
HEADER = "@relation r\n@attribute x real\n@attribute z real\n@attribute class {a,b}\n@data\n"


def on_windows(folder, script):
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + script], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def test_files_reports_and_estimators_work(tmp_path):
    (tmp_path / "rows.arff").write_text(HEADER + ROWS)
    storage.save(result(case(fit=(1, 1, 1))), tmp_path / "run.json")
    script = """
import mlbench.runner.child.reader_timing
for line in (
    "convert rows.arff rows.mlb", "convert rows.mlb rows.csv.gz", "load rows.csv.gz",
    "load rows.arff --compare", "report run.json", "report run.json --out run.html",
    "compare run.json run.json",
):
    assert command(line) == 0, line
from mlbench.algorithms.registry import ALGORITHMS
models = {name: one.estimator_class() for name, one in ALGORITHMS.items()}
data = mlbench.load("rows.mlb")
for name in ("tree.c45", "logistic.lbfgs"):
    assert models[name]().fit(data.X, data.y).score(data.X, data.y) == 1
"""
    assert "liac-arff" in on_windows(tmp_path, script).stdout


def test_run_and_check_say_what_they_need(tmp_path):
    script = 'assert command("run digits") == command("check ci --against HEAD") == 2'
    said = on_windows(tmp_path, script).stderr
    assert said.count("needs Linux or macOS. On Windows, run it under WSL.") == 2
