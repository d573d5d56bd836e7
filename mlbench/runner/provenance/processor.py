"""Which CPU this is. A virtual machine may give several generations one name, such as AMD EPYC."""

import contextlib
import platform
import subprocess
from dataclasses import dataclass
from pathlib import Path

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


@dataclass(frozen=True)
class Processor:
    """Only Linux gives `model` and `features`. A Mac's name says which generation it is."""

    name: str
    model: str | None = None
    features: list[str] | None = None


def find_processor(cpuinfo: Path = Path("/proc/cpuinfo")) -> Processor:
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        if platform.system() != "Darwin":
            return _parse(cpuinfo.read_text())
        query = "sysctl", "-n", "machdep.cpu.brand_string"
        return Processor(subprocess.check_output(query, text=True, timeout=10).strip())
    return Processor(platform.machine())


def _parse(cpuinfo: str) -> Processor:
    fields: dict[str, str] = {}
    for line in cpuinfo.splitlines():
        key, _, value = line.partition(":")
        fields.setdefault(key.strip(), " ".join(value.split()))
    model = " ".join(word + fields[key] for key, word in _MODEL_FIELDS.items() if key in fields)
    flags = (fields.get("flags") or fields.get("Features") or "").split()
    features = sorted(flag for flag in flags if flag.startswith(_ARITHMETIC))
    return Processor(
        fields.get("model name") or platform.machine(), model or None, features or None
    )
