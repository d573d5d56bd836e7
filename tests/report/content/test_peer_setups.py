import pytest

from mlbench.report.content.details import details
from mlbench.report.content.instructions import older_blas
from mlbench.results.record import LibraryRecord
from tests.results.made_up import case, result


def test_details_list_each_setup_that_a_peer_ran_in():
    chosen = {"threads": "1", "solver": "kd_tree"}
    peer = case(library="sklearn", fit=(1, 1, 1), sample={"chosen": chosen})
    peer.samples[2].chosen = {"threads": "2"}
    [setups] = (t for t in details(result(case(), peer)) if "setup" in t.caption)
    assert [column.heading for column in setups.columns[1:]] == ["library", "threads", "solver"]
    shown = [[cell.text for cell in row.cells[1:]] for row in setups.rows]
    assert shown == [["scikit-learn", "1", "kd_tree"], ["scikit-learn", "2", ""]]


@pytest.mark.parametrize(
    ("architecture", "features", "is_due"),
    [
        ("Haswell", ["avx2", "avx512bw"], True),
        ("SkylakeX", ["avx2", "avx512bw"], False),
        ("Haswell", ["avx", "avx2"], False),
        ("Haswell", None, False),
        ("neoversen1", ["asimd"], False),
    ],
)
def test_a_blas_on_older_instructions_is_named(architecture, features, is_due):
    made, pools = result(case(), case(library="sklearn")), [{"architecture": architecture}, {}]
    made.environment.cpu_features = features
    made.environment.libraries["sklearn"] = LibraryRecord(
        version="1", code_path="", thread_pools=pools
    )
    words = "scikit-learn", "Haswell", "AVX-512"
    assert [all(word in line for word in words) for line in older_blas(made)] == [True] * is_due
