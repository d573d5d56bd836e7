"""Which machine this is. A virtual one may give several generations of CPU one name."""

import contextlib
import os
import platform
import subprocess
from pathlib import Path

from mlbench.experiment.config.memory import usable_memory
from mlbench.results.record import HostRecord

# x86 has the first three, and ARM the rest.
_MODEL_FIELDS = {
    "vendor_id": "",
    "cpu family": "family ",
    "model": "model ",
    "CPU implementer": "implementer ",
    "CPU part": "part ",
}
# The instructions that numerical code uses. Other flags come and go with kernels and microcode.
_ARITHMETIC = (
    *("sse", "ssse", "avx", "amx", "fma", "f16c", "bmi", "popcnt"),
    *("asimd", "fphp", "sve", "i8mm", "bf16"),
)


def host_name() -> str:
    """Containers on one machine have different names, so the user can say which it is."""
    return os.environ.get("MLBENCH_HOST") or platform.node()


def this_machine(cpuinfo: Path = Path("/proc/cpuinfo")) -> HostRecord:
    fields = _cpu_fields(cpuinfo)
    model = " ".join(word + fields[key] for key, word in _MODEL_FIELDS.items() if key in fields)
    flags = (fields.get("flags") or fields.get("Features") or "").split()
    return HostRecord(
        host=host_name(),
        platform=platform.platform(),
        cpu=fields.get("model name") or platform.machine(),
        cpu_model=model or None,
        cpu_features=sorted(flag for flag in flags if flag.startswith(_ARITHMETIC)) or None,
        cores=os.cpu_count() or 1,
        memory_bytes=usable_memory(),
    )


def _cpu_fields(cpuinfo: Path) -> dict[str, str]:
    fields: dict[str, str] = {}
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        if platform.system() == "Darwin":
            query = "sysctl", "-n", "machdep.cpu.brand_string"
            return {"model name": subprocess.check_output(query, text=True, timeout=10).strip()}
        for line in cpuinfo.read_text().splitlines():
            key, _, value = line.partition(":")
            fields.setdefault(key.strip(), " ".join(value.split()))
    return fields
