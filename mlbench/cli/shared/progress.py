"""What a run is doing, on standard error: one live line in a terminal, and a log elsewhere."""

import contextlib
import sys
import time

from rich.cells import set_cell_size
from rich.console import Console

from mlbench.experiment.planning.case import Case
from mlbench.experiment.search.grids import describe_setting
from mlbench.report import numbers
from mlbench.report.naming import case_title, given_name, sweep_words
from mlbench.runner.executors.limits import FIRST_COMPILATION
from mlbench.runner.forecast import TimeLeft
from mlbench.runner.protocol import Reply
from mlbench.wording import printable

_LOG_EVERY_SECONDS = 30
_BAR_WIDTH = 20


def _clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


class Progress:
    """It draws only when called, so that no thread of its own runs beside a sample."""

    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._is_live = sys.stderr.isatty() and not self._console.is_dumb_terminal
        self._started = self._began = self._logged = time.monotonic()
        self._done = self._total = self._compiled = 0
        self._heading = self._loading = ""
        self._has_told_of_compiling = False
        self._ends, self._ends_at_limit = 0.0, False

    def compiling(self) -> None:
        if not self._has_told_of_compiling:
            self._has_told_of_compiling = True
            self.clear()
            self._write("Compiling kernels. Only the first run does, and no limit counts it.\n")

    def compiled(self, done: int, total: int) -> None:
        self.compiling()
        filled = _BAR_WIDTH * done // total
        bar = "#" * filled + "." * (_BAR_WIDTH - filled)
        line = f"{self._times()} Compiling [{bar}] {done}/{total}"
        if self._is_live:
            self._write("\r" + set_cell_size(line, self._console.width - 1))
        elif done > self._compiled:
            self._compiled = done
            self._write(line + "\n")

    def loading(self, dataset: str) -> None:
        if dataset != self._loading:  # a run without a config has read its file already
            self._write(f"Loading {printable(dataset)}\n")
        self._loading = dataset

    def expect(self, left: TimeLeft | None) -> None:
        self._ends = time.monotonic() + left.seconds if left else 0
        self._ends_at_limit = bool(left and left.is_limit)

    def began(self, case: Case, samples_left: int) -> None:
        self._began = time.monotonic()
        self._total = samples_left and self._done + samples_left
        self._heading = self._heading_of(case)
        if self._is_live:
            self.tick("starting")

    def tick(self, activity: str) -> None:
        if activity == FIRST_COMPILATION:
            self.compiling()
        now = time.monotonic()
        line = f"{self._times()} {self._heading}: {activity}, {now - self._began:.0f} s"
        if self._is_live:
            self._write("\r" + set_cell_size(line, self._console.width - 1))
        elif now - self._logged >= _LOG_EVERY_SECONDS:
            self._logged = now
            self._write(line + "\n")

    def ended(self, case: Case, reply: Reply) -> None:
        heading, self._done = self._heading_of(case), self._done + 1
        self._logged = time.monotonic()
        if not self._is_live:
            what = (
                numbers.duration(reply.measurement.seconds) if reply.measurement else reply.status
            )
            self._write(f"{self._times()} {heading}: {what}\n")

    def clear(self) -> None:
        if self._is_live:
            self._write("\r\x1b[K")

    def _times(self) -> str:
        """Gone, and left. An estimate that has run out is dropped until there is a new one."""
        now = time.monotonic()
        gone, left = _clock(now - self._started), self._ends - now
        if left < 1:
            return gone
        return f"{gone}, {'at most' if self._ends_at_limit else 'about'} {_clock(left)} left"

    def _heading_of(self, case: Case) -> str:
        count = f"[{self._done + 1}/{self._total}]" if self._total else "[untimed]"
        title, name = case_title(case), given_name(case)
        # A label such as `naive` says nothing without its experiment.
        is_clear = case.label.startswith(case.algorithm) or name.casefold() in title.casefold()
        words = ["" if is_clear else name, title, describe_setting(case.setting or {})]
        words += sweep_words(case, has_several_datasets=False)
        return f"{count} {printable(', '.join(filter(None, words)))}"

    def _write(self, text: str) -> None:
        with contextlib.suppress(OSError):  # a closed log is no reason to lose the run
            sys.stderr.write(text)
            sys.stderr.flush()
