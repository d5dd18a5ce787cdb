"""How loops are compiled. Importing this module imports numba, so small jobs avoid it.

numba's disk cache does not notice an edit to this file: delete ``__pycache__`` after one.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, overload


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


def compiled(function: Callable[..., Any]) -> Any:
    """Compile at the first call, free of the GIL, with sums that may be reordered to vectorise."""
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})(
        function
    )
    with suppress(RuntimeError):  # no folder is writable: each process compiles for itself
        dispatcher._cache = _ForgivingCache(function)
    return dispatcher


def larger(a: Any, b: Any) -> Any:
    """max(a, b) with no care for NaN: unlike ``max``, a running one vectorises."""
    return max(a, b)


def _typed_maxnum(context: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = args[0].type
        maxnum = builder.module.declare_intrinsic(
            "llvm.maxnum", [kind], ir.FunctionType(kind, [kind, kind])
        )
        return builder.call(maxnum, args, fastmath=("nnan", "nsz"))

    return a(a, a), generate


_maxnum: Any = intrinsic(_typed_maxnum)
overload(larger)(lambda a, b: lambda a, b: _maxnum(a, b))
