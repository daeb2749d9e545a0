"""The kernels as plain functions on your own arrays, for those who keep their own loop.

Inputs are never changed, and a value that does not fit is refused, never cast. Each function takes
`backend=` and `threads=`, the random ones `seed=`, and the selections `direction=`, which is
`"maximize"` unless given. The operators' classes in `gamete` describe the other parameters.
"""

from gamete.kernels.bits import decode, hamming
from gamete.kernels.crossover import (
    blend,
    differential,
    edge_recombination,
    inver_over,
    one_point,
    order,
    partially_mapped,
    sbx,
    two_point,
    uniform,
)
from gamete.kernels.mutation import (
    bit_flip,
    bit_swap,
    gaussian,
    insertion,
    inversion,
    polynomial,
    random_reset,
    scramble,
    swap,
)
from gamete.kernels.pareto import crowding_distance, non_dominated_sort
from gamete.kernels.selection import (
    linear_rank,
    roulette,
    stochastic_universal,
    tournament,
    truncation,
)

__all__ = [
    "bit_flip",
    "bit_swap",
    "blend",
    "crowding_distance",
    "decode",
    "differential",
    "edge_recombination",
    "gaussian",
    "hamming",
    "insertion",
    "inver_over",
    "inversion",
    "linear_rank",
    "non_dominated_sort",
    "one_point",
    "order",
    "partially_mapped",
    "polynomial",
    "random_reset",
    "roulette",
    "sbx",
    "scramble",
    "stochastic_universal",
    "swap",
    "tournament",
    "truncation",
    "two_point",
    "uniform",
]
