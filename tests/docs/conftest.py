import shutil
import sys
from pathlib import Path

import pytest

from tests.docs.pages import ROOT

MODELS = "from sklearn.svm import SVC\nclass MySvm(SVC): pass\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working directory, with the files that the examples speak of."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("MLBENCH_DATA_HOME", str(tmp_path / "home"))
    for name in ("datasets", "configs"):
        shutil.copytree(ROOT / name, name)
    Path("my_package").mkdir()
    Path("my_package/models.py").write_text(MODELS)
    return tmp_path
