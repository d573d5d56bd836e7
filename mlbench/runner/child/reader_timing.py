"""The child process of `reader_comparison`: warm one reader up, then time it on a whole file."""

import bz2
import gzip
import json
import lzma
import sys
import time
from collections.abc import Callable
from typing import Any

from mlbench.runner.child.peak_memory import PeakMemory

_OPENERS: dict[str | None, Any] = {
    None: open,
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
}
# A read returns its rows, or anything else with their count as its `shape[0]` or length.
Read = Callable[[], Any]


def _open_text(job: dict[str, Any]) -> Any:
    return _OPENERS[job["compression"]](job["path"], "rt", encoding="utf-8")


def _mlbench(job: dict[str, Any]) -> Read:
    from mlbench.data.loading import load
    from mlbench.data.opening import open_reader
    from mlbench.data.reader import Hints

    options = {key: job[key] for key in ("target", "ignore", "keep", "missing") if key in job}
    with open_reader(job["path"], job["format"], Hints.of(**options)) as (reader, _):
        next(reader.blocks(), None)  # loads the compiled kernels
    return lambda: load(job["path"], format=job["format"], **options).X


def _liac_arff(job: dict[str, Any]) -> Read:
    import arff

    layout = arff.LOD if job["sparse"] else arff.DENSE
    return lambda: arff.load(_open_text(job), return_type=layout)["data"]


def _scipy(job: dict[str, Any]) -> Read:
    from scipy.io.arff import loadarff

    return lambda: loadarff(_open_text(job))[0]


def _scikit_learn(job: dict[str, Any]) -> Read:
    from sklearn.datasets import load_svmlight_file

    return lambda: load_svmlight_file(_OPENERS[job["compression"]](job["path"], "rb"))[0]


_READERS = {
    "mlbench": _mlbench,
    "liac-arff": _liac_arff,
    "scipy": _scipy,
    "scikit-learn": _scikit_learn,
}


def _say(message: Any) -> None:
    """Tell the parent, and wait for it to answer or to end this process."""
    print(json.dumps(message), flush=True)
    if not sys.stdin.readline():
        sys.exit()


def main(reader: str, job: dict[str, Any]) -> None:
    read = _READERS[reader](job)
    memory = PeakMemory()
    _say(memory.baseline)
    try:
        start = time.perf_counter()
        result = read()
        seconds = time.perf_counter() - start
    except Exception as error:
        _say({"error": f"{type(error).__name__}: {_message(error)}"[:300]})
    else:
        rows = len(result) if isinstance(result, list) else result.shape[0]
        _say({"seconds": seconds, "rows": rows, "peak": memory.above_baseline()})


def _message(error: Exception) -> str:
    try:
        return str(error)
    except TypeError, ValueError:  # liac-arff formats its message with the user's text in it
        return ""


if __name__ == "__main__":
    main(*json.loads(input()))
