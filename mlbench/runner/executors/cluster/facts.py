"""What a machine is, and what it would run. A worker must match the client to be used."""

import platform
from dataclasses import dataclass
from importlib import metadata

import joblib

from mlbench.peers.registry import find_library
from mlbench.results.record import HostRecord
from mlbench.runner.provenance.code import find_sources, mlbench_hash
from mlbench.runner.provenance.environment import PACKAGES
from mlbench.runner.provenance.machine import this_machine


@dataclass(frozen=True)
class Facts:
    machine: HostRecord
    usable_cores: int
    software: dict[str, str]


def gather_facts(libraries: list[str], modules: list[str]) -> Facts:
    """`modules` are the installed ones that the user's classes import."""
    software = {name: metadata.version(name) for name in PACKAGES}
    software["mlbench's code"] = mlbench_hash()[:12]
    software["Python"] = ".".join(platform.python_version_tuple()[:2])
    for library in map(find_library, libraries):
        if not library.missing():
            software[library.name] = library.version()
    return Facts(this_machine(), joblib.cpu_count(), software | find_sources(modules).installed)


def objection(worker: Facts, client: Facts, threads: int) -> str | None:
    for name, ours in client.software.items():
        if (theirs := worker.software.get(name)) != ours:
            found = f"no {name}" if theirs is None else f"{name} {theirs}"
            return f"it has {found}, and this machine has {ours}"
    if worker.usable_cores < min(threads, client.usable_cores):
        return f"it has too few cores for {threads} threads; try --threads {worker.usable_cores}"
    return None
