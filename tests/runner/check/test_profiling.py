"""Who is charged for the time in a profile, and which edits lie inside a kernel."""

import json
from pathlib import Path

import pytest

from mlbench.runner.check.profiling.call_graph import CallGraph
from mlbench.runner.check.profiling.edits import CompiledFunctions
from mlbench.runner.check.sides import Side

FIT, LOSS, LAMBDA = (["own.py", name] for name in ("fit", "loss", "fit.<locals>.<lambda>"))
MINIMISE, SORT = ["scipy.py", "minimize"], ["", "<sort>"]
KERNELS = """
@njit
def outer(x):
    return middle(x)

@njit
def middle(x):
    return rows.inner(x)

@helper
def inner(x):
    return {}

@njit
def unused(x):
    return {}
"""


def own_times(*functions):
    graph = CallGraph([json.dumps(functions)], lambda file: file if file == "own.py" else None)
    return {name: found for (_, name), found in graph.own_times().items()}


def test_a_librarys_time_goes_to_its_caller_apart_from_what_it_spends_calling_back():
    found = own_times(
        [FIT, 1, 1.0, [[MINIMISE, 10.0]]],
        [MINIMISE, 1, 2.0, [[LOSS, 8.0]]],
        [LOSS, 5, 3.0, [[SORT, 5.0]]],
        [SORT, 5, 5.0, []],
    )
    assert found == {"fit": (pytest.approx(3), 1), "loss": (pytest.approx(8), 5)}


def test_a_lambda_is_part_of_its_function_and_a_library_may_call_itself():
    found = own_times(
        [FIT, 1, 1.0, [[LAMBDA, 4.0]]],
        [LAMBDA, 9, 2.0, [[MINIMISE, 2.0]]],
        [MINIMISE, 20, 2.0, [[MINIMISE, 1.0]]],
    )
    assert found == {"fit": (pytest.approx(5), 1)}


def test_edits_are_found_at_any_depth_inside_a_kernel_and_nowhere_else(tmp_path):
    sides = []
    for number in (1, 2):
        (tree := tmp_path / str(number)).mkdir()
        (tree / "kernels.py").write_text("# moved\n" * number + KERNELS.format(number, number))
        sides.append(Side("a side", tree, tmp_path, {"kernels": Path()}, tmp_path))
    compiled = CompiledFunctions(*sides)
    assert compiled.edited_within("outer") == ("inner",)
    assert compiled.edited_within("inner") == compiled.edited_within("Model.fit") == ()
