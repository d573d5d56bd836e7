"""One file a command: parse options, call, print.

Commands import what they need when called, so that `--help` loads neither NumPy nor numba.
"""

import io
import sys

from mlbench.errors import InputError
from mlbench.wording import printable


def main() -> None:
    from mlbench.cli.app import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has every sign
    try:
        app(prog_name="mlbench")
    except InputError as error:
        print("\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        sys.exit(2)
