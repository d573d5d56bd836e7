"""Summarise a file, with what that cost."""

import re
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
from numba.core import event

from mlbench.data.describe.summary import FileSummary, summarise
from mlbench.data.opening import Place, open_reader, shown_name
from mlbench.data.reader import Hints
from mlbench.data.selection import selected
from mlbench.data.streams.source import OnProgress


@dataclass(frozen=True)
class Inspection:
    """`content_bytes` is the size after decompression, and `seconds` leaves out compilation."""

    file: str
    summary: FileSummary
    compression: str | None
    content_bytes: int | None
    seconds: float
    peak_memory_bytes: int


def inspect_file(
    path: Place, format: str | None, hints: Hints, on_progress: OnProgress | None = None
) -> Inspection:
    compiling: list[float] = []
    start = time.perf_counter()
    with (
        event.install_timer("numba:compiler_lock", compiling.append),
        open_reader(path, format, hints, on_progress=on_progress) as (reader, source),
    ):
        summary = summarise(selected(reader, hints, shown_name(path)))
    return Inspection(
        file=shown_name(path),
        summary=summary,
        compression=source.compression if source else None,
        content_bytes=max(source.content_bytes, source.size or 0) if source else None,
        seconds=time.perf_counter() - start - sum(compiling),
        peak_memory_bytes=process_peak_bytes(),
    )


def process_peak_bytes() -> int:
    """The most memory that this process has held, Python and its libraries included."""
    if sys.platform == "linux":  # there, `getrusage` can report the parent's peak
        return int(re.findall(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes())[0]) << 10
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource  # Windows has none

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
