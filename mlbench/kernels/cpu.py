"""What the CPU that numba compiles for can do, and how large its caches are."""

from pathlib import Path

from numba.core import codegen, config


def _target_features() -> list[str]:
    # NUMBA_CPU_NAME=generic sets CPU_FEATURES to the empty string.
    listed = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return sorted(feature[1:] for feature in listed.split(",") if feature.startswith("+"))


def _cache_bytes(level: int, typical: int) -> int:
    for cache in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*"):
        size = cache / "size"
        if size.exists() and int((cache / "level").read_text()) == level:
            return int(size.read_text().strip().removesuffix("K")) * 1024
    return typical


FEATURES = _target_features()
HAS_AVX512 = "avx512bw" in FEATURES
HAS_VNNI = "avx512vnni" in FEATURES
HAS_BYTE_COMPRESS = "avx512vbmi2" in FEATURES
HAS_AVX2 = "avx2" in FEATURES

# Pass these to kernels as arguments: a global would be frozen into the compiled cache.
L2_BYTES = _cache_bytes(2, typical=1 << 20)
L3_BYTES = _cache_bytes(3, typical=8 << 20)
