"""Progress bars over bytes. They go to standard error, and only if that is a terminal."""

from typing import Self

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn


class ByteBar:
    """A bar that is shown inside a `with` block. Its label must be printable."""

    def __init__(self, label: str) -> None:
        console = Console(stderr=True)
        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            DownloadColumn(),
            TransferSpeedColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not console.is_terminal,
        )
        self._task = self._progress.add_task(label, total=None)
        self._label, self._passes, self._shown = label, 1, 0

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self._progress.disable:
            self._progress.stop()

    def show(self, done: int, total: int | None) -> None:
        """Starting over from the end of the file shows as another pass."""
        if done < self._shown == total:
            self._passes += 1
            self._progress.reset(self._task, description=f"{self._label}, pass {self._passes}")
        self._shown = done
        self._progress.update(self._task, completed=done, total=total)


class DownloadBar(ByteBar):
    """The same bar, with the interface that pooch drives."""

    total = 0
    _done = 0

    def update(self, count: int) -> None:
        self._done += count
        self.show(min(self._done, self.total or self._done), self.total or None)

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        """The `with` block takes the bar away."""
