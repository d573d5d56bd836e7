"""Each function's own time in a profile, with that of the libraries that it calls.

A slow-down then lands on the function that a user can edit, and not on `numpy.sort`. Where a
library calls back, as an optimiser does, its time is shared out among its callers as gprof does.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

# A file and a name.
Function = tuple[str, str]
_ANONYMOUS = re.compile(r"(\.<locals>\.<\w+>)+$")


class CallGraph:
    """Of the samples that `profiled_worker` wrote. `place_of` a file is None for a library's."""

    def __init__(self, lines: Iterable[str], place_of: Callable[[str], str | None]) -> None:
        self._place_of = place_of
        self._calls = Counter[Function]()
        self._inside = defaultdict[Function, float](float)
        self._callees = defaultdict[Function, list[tuple[Function, float]]](list)
        self._library_shares: dict[Function, float] = {}
        for line in lines:
            for (file, name), calls, seconds, callees in json.loads(line):
                self._calls[file, name] += calls
                self._inside[file, name] += seconds
                self._callees[file, name] += [(tuple(one), spent) for one, spent in callees]

    def own_times(self) -> dict[Function, tuple[float, int]]:
        """Seconds and calls by place and name. A lambda is part of the function that holds it."""
        found: dict[Function, tuple[float, int]] = {}
        for (file, name), calls in self._calls.items():
            if place := self._place_of(file):
                holder = _ANONYMOUS.sub("", name)
                seconds, counted = found.get((place, holder), (0.0, 0))
                seconds += self._own_seconds((file, name))
                found[place, holder] = seconds, counted + calls * (holder == name)
        return found

    def _own_seconds(self, function: Function) -> float:
        called = (spent * self._library_share(one) for one, spent in self._callees[function])
        return self._inside[function] + sum(called)

    def _library_share(self, function: Function) -> float:
        """Of a call to it, the share of the time that no listed function accounts for."""
        if self._place_of(function[0]):
            return 0
        if function not in self._library_shares:
            self._library_shares[function] = 1  # until it is known, in case it calls itself
            total = self._inside[function] + sum(spent for _, spent in self._callees[function])
            self._library_shares[function] = self._own_seconds(function) / total if total else 1
        return self._library_shares[function]
