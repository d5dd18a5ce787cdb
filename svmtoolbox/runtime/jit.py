"""How loops are compiled. Importing this module imports numba, so small jobs avoid it.

numba's disk cache does not notice an edit to this file: delete ``__pycache__`` after one.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic


def compiled(function: Callable[..., Any]) -> Any:
    """Compile at the first call, free of the GIL, with sums that may be reordered to vectorise."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})(
        function
    )
    with suppress(RuntimeError):  # no folder is writable: each process compiles for itself
        dispatcher.enable_caching()
    return dispatcher


def _larger(context: Any, a: Any, b: Any) -> Any:
    """max(a, b) with no care for NaN: unlike ``max``, a running one vectorises."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = args[0].type
        maxnum = builder.module.declare_intrinsic(
            "llvm.maxnum", [kind], ir.FunctionType(kind, [kind, kind])
        )
        return builder.call(maxnum, args, fastmath=("nnan", "nsz"))

    return a(a, a), generate


larger: Any = intrinsic(_larger)
