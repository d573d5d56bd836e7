"""Say when a peer's BLAS ran on older instructions than mlbench's kernels, which flatters ours."""

from mlbench.experiment.planning.case import OWN_LIBRARIES
from mlbench.peers.registry import find_library
from mlbench.results.record import Result
from mlbench.wording import with_and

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
        if name in timed - {*OWN_LIBRARIES}
        for pool in library.thread_pools
        for at, (_, _, kernels) in enumerate(_LEVELS[:ours])
        if str(pool.get("architecture")).lower() in kernels.split()
    }
    if not older or "mlbench" not in timed:
        return []
    level, architecture, _ = min(older)
    names = with_and(sorted({find_library(name).title for _, _, name in older}))
    return [
        f"the BLAS of {names} ran {_LEVELS[level][0]} code ({architecture}) and ours "
        f"{_LEVELS[ours][0]}, so its times may be too high: unset any OPENBLAS_CORETYPE"
    ]
