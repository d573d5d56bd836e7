import os

import psutil

from mlbench.runner.reader_comparison import time_reader


def job(path):
    return {"path": str(path), "format": "arff", "compression": None, "sparse": False}


def test_a_reader_that_hangs_is_stopped(tmp_path):
    os.mkfifo(tmp_path / "never")
    before = set(psutil.Process().children())
    assert time_reader("liac-arff", job(tmp_path / "never"), timeout=0.05).status == "timeout"
    assert set(psutil.Process().children()) <= before


def test_a_reader_whose_process_dies_has_failed(tmp_path):
    run = time_reader("mlbench", job(tmp_path / "absent"), timeout=60)
    assert (run.status, run.note) == ("failed", "its process ended without a result")
