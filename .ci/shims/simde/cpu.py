"""Stands in for `gamete._core.cpu`: on SIMDe, every processor runs the AVX-512 module."""


def instruction_sets() -> list[str]:
    return ["baseline", "avx512"]
