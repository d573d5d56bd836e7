"""Work that a search's fits of one algorithm on one set of rows can do once for all of them.

Outside a search nothing is kept, so no timed fit gains from another.
"""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

# By its kind, the latest piece of work and the parameters that it depends on.
SharedWork = dict[str, tuple[Any, Any]]

_current: ContextVar[SharedWork | None] = ContextVar("shared work", default=None)


@contextlib.contextmanager
def sharing(work: SharedWork | None) -> Iterator[None]:
    """Every fit under one `work` must get the same rows, and then predict the same rows."""
    token = _current.set(work)
    try:
        yield
    finally:
        _current.reset(token)


def is_sharing() -> bool:
    return _current.get() is not None


def shared[Value](kind: str, params: Any, make: Callable[[], Value]) -> Value:
    """`make()`, unless the last work of this kind was for equal `params`."""
    if (work := _current.get()) is None:
        return make()
    if kind not in work or work[kind][0] != params:
        work.pop(kind, None)  # free it before its successor is made
        work[kind] = params, make()
    return work[kind][1]
