"""How much memory this process may use. In a container that is less than the machine has."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

import psutil

# Of the usable memory, what a worker gets unless the config says otherwise.
WORKER_SHARE = 0.8
_LIMIT_FILES = {"cgroup": "memory.limit_in_bytes", "cgroup2": "memory.max"}


def usable_memory(process: Path = Path("/proc/self")) -> int:
    """The least of the machine's memory and the limits of the cgroups that `process` is under."""
    limits = [psutil.virtual_memory().total]
    with contextlib.suppress(OSError):
        for file in _limit_files(process):
            with contextlib.suppress(OSError, ValueError):  # no limit is "max", or no file
                limits.append(int(file.read_text()))
    return min(limits)


def _limit_files(process: Path) -> Iterator[Path]:
    groups = {}
    for line in _lines(process / "cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = Path(path)
    for line in _lines(process / "mountinfo"):
        mount, _, system = line.partition(" - ")
        if (kind := system.partition(" ")[0]) not in groups:
            continue
        # A container mounts only its own part of the hierarchy, which starts at `top`.
        top, place = (Path(_unescaped(word)) for word in mount.split(" ")[3:5])
        if groups[kind].is_relative_to(top):
            group = groups[kind].relative_to(top)
            yield from (place / one / _LIMIT_FILES[kind] for one in (group, *group.parents))


def _lines(file: Path) -> list[str]:
    return list(map(os.fsdecode, file.read_bytes().splitlines()))


def _unescaped(word: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda found: chr(int(found[1], 8)), word)
