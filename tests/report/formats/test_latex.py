import shutil
import subprocess

import numpy as np
import pytest

from mlbench.report.content.assembly import assemble
from mlbench.report.formats.latex import needs_unicode, render_latex
from tests.report.formats.test_html import awkward_result
from tests.results.analysis.test_study import study_of
from tests.results.made_up import case, result

PAPER = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{tables}\end{document}"
LIBRARIES = ["mlbench", "sklearn", "onedal", "faiss", "weka"]


def five_libraries():
    labels = [
        "knn.brute",
        "λ ≤ é",
        "shop.models:" + "Wide" * 15,
        *(f"row {at}" for at in range(50)),
    ]
    return result(*(case(label, library) for label in labels for library in LIBRARIES))


def many_datasets():
    return study_of(np.random.default_rng(0).random((6, 12)))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("make", [awkward_result, five_libraries, many_datasets])
def test_every_table_fits_the_page(make, tmp_path):
    (tmp_path / "tables.tex").write_text(render_latex(assemble(make(), with_details=True)))
    (tmp_path / "paper.tex").write_text(PAPER)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert ("Overfull" in done.stdout, "too large" in done.stdout) == (False, False), done.stdout


@pytest.mark.parametrize(("label", "expected"), [("λ é", False), ("лес", True)])
def test_letters_that_pdflatex_lacks_are_noticed(label, expected):
    assert needs_unicode(render_latex(assemble(result(case(label))))) == expected
