import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mlbench

CALLER = """
from mlbench.kernels.jit import kernel
from mlbench.shared import answer

@kernel
def call():
    return answer()
"""
SHARED = """
from mlbench.kernels.jit import helper

@helper
def answer():
    return {}
"""
REPORT = "from mlbench.caller import call; print(call(), len(call.stats.cache_hits))"


@pytest.fixture
def checkout(tmp_path):
    package = Path(mlbench.__file__).parent
    shutil.copytree(package / "kernels", tmp_path / "mlbench/kernels")
    shutil.copy(package / "imports.py", tmp_path / "mlbench")
    (tmp_path / "mlbench/__init__.py").touch()
    (tmp_path / "mlbench/caller.py").write_text(CALLER)
    (tmp_path / "mlbench/shared.py").write_text(SHARED.format(1))
    return tmp_path


def answer_and_hits(checkout, cache="cache"):
    env = os.environ | {"MLBENCH_CACHE_DIR": str(checkout / cache)}
    command = [sys.executable, "-B", "-c", REPORT]
    return tuple(map(int, subprocess.check_output(command, cwd=checkout, env=env).split()))


def test_an_edit_to_a_helper_in_another_file_is_never_served_stale(checkout):
    assert answer_and_hits(checkout) == (1, 0)
    assert answer_and_hits(checkout) == (1, 1)
    (checkout / "mlbench/shared.py").write_text(SHARED.format(2))
    assert answer_and_hits(checkout) == (2, 0)


@pytest.mark.parametrize("source", ["mlbench.shared.inner", ".inner"])
def test_nor_is_a_helper_that_a_package_passes_on(checkout, source):
    (checkout / "mlbench/shared.py").unlink()
    (package := checkout / "mlbench/shared").mkdir()
    (package / "__init__.py").write_text(f"from {source} import answer\n")
    for answer in (1, 2):
        (package / "inner.py").write_text(SHARED.format(answer))
        assert answer_and_hits(checkout) == (answer, 0)
    (package / "__init__.py").write_text(SHARED.format(3))
    assert answer_and_hits(checkout) == (3, 0)


def test_a_damaged_entry_is_compiled_again(checkout):
    answer_and_hits(checkout)
    (entry,) = (checkout / "cache/kernels").iterdir()
    entry.write_bytes(entry.read_bytes()[:-9])
    assert answer_and_hits(checkout) == (1, 0)


def test_kernels_run_with_nowhere_to_write_and_leave_the_install_alone(checkout):
    before = set(checkout.rglob("*"))
    assert answer_and_hits(checkout, cache="mlbench/caller.py/not-a-folder") == (1, 0)
    assert set(checkout.rglob("*")) == before


LARGE = """
from mlbench.kernels.jit import kernel

@kernel
def inner(x):
{steps}
    return x

@kernel
def middle(x):
    x = inner(x)
{steps}
    return x

@kernel
def answer():
    return middle(1)
""".format(steps="    x = (x * x + 1) % 1009\n" * 100)


def test_large_kernels_are_found_by_a_caller_whether_or_not_either_is_cached(checkout):
    (checkout / "mlbench/shared.py").write_text(LARGE)
    expected = 1
    for _ in range(200):
        expected = (expected * expected + 1) % 1009
    assert answer_and_hits(checkout) == (expected, 0)
    assert answer_and_hits(checkout) == (expected, 1)
    (checkout / "mlbench/caller.py").write_text(CALLER + "# edited\n")
    assert answer_and_hits(checkout) == (expected, 0)
    assert answer_and_hits(checkout) == (expected, 1)
