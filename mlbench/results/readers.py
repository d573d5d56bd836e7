"""The record of timing one file reader, for `load --compare`."""

from dataclasses import dataclass, field


@dataclass
class ReaderRun:
    """One reader's run. Memory is in bytes above its process's level just before the read.

    `status` is `ok`, `skipped`, `failed`, `timeout` or `memory`; `note` explains all but `ok`.
    """

    reader: str
    status: str = "failed"
    note: str = ""
    seconds: float | None = None
    rows: int | None = None
    peak_memory_bytes: int | None = None
    trace: list[tuple[float, int]] = field(default_factory=list)
