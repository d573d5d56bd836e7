"""What a run has to say besides its progress."""

import contextlib
import sys

from mlbench.wording import printable


def notify(text: str) -> None:
    shown = printable(text)
    with contextlib.suppress(OSError):  # a closed log is no reason to lose the run
        print(("\r\x1b[K" if sys.stderr.isatty() else "") + shown, file=sys.stderr, flush=True)
