"""Every YAML block is checked as what it is. One of an unknown kind fails."""

import re
from pathlib import Path

import pytest
import yaml

from mlbench.errors import InputError
from mlbench.experiment.config.model import Config
from mlbench.experiment.config.published import read_published
from mlbench.experiment.config.resolve import Overrides
from mlbench.experiment.planning.plan import make_plan
from tests.docs.pages import YAML, each_block, is_workflow, steps_of

EXAMPLE = Path("example.yaml")


def as_config(example):
    """A whole config round a part of one, or None if it is some other YAML."""
    whole = {"data": "rows.arff", "experiments": [{"algorithms": "svm.smo"}]}
    if isinstance(example, list):
        are_experiments = all("algorithms" in one for one in example)
        return whole | {"experiments": example if are_experiments else [{"algorithms": example}]}
    if not isinstance(example, dict):
        return None
    if "algorithms" in example:
        return whole | {"experiments": [example]}
    if example.keys() & Config.model_fields.keys():
        if "datasets" in example:
            del whole["data"]
        return whole | example
    return None


def check_config(text):
    EXAMPLE.write_text(text)
    for name in re.findall(r"[\w/.-]+\.(?:arff|svm|csv|parquet|mlb)\b", text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    assert make_plan(EXAMPLE, Overrides()).cases


def check_workflow(workflow):
    """Its shape only: `test_commands.py` runs its mlbench commands."""
    assert workflow[True], "YAML 1.1 reads the key `on` as true"
    assert all(job["runs-on"] for job in workflow["jobs"].values())
    for step in steps_of(workflow):
        assert ("uses" in step) != ("run" in step)
        assert step.keys() <= {"name", "env", "if", "uses", "with", "run", "shell"}
        if "|" in step.get("run", ""):
            assert step.get("shell") == "bash", "without pipefail, the pipe hides the exit code"


def check_dask_tls(settings):
    distributed = pytest.importorskip("distributed")
    import dask

    with dask.config.set(dask.config.merge(dask.config.config, settings)):
        security = distributed.Security()
    assert security.require_encryption
    for role in ("scheduler", "worker", "client"):
        files = security.get_tls_config_for_role(role)
        assert all(files[name] for name in ("ca_file", "cert", "key"))


def check_block(block):
    example = yaml.safe_load(block)
    keys = example.keys() if isinstance(example, dict) else ()
    if "credit" in keys:
        EXAMPLE.write_text(block)
        assert read_published(EXAMPLE).columns
    elif "distributed" in keys:
        check_dask_tls(example)
    elif is_workflow(example):
        check_workflow(example)
    else:
        config = as_config(example)
        assert config, f"Unrecognised YAML. Teach `check_block` what it is:\n{block}"
        check_config(block if config == example else yaml.safe_dump(config))


@pytest.mark.parametrize("block", each_block(YAML))
def test_yaml_is_valid(block):
    check_block(block)


@pytest.mark.parametrize("block", ["colour: red", "# a comment", "a sentence"])
def test_unrecognised_yaml_fails(block):
    with pytest.raises(AssertionError, match="Unrecognised"):
        check_block(block)


@pytest.mark.parametrize("block", ["{seed: 1, repeets: 2}", "[svm.smoo]", "[{run: make}]"])
def test_a_faulty_fragment_fails(block):
    with pytest.raises(InputError):
        check_block(block)
