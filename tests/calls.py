"""A way to call each function of `gamete.kernels` on arrays of any size."""

import functools

import numpy as np

from gamete import kernels

_BOUNDS = {"bounds": (-1, 1)}
# The kinds of array that each takes, and its other arguments.
_SIGNATURES = {
    "decode": (["bits"], {}),
    "hamming": (["bits", "target"], {}),
    **dict.fromkeys(["bit_flip", "bit_swap"], (["bits"], {})),
    "random_reset": (["symbols"], {"alphabet": 7}),
    **dict.fromkeys(["one_point", "two_point", "uniform"], (["bits", "bits"], {})),
    **dict.fromkeys(["sbx", "blend", "differential"], (["reals", "reals"], _BOUNDS)),
    **dict.fromkeys(["polynomial", "gaussian"], (["reals"], _BOUNDS)),
    **dict.fromkeys(["swap", "insertion", "inversion", "scramble"], (["orders"], {})),
    **dict.fromkeys(
        ["order", "partially_mapped", "edge_recombination", "inver_over"], (["orders"] * 2, {})
    ),
    **dict.fromkeys(
        ["tournament", "roulette", "stochastic_universal", "linear_rank", "truncation"],
        (["scores"], {}),
    ),
    **dict.fromkeys(["non_dominated_sort", "crowding_distance"], (["objectives"], {})),
}
_UNSEEDED = ("decode", "hamming", "non_dominated_sort", "crowding_distance")


def arguments_for(name, count, genes):
    rng, shape = np.random.default_rng(0), (count, genes)
    makers = {
        "bits": lambda: rng.random(shape) < 0.5,
        "target": lambda: rng.random(genes) < 0.5,
        "symbols": lambda: rng.integers(7, size=shape),
        "reals": lambda: rng.uniform(-1, 1, shape),
        "orders": lambda: rng.random(shape).argsort(),
        "scores": lambda: rng.normal(size=count),
        "objectives": lambda: rng.random((count, 2 + genes % 3)),
    }
    return [makers[kind]() for kind in _SIGNATURES[name][0]]


def _call(name, *arrays, seed=0, **options):
    if name not in _UNSEEDED:
        options["seed"] = seed
    if name == "decode":
        genes = len(arrays[0][0])
        options["bounds"] = [(0, 6)] * (genes // np.gcd(genes, 20))
    return getattr(kernels, name)(*arrays, **_SIGNATURES[name][1], **options)


CALLS = {name: functools.partial(_call, name) for name in _SIGNATURES}
