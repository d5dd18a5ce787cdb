"""How loops are compiled. Importing this module imports numba, so small jobs avoid it.

numba's disk cache does not notice an edit to this file: delete ``__pycache__`` after one.
"""

import functools
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

OPTIONS: Any = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
    "no_cfunc_wrapper": True,  # nothing calls these from C
}
IN_PLACE: Any = {"_nrt": False}  # no allocation, and no counting of references to arrays


class _ForgivingCache(FunctionCache):
    """A damaged file or a full disk costs a compilation, not the call."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()  # an empty index, so that the new code can be saved
            return None

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, code)


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """Compile at the first call, free of the GIL, with sums that may be reordered to vectorise."""
    dispatcher: Any = numba.njit(**OPTIONS, **options)(function)
    with suppress(RuntimeError):  # no folder is writable: each process compiles for itself
        dispatcher._cache = _ForgivingCache(function)
    return dispatcher


def compiled_in_place(function: Callable[..., Any]) -> Any:
    """`compiled`, for a loop that allocates nothing.

    It counts no references to arrays, which would double the time of a short step.
    """
    return compiled(function, **IN_PLACE)


def subroutine(function: Callable[..., Any]) -> Any:
    """A part of such a loop. LLVM inlines it, in far less time than numba would take."""
    return numba.njit(**OPTIONS | IN_PLACE | {"forceinline": True, "no_cpython_wrapper": True})(
        function
    )


def lowered(generate: Callable[..., Any], typer: Callable[..., Any]) -> Callable[[Any], Any]:
    """Compile a function as the LLVM code from `generate`, with the signature from `typer`."""

    def decorate(function: Any) -> Any:
        typed = functools.wraps(typer)(lambda *kinds: (typer(*kinds), generate))
        return function if numba.config.DISABLE_JIT else intrinsic(typed)  # type: ignore[attr-defined]

    return decorate


def _maxnum(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = args[0].type
    maxnum = builder.module.declare_intrinsic(
        "llvm.maxnum", [kind], ir.FunctionType(kind, [kind, kind])
    )
    return builder.call(maxnum, args, fastmath=("nnan", "nsz"))


@lowered(_maxnum, lambda _, a, b: a(a, a))
def larger(a: Any, b: Any) -> Any:
    """max(a, b) in the type of `a`, with no care for NaN: a running one then vectorises."""
    return max(a, type(a)(b))


TAG_BITS = 14  # of a float32's 23, which leaves enough to compare by
TAGS = 2**TAG_BITS


def _tagged(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    whole = ir.IntType(signature.args[0].bitwidth)
    cleared = builder.and_(builder.bitcast(args[0], whole), whole(-TAGS))
    return builder.bitcast(builder.or_(cleared, builder.trunc(args[1], whole)), args[0].type)


@lowered(_tagged, lambda _, value, index: value(value, numba.int64))
def tagged(value: Any, index: Any) -> Any:
    """`value`, with `index` in its lowest bits. An arg-max then is a max, which vectorises."""
    bits = value.view(f"i{value.itemsize}")
    return type(bits)(int(bits) & -TAGS | index).view(value.dtype)


def _tag(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    whole = ir.IntType(signature.args[0].bitwidth)
    return builder.zext(
        builder.and_(builder.bitcast(args[0], whole), whole(TAGS - 1)), ir.IntType(64)
    )


@lowered(_tag, lambda _, value: numba.int64(value))
def tag(value: Any) -> Any:
    """The index that `tagged` put in `value`."""
    return int(value.view(f"i{value.itemsize}")) & (TAGS - 1)
