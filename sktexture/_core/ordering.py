"""A minimum and a maximum that kernels can vectorize, as they cannot `min` and `max`.

A loop may compare its floats in any order only if none of them is NaN. These functions
promise the compiler that, so they must never be given one. Both numbers have one type.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic

_NO_NAN = ("nnan", "nsz")


def _choice(comparison: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
        kind = signature.return_type
        if isinstance(kind, types.Float):
            holds = builder.fcmp_ordered(comparison, *pair, flags=_NO_NAN)
            return builder.select(holds, *pair, flags=_NO_NAN)
        compare = builder.icmp_signed if kind.signed else builder.icmp_unsigned
        return builder.select(compare(comparison, *pair), *pair)

    def choose(context: Any, one: Any, other: Any) -> Any:
        return (one(one, other), emit) if one == other else None

    return intrinsic(choose)


lesser, greater = _choice("<"), _choice(">")
