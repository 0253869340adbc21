"""Eight floats that a kernel treats as one number.

The search's loops are too short for LLVM to vectorize, so its kernels say what to do
with eight features at once. LLVM maps that onto whatever registers the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from sktexture._core.types import Array

LANES = 8
Lanes: TypeAlias = Any  # takes + - * / with its like or with a number

_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)


def pad(length: int) -> int:
    """Round up to whole lanes."""
    return -(-length // LANES) * LANES


def aligned_zeros(*shape: int) -> Array:
    """Return zeros that start on a cache line, so that no load straddles two."""
    buffer = np.zeros(math.prod(shape) + LANES)
    skip = -buffer.__array_interface__["data"][0] // 8 % LANES
    return buffer[skip : skip - LANES].reshape(shape)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("sktexture.Lanes")


_lanes = _LanesType()


class _LanesModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)  # type: ignore[no-untyped-call]


extending.register_model(_LanesType)(_LanesModel)


def _intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], extending.intrinsic(function))


def _as_lanes(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Return the arguments, with each plain number repeated in every lane."""
    vectors = []
    for kind, value in zip(signature.args, values, strict=True):
        if kind != _lanes:
            number = context.cast(builder, value, kind, types.float64)
            first = builder.insert_element(_FLOATS(None), number, cgutils.int32_t(0))
            zeros = ir.VectorType(cgutils.int32_t, LANES)(None)
            value = builder.shuffle_vector(first, first, zeros)
        vectors.append(value)
    return vectors


def _define_operator(symbol: Callable[..., Any], instruction: str) -> None:
    def infer(context: Any) -> Any:
        return lambda left, right: _lanes if _lanes in (left, right) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = _as_lanes(context, builder, signature, values)
        return getattr(builder, instruction)(*operands, flags=["contract"])

    extending.type_callable(symbol)(infer)
    for kinds in (_lanes, _lanes), (_lanes, types.Number), (types.Number, _lanes):
        extending.lower_builtin(symbol, *kinds)(lower)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for kind, value in zip(
            index_type, cgutils.unpack_tuple(builder, values[1]), strict=True
        )
    ]
    # Rows hold whole lanes, so numba's bounds check of the first covers all eight.
    first = cgutils.get_item_pointer(
        context, builder, array_type, array, index, False, context.enable_boundscheck
    )
    return builder.bitcast(first, _FLOATS.as_pointer())


@_intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Read `array[index]` and the seven floats after it."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _lanes(array, index), lower


@_intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write `array[index]` and the seven floats after it."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.void(array, index, lanes), lower


@_intrinsic
def repeat(typing: Any, number: Any) -> Any:
    """Return the number in every lane."""
    return _lanes(number), lambda *arguments: _as_lanes(*arguments)[0]


@_intrinsic
def pick(typing: Any, lanes: Any, position: Any) -> Any:
    """Return one lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return types.float64(lanes, position), lower


@_intrinsic
def where_above(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """Return `then` where `left > right`, and `otherwise` elsewhere, NaN included."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right, *choices = _as_lanes(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered(">", left, right), *choices)

    return _lanes(left, right, then, otherwise), lower


@_intrinsic
def split_exponent(typing: Any, lanes: Any) -> Any:
    """Write positive numbers as m 2ᵉ with m from √½ to √2, and return m and e."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits, shift = builder.bitcast(values[0], _INTEGERS), _INTEGERS([52] * LANES)
        origin = _INTEGERS([int(np.sqrt(0.5).view(np.int64))] * LANES)
        exponent = builder.ashr(builder.sub(bits, origin), shift)
        mantissa = builder.sub(bits, builder.shl(exponent, shift))
        parts = builder.bitcast(mantissa, _FLOATS), builder.sitofp(exponent, _FLOATS)
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(_lanes, 2)(lanes), lower
