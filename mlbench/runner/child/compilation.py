"""Watch numba, so that no compilation hides in a timing or counts towards a timeout."""

import threading
import time
from collections.abc import Callable
from typing import Any

from numba.core import event


class CompilerWatch(event.Listener):
    """`compiled` counts functions compiled. `seconds` also covers loading them from the cache.

    `announce` is called with True when the compiler gets busy, and with False when it is done.
    `on_miss` is called once in each such spell that has to compile, not merely load.
    """

    def __init__(
        self, announce: Callable[[bool], None], on_miss: Callable[[], None] = lambda: None
    ) -> None:
        self.compiled = 0
        self.seconds = 0.0
        self._announce, self._on_miss = announce, on_miss
        self._compiled_before = 0
        self._lock = threading.Lock()
        self._depth = 0
        self._since = 0.0

    def listen(self) -> None:
        event.register("numba:compiler_lock", self)
        event.register("numba:compile", self)

    def on_start(self, happening: Any) -> None:
        with self._lock:
            self._depth += 1
            if self._depth == 1:
                self._since = time.perf_counter()
                self._compiled_before = self.compiled
                self._announce(True)
            if happening.kind == "numba:compile":
                self.compiled += 1
                if self.compiled == self._compiled_before + 1:
                    self._on_miss()

    def on_end(self, happening: Any) -> None:
        with self._lock:
            self._depth -= 1
            if self._depth == 0:
                self.seconds += time.perf_counter() - self._since
                self._announce(False)
