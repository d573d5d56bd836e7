"""`mlbench compile`: fill the kernel cache ahead of the first run."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from mlbench.cli.shared.options import require_unix
from mlbench.wording import printable


class Precision(StrEnum):
    float64 = "float64"
    float32 = "float32"


def compile_kernels(
    names: Annotated[
        list[str] | None, Argument(metavar="[GLOB]...", help="Only these algorithms.")
    ] = None,
    dtype: Annotated[Precision, Option(help="The type of the rows.")] = Precision.float64,
) -> None:
    """Compile the algorithms and readers now, on all cores, as for an image or a CI cache.

    \b
    mlbench compile
    mlbench compile 'knn.*' --dtype float32
    """
    require_unix("compile")
    from mlbench.cli.shared.progress import Progress
    from mlbench.kernels.compiler.cache import cache_directory
    from mlbench.runner.compiling.everything import compile_all

    progress = Progress()
    try:
        compile_all(tuple(names or ()), dtype.value, progress.compiled)
    finally:
        progress.clear()
    print(f"The compiled kernels are in {printable(str(cache_directory()))}")
