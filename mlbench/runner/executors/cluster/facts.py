"""What a machine is, and what it would run. A worker must match the client to be used."""

import os
import platform
from dataclasses import dataclass
from importlib import metadata

import joblib

from mlbench.experiment.config.memory import usable_memory
from mlbench.peers.registry import find_library
from mlbench.runner.provenance.code import find_sources, mlbench_hash
from mlbench.runner.provenance.environment import PACKAGES, host_name
from mlbench.runner.provenance.processor import Processor, find_processor


@dataclass(frozen=True)
class Facts:
    host: str
    platform: str
    cpu: Processor
    cores: int
    usable_cores: int
    memory_bytes: int
    software: dict[str, str]


def gather_facts(libraries: list[str], modules: list[str]) -> Facts:
    """`modules` are the installed ones that the user's classes import."""
    software = {name: metadata.version(name) for name in PACKAGES}
    software["mlbench's code"] = mlbench_hash()[:12]
    software["Python"] = ".".join(platform.python_version_tuple()[:2])
    for library in map(find_library, libraries):
        if not library.missing():
            software[library.name] = library.version()
    return Facts(
        host=host_name(),
        platform=platform.platform(),
        cpu=find_processor(),
        cores=os.cpu_count() or 1,
        usable_cores=joblib.cpu_count(),
        memory_bytes=usable_memory(),
        software=software | find_sources(modules).installed,
    )


def objection(worker: Facts, client: Facts, threads: int) -> str | None:
    for name, ours in client.software.items():
        if (theirs := worker.software.get(name)) != ours:
            found = f"no {name}" if theirs is None else f"{name} {theirs}"
            return f"it has {found}, and this machine has {ours}"
    if worker.usable_cores < min(threads, client.usable_cores):
        return f"it has too few cores for {threads} threads; try --threads {worker.usable_cores}"
    return None
