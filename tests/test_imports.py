import pytest

from mlbench.imports import imported_names


@pytest.mark.parametrize(
    ("source", "package", "names"),
    [
        ("import a.b as c, d", "", {"a.b", "d"}),
        ("def f():\n  try: pass\n  except E:\n    from a import (b,\n c)", "", {"a.b", "a.c"}),
        ("from . import a\nfrom ..b import c", "top.inner", {"top.inner.a", "top.b.c"}),
        ("from . import a", "", set()),
        ("'import a'  # import b", "", set()),
        ("import a, (", "", set()),
    ],
)
def test_every_import_statement_is_found_and_nothing_else(source, package, names):
    assert imported_names(source.encode(), package) == names
