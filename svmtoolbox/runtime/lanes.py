"""Vectors for compiled loops: a few SIMD registers' worth of float32 or float64.

numba's vectoriser does not keep a block of sums in registers, so the kernel loops say so
themselves. Each function's body states its meaning, and runs if compilation is switched off.
numba's disk cache does not notice an edit to this file: delete ``__pycache__`` after one.
"""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core.cgutils import unpack_tuple
from numba.extending import models, overload, register_model

from .jit import lowered

# Six sums of this size, an operand and a scalar fill the registers: 32 of AVX-512, 16 of AVX2.
BYTES = 256 if binding.get_host_cpu_features().get("avx512f") else 64
FUSED = ("contract",)

# For each float: its bits of mantissa, the degree that gives 2^x to its precision, and the x
# below which 2^x is taken as 0, since its products with weights would be slow denormals.
MANTISSA, DEGREE, LEAST_EXPONENT = {32: 23, 64: 52}, {32: 5, 64: 11}, {32: -60, 64: -1000}
EXPONENT_BIAS = {32: 127, 64: 1023}


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, BYTES * 8 // dtype.bitwidth
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        scalar = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(scalar, kind.count))


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [offset])


def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _address(context, builder, signature.args[0], *args)
    vector = context.get_value_type(signature.return_type)
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=4)


@lowered(_load, lambda _, array, offset: Lanes(array.dtype)(array, types.intp))
def load(array: Any, offset: Any) -> Any:
    """The entries of a contiguous array from `offset` on. No bound is checked."""
    return array.ravel()[offset : offset + BYTES // array.itemsize].copy()


def _store(context: Any, builder: Any, signature: Any, args: Any) -> None:
    address = _address(context, builder, signature.args[0], *args[:2])
    builder.store(args[2], builder.bitcast(address, args[2].type.as_pointer()), align=4)


@lowered(_store, lambda _, array, offset, lanes: types.void(array, types.intp, lanes))
def store(array: Any, offset: Any, lanes: Any) -> None:
    array.ravel()[offset : offset + len(lanes)] = lanes


def _spread(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    vector, word = context.get_value_type(signature.return_type), ir.IntType(32)
    entry = builder.load(_address(context, builder, signature.args[0], *args))
    first = builder.insert_element(ir.Constant(vector, ir.Undefined), entry, word(0))
    return builder.shuffle_vector(
        first, first, ir.Constant(ir.VectorType(word, vector.count), None)
    )


@lowered(_spread, lambda _, array, offset: Lanes(array.dtype)(array, types.intp))
def spread(array: Any, offset: Any) -> Any:
    """One entry, in every lane."""
    return np.full(BYTES // array.itemsize, array.ravel()[offset])


def _prefetch(context: Any, builder: Any, signature: Any, args: Any) -> None:
    word, address = ir.IntType(32), _address(context, builder, signature.args[0], *args)
    address = builder.bitcast(address, ir.IntType(8).as_pointer())
    kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
    call = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
    builder.call(call, [address, word(0), word(3), word(1)])  # to read, into all caches, as data


@lowered(_prefetch, lambda _, array, offset: types.void(array, types.intp))
def prefetch(array: Any, offset: Any) -> None:
    """Ask for the cache line of one entry, which will be needed soon."""


def _define(instruction: str, symbol: Any) -> None:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args, flags=FUSED)

    apply = lowered(generate, lambda _, p, q: p(p, q))(lambda p, q: symbol(p, q))
    overload(symbol)(lambda p, q: (lambda p, q: apply(p, q)) if isinstance(p, Lanes) else None)


_define("fadd", operator.add)
_define("fmul", operator.mul)


def series(degree: int) -> list[float]:
    """The polynomial of this degree that is nearly the best for 2^x on [-1/2, 1/2]."""
    taylor = np.polynomial.Polynomial([math.log(2) ** k / math.factorial(k) for k in range(20)])
    economised = taylor.convert([-0.5, 0.5], np.polynomial.Chebyshev).cutdeg(degree)
    return [1.0, *economised.convert(kind=np.polynomial.Polynomial).coef[1:]]


def _exp2(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """A polynomial in the fraction of x, times a float whose exponent's bits are the whole part.

    Those bits count from the least exponent, where they make that float 0. The polynomial makes
    up for the shift.
    """
    exponents, bits = unpack_tuple(builder, args[0]), signature.args[0].dtype.dtype.bitwidth
    vector = exponents[0].type
    whole = ir.VectorType(ir.IntType(bits), vector.count)

    def every(value: float) -> Any:
        return ir.Constant(vector, [float(value)] * vector.count)

    least, places = LEAST_EXPONENT[bits], ir.Constant(whole, [MANTISSA[bits]] * vector.count)
    rounder = every(1.5 * 2.0 ** MANTISSA[bits] - least)  # x plus this ends in round(x) - least
    fractions, powers = [], []
    for x in exponents:
        x = builder.select(builder.fcmp_ordered(">", x, every(least)), x, every(least))
        shifted = builder.fadd(x, rounder)
        fractions.append(builder.fsub(x, builder.fsub(shifted, rounder)))
        powers.append(builder.bitcast(builder.shl(builder.bitcast(shifted, whole), places), vector))
    shift = 2.0 ** (EXPONENT_BIAS[bits] + least)
    leading, *terms = (every(shift * term) for term in reversed(series(DEGREE[bits])))
    totals = [leading] * len(exponents)
    for term in terms:
        products = [builder.fmul(*pair, flags=FUSED) for pair in zip(totals, fractions)]
        totals = [builder.fadd(product, term, flags=FUSED) for product in products]
    values = [builder.fmul(*pair) for pair in zip(totals, powers)]
    return context.make_tuple(builder, signature.return_type, values)


@lowered(_exp2, lambda _, exponents: exponents(exponents))
def exp2(exponents: Any) -> Any:
    """2^x for each x of a tuple, up to about 0.

    A polynomial is a chain in which each step waits for the last, so theirs are interleaved.
    Three fill the registers.
    """
    return tuple(np.exp2(x) for x in exponents)
