"""A grid's settings, in an order that an exact solver can walk along."""

import itertools
from typing import Any

# From the strongest penalty to the weakest, where each solution is a good start for the next.
WALKED = {"C": 1, "alpha": -1}


def settings_of(grid: dict[str, list[Any]]) -> list[dict[str, Any]]:
    axes = {key: values for key, values in grid.items() if key not in WALKED}
    for key in filter(grid.__contains__, WALKED):
        is_numeric = all(isinstance(value, int | float) for value in grid[key])
        axes[key] = sorted(grid[key], reverse=WALKED[key] < 0) if is_numeric else grid[key]
    settings = [dict(zip(axes, values)) for values in itertools.product(*axes.values())]
    return [{key: setting[key] for key in grid} for setting in settings]


def walk_of(setting: dict[str, Any]) -> str:
    """Settings on the same walk differ only in their penalty."""
    return repr({key: value for key, value in setting.items() if key not in WALKED})


def describe_value(value: Any) -> str:
    """A nested algorithm goes by its name."""
    if isinstance(value, dict) and "name" in value:
        return value.get("label") or value["name"]
    if isinstance(value, list):
        return "+".join(map(describe_value, value))
    return str(value)


def describe_setting(setting: dict[str, Any]) -> str:
    return " ".join(f"{key}={describe_value(value)}" for key, value in setting.items())
