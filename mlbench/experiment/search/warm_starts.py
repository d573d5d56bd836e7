"""When a warm start is sound, and the tolerance that keeps it from leaking."""

from typing import Any

from mlbench.experiment.planning.parameters import Interface
from mlbench.experiment.search.grids import WALKED


def objection(
    interface: Interface, params: dict[str, Any], grid: dict[str, Any], has_folds: bool
) -> str | None:
    if not hasattr(interface.estimator, "warm_state") or params.get("alpha") == 0:
        unpenalised = " with alpha 0" if hasattr(interface.estimator, "warm_state") else ""
        return (
            f"{interface.name}{unpenalised} cannot start warm: it does not solve to a unique "
            "optimum, so it would remember its start and the held-out rows in it. "
            "Give it `warm_start: false`."
        )
    if grid and not grid.keys() & WALKED:
        return "in a grid, `warm_start` walks along C or alpha, and this grid has neither."
    if not grid and not has_folds:
        return "`warm_start` needs `folds` under `data`, or a `grid` over C or alpha."
    return None


def leak_free_tol(interface: Interface) -> float | None:
    return getattr(interface.estimator, "leak_free_tol", None) if interface.takes("tol") else None


def cautions(interface: Interface, params: dict[str, Any]) -> list[str]:
    safe = leak_free_tol(interface)
    if safe is None or params.get("tol", safe) <= safe:
        return []
    return [f"its tol is above {safe:g}, so the warm start may leak held-out rows into its error"]
