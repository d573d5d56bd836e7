"""A sample's peak memory, in a process that has run others before it."""

import contextlib
import ctypes
import gc
import re
import sys
from pathlib import Path

import psutil

_trim_heap = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


class PeakMemory:
    """Measures from its creation. Only Linux can reset a peak; elsewhere it is unknown."""

    def __init__(self) -> None:
        # Memory that was freed but kept would be reused without showing.
        gc.collect()
        if _trim_heap:
            _trim_heap(0)
        self._was_reset = False
        with contextlib.suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")
            self._was_reset = True
        self.baseline = psutil.Process().memory_info().rss

    def above_baseline(self) -> int | None:
        if not self._was_reset:
            return None
        found = re.search(rb"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_bytes())
        return max(0, int(found[1]) * 1024 - self.baseline) if found else None
