"""Say when a peer's BLAS ran on older instructions than mlbench's kernels, which flatters ours."""

from mlbench.results.record import Result

# Sets of instructions, oldest first: a name, the CPU feature, and OpenBLAS's and BLIS's kernels.
_LEVELS = (
    ("SSE", "sse2", "katmai prescott core2 penryn dunnington nehalem atom opteron barcelona"),
    ("AVX", "avx", "sandybridge bulldozer piledriver steamroller"),
    ("AVX2", "avx2", "haswell zen zen2 zen3 excavator"),
    ("AVX-512", "avx512bw", "skylakex cooperlake sapphirerapids skx zen4 zen5"),
)


def older_blas(result: Result) -> list[str]:
    """The line for under the table, if one is due."""
    machine = result.environment
    timed = {case.library for case in result.rows if case.measured}
    features = machine.cpu_features or ()
    ours = max((at for at, level in enumerate(_LEVELS) if level[1] in features), default=0)
    older = {
        (at, pool["architecture"], name)
        for name, library in machine.libraries.items()
        if name in timed - {"mlbench"}
        for pool in library.thread_pools
        for at, (_, _, kernels) in enumerate(_LEVELS[:ours])
        if str(pool.get("architecture")).lower() in kernels.split()
    }
    if not older or "mlbench" not in timed:
        return []
    level, architecture, _ = min(older)
    names = ", ".join(sorted({name for _, _, name in older}))
    return [
        f"A BLAS that {names} loaded ran its {architecture} kernels ({_LEVELS[level][0]}), while "
        f"mlbench's used {_LEVELS[ours][0]}, so those times may be too high. "
        "If OPENBLAS_CORETYPE is set, unset it."
    ]
