import sys
import textwrap

import pytest

from mlbench.experiment.config.resolve import Overrides
from mlbench.experiment.planning.plan import make_plan


@pytest.fixture
def plan_of(tmp_path, monkeypatch):
    """Plan a config whose first line names its data, so that the text given starts on line 2."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "rows.arff").touch()

    def plan(text, first="data: {train: rows.arff}", **overrides):
        path = tmp_path / "config.yaml"
        path.write_text(f"{first}\n{textwrap.dedent(text).strip()}\n")
        return make_plan(path, Overrides(**overrides))

    return plan
