"""One file a command: parse options, call, print.

Commands import what they need when called, so that `--help` loads neither NumPy nor numba.
"""

import atexit
import gc
import io
import sys

from mlbench.errors import InputError
from mlbench.wording import printable

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> None:
    # Importing makes many objects and little garbage, and at the end none of it needs collecting.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)

    from mlbench.cli.app import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has every sign
    try:
        app(prog_name="mlbench")
    except InputError as error:
        print("\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        sys.exit(2)
