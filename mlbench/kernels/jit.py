"""The decorators that every compiled function in mlbench uses.

Kernels compile on first call and release the GIL. They divide as NumPy does, without raising.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from mlbench.kernels.compiler.cache import KernelCache
from mlbench.kernels.compiler.linking import HelperCompiler, KernelCompiler

Compiled = Callable[..., Any]

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
# Without the runtime (`_nrt`), array views cost no atomic reference counts, and none can allocate.
_HELPER_OPTIONS = _OPTIONS | {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True}


def _plain(arguments: Any) -> tuple[Any, ...]:
    """numba would compile a function again for each constant that it is called with."""
    return tuple(map(types.unliteral, arguments))


def _cached(function: Compiled, allocates: bool) -> Compiled:
    dispatcher: Any = numba.njit(
        function, nogil=True, _nrt=allocates, pipeline_class=KernelCompiler, **_OPTIONS
    )
    template_for = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, named: template_for(_plain(arguments), named)
    if function.__module__.startswith("mlbench."):
        dispatcher._cache = KernelCache(function)
    return dispatcher


def kernel(function: Compiled) -> Compiled:
    """Compile a function that works in the arrays it is given, and cache it on disk."""
    return _cached(function, allocates=False)


def allocating_kernel(function: Compiled) -> Compiled:
    """Like `kernel`, for a function that makes arrays. Leave its hot loops to a `kernel`."""
    return _cached(function, allocates=True)


def helper(function: Compiled) -> Compiled:
    """Compile a small function into the kernels that call it. Python cannot call it."""
    return helper_by_type(functools.wraps(function)(lambda *arguments: function))


def helper_by_type(choose: Callable[..., Compiled]) -> Compiled:
    """Like `helper`, with one body for each kind of argument.

    `choose` takes the arguments' numba types and returns a plain function of the same parameters.
    """

    def compiled_only(*arguments: Any) -> Any:
        raise TypeError(f"{choose.__name__} can only be called from a kernel")

    # `overload` would compile it again for each kind of caller.
    @functools.cache
    def compiled(arguments: tuple[Any, ...]) -> Any:
        dispatcher = numba.njit(
            choose(*arguments), pipeline_class=HelperCompiler, **_HELPER_OPTIONS
        )
        dispatcher.compile(arguments)
        return dispatcher.overloads[arguments]

    class Template(AbstractTemplate):
        key = compiled_only

        def generic(self, arguments: Any, named: Any) -> Any:
            return compiled(_plain(arguments)).signature

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = compiled(signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, values)

    compiled_only.__name__ = compiled_only.__qualname__ = choose.__name__
    infer_global(compiled_only, types.Function(Template))
    lower_builtin(compiled_only, types.VarArg(types.Any))(emit)
    return compiled_only
