"""Percentages of integers."""

from aetherjudge.jit.kernels import kernel

_MAGNITUDE = (1 << 63) - 1


@kernel
def share(value: int, percent: int) -> int:
    """`value * percent // 100`. Dividing a number that cannot be negative takes half the instructions."""
    product = value * percent
    sign = product >> 63
    return ((product ^ sign) & _MAGNITUDE) // 100 ^ sign
