"""An exponential that kernels can vectorize, as they cannot the C library's."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload


def decay(exponent: Any) -> Any:
    """Return exp(-exponent), for a float32 or float64 that is not negative.

    In a kernel it is as exact as the rounding of its input. There, results below the
    root of the smallest normal number are 0, as products of them would be slow.
    """
    return np.exp(-exponent)


@overload(decay, jit_options={"fastmath": {"contract"}})
def _compile_decay(exponent: Any) -> Callable[[Any], Any]:
    real: Any = {32: np.float32, 64: np.float64}[exponent.bitwidth]
    integer: Any = {32: np.int32, 64: np.int64}[exponent.bitwidth]
    limits = np.finfo(real)
    mantissa_bits, cutoff = limits.nmant, real(-math.log(limits.tiny) / 2)
    # Adding this to a whole number leaves its biased exponent in the lowest bits.
    shifter = real(2**mantissa_bits + limits.maxexp - 1)
    # Taylor's series of 2**f, from the highest power down, for |f| up to a half.
    degree = 6 if real is np.float32 else 12
    series = tuple(
        real(math.log(2) ** power / math.factorial(power))
        for power in range(degree, -1, -1)
    )
    minus_log2_e = real(-1 / math.log(2))

    def compiled(exponent: Any) -> Any:
        power_of_two = exponent * minus_log2_e
        whole = np.rint(power_of_two)
        fraction = power_of_two - whole
        result = series[0]
        for index in range(1, degree + 1):
            result = result * fraction + series[index]
        bits = integer(real(whole + shifter).view(integer) << mantissa_bits)
        return real(0) if exponent > cutoff else result * bits.view(real)

    return compiled
