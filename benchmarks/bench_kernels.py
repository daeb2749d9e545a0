"""Each function of `gamete.kernels` on 1,000 genomes of 1,000 genes, or on their scores."""

import functools

import pytest

from calls import CALLS, arguments_for
from gamete.backends import NAMES


@pytest.mark.parametrize("backend", NAMES)
@pytest.mark.parametrize("name", CALLS)
def test_kernel(clock, name, backend):
    run = functools.partial(
        CALLS[name], *arguments_for(name, 1000, 1000), backend=backend, threads=1
    )
    clock(f"kernel/{name}", backend, run, seconds=0.3)
