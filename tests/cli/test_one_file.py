import json

import numpy as np

from tests.cli.running import mlbench, sign, write_config


def test_a_file_gives_a_recommendation_a_plot_and_a_page(tmp_path):
    X = np.random.default_rng(0).normal(size=(90, 2))
    lines = [f"{a},{b},{'up' if a > b else 'down'}\n" for a, b in X]
    (tmp_path / "train.csv").write_text("a,b,y\n" + "".join(lines[:60]) + "0,0,rare\n0,1,\n")
    (tmp_path / "test.csv").write_text("a,b,y\n" + "".join(lines[60:]) + "1,1,unseen\n")
    flags = "--test test.csv --only major*,logistic.* --libraries mlbench --metric auc"
    done = mlbench(tmp_path, "run", "train.csv", *flags.split(), "--out=r.json", "--plot=r.png")
    assert done.returncode == 0, done.stderr
    assert "Rows with no label are left out: 1." in done.stdout
    assert "logistic regression: AUC" in done.stdout
    assert (tmp_path / "r.png").read_bytes().startswith(b"\x89PNG")
    logistic = json.loads((tmp_path / "r.json").read_text())["cases"][0]
    assert logistic["samples"][0]["setting"].keys() == {"alpha"}

    (tmp_path / "train.csv").unlink()
    assert mlbench(tmp_path, "report", "r.json", "--plot=r.svg", "--out=r.html").returncode == 0
    page = (tmp_path / "r.html").read_text()
    assert "Decision regions" in page
    assert "What the answer leans on" in page


def test_a_sweep_fits_on_that_many_rows_and_reports_growth(tmp_path):
    write_config(tmp_path, [sign("mine")], rows=[10, 20, 10**6], threads=[1, 2], repeats=1)
    done = mlbench(tmp_path, "run", "config.yaml", "--out", "r.json")
    cases = json.loads((tmp_path / "r.json").read_text())["cases"]
    assert [case["samples"][0]["train_rows"] for case in cases[:4]] == [10, 10, 20, 20]
    assert [case["status"] for case in cases[4:]] == ["skipped"] * 2
    assert done.stdout.count("Growth exponent") == 2
