"""Tell the parent which stage a worker is in, and count the time that no case is charged for."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

from mlbench.results.record import Overheads
from mlbench.runner.child.compilation import CompilerWatch
from mlbench.runner.protocol import Message, Stage

_RENEWAL_SECONDS = 1.0  # well within the shortest limit on a warm-up


class Stages:
    def __init__(self, send: Callable[[Message], None], compiler: CompilerWatch) -> None:
        self._send, self.compiler = send, compiler
        self.overheads = Overheads()

    def clock(self) -> float:
        """It stops while numba compiles."""
        return time.perf_counter() - self.compiler.seconds

    @contextlib.contextmanager
    def enter(self, stage: Stage, overhead: str) -> Iterator[None]:
        self._send(Message(stage=stage))
        started = self.clock()
        try:
            yield
        finally:
            self.overheads.add(Overheads(**{overhead: self.clock() - started}))

    @contextlib.contextmanager
    def warm_up_for(self, seconds: float) -> Iterator[None]:
        """A warm-up whose time limit runs only after `seconds`, since each message renews it."""
        done = threading.Event()

        def renew() -> None:
            for _ in range(int(seconds / _RENEWAL_SECONDS)):
                if done.wait(_RENEWAL_SECONDS):
                    return
                self._send(Message(stage="warming up"))

        renewer = threading.Thread(target=renew, daemon=True)
        with self.enter("warming up", "warming_up"):
            renewer.start()
            try:
                yield
            finally:
                done.set()
                renewer.join()
