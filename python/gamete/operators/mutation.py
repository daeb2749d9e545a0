"""Ways of changing a child. `rate` is per gene, one over their number unless given; for
swaps and permutations it is per child."""

from typing import ClassVar

from gamete.backends.layout import MAX_GENES
from gamete.support.checks import real, whole
from gamete.support.values import Value


def _gene_rate(rate: float | None) -> float | None:
    return None if rate is None else real("rate", rate, 0, 1)


class Mutation(Value):
    kind: ClassVar[str]
    families: ClassVar[tuple[str, ...]]
    rate: float | None
    one_gene = False


class BitFlip(Mutation):
    """Flips bits: each at a `rate`, or `per_child` different ones in a share of `children`, or
    `per_population` different ones among all of a generation's children. With none of these, the
    rate is one over the number of bits."""

    kind, families = "bit_flip", ("bits",)
    per_child: int | None
    per_population: int | None
    children: float

    def __init__(
        self,
        rate: float | None = None,
        *,
        per_child: int | None = None,
        children: float | None = None,
        per_population: int | None = None,
    ) -> None:
        if (rate is not None) + (per_child is not None) + (per_population is not None) > 1:
            raise ValueError("BitFlip takes only one of rate, per_child and per_population")
        if per_child is not None:
            per_child = whole("per_child", per_child, 1, MAX_GENES)
            children = 1.0 if children is None else real("children", children, 0, 1)
        elif children is not None:
            raise ValueError("children, the share that mutates, goes with per_child")
        if per_population is not None:
            per_population = whole("per_population", per_population, 1, MAX_GENES)
        self._set(
            rate=_gene_rate(rate),
            per_child=per_child,
            children=children,
            per_population=per_population,
        )


class BitSwap(Mutation):
    """In a share `rate` of children, exchanges a one with a zero, which keeps their counts."""

    kind, families = "bit_swap", ("bits",)

    def __init__(self, rate: float = 1.0) -> None:
        self._set(rate=real("rate", rate, 0, 1))


class BitBurst(Mutation):
    """Flips a bit, and at least one of the four after it."""

    kind, families, rate = "bit_burst", ("bits",), 1.0

    def __init__(self) -> None:
        self._set()


class RandomReset(Mutation):
    """Gives a symbol or number a different value, evenly among those that it can take. `rate` is
    per gene, and one over their number unless given."""

    kind, families = "random_reset", ("symbols", "numbers")

    def __init__(self, rate: float | None = None) -> None:
        self._set(rate=_gene_rate(rate))


class Polynomial(Mutation):
    """Polynomial mutation of numbers (Deb and Goyal, 1996). A higher `eta` takes smaller steps.
    `rate` is per gene, and one over their number unless given."""

    kind, families = "polynomial", ("numbers",)
    eta: float

    def __init__(self, eta: float = 20.0, rate: float | None = None) -> None:
        self._set(eta=real("eta", eta, 0), rate=_gene_rate(rate))


class Gaussian(Mutation):
    """Adds normal noise whose deviation is `sigma` times the gene's range. `rate` is per gene, and
    one over their number unless given."""

    kind, families = "gaussian", ("numbers",)
    sigma: float

    def __init__(self, sigma: float = 0.1, rate: float | None = None) -> None:
        self._set(sigma=real("sigma", sigma, 0, 1000), rate=_gene_rate(rate))


class OneGene(Mutation):
    """`RandomReset` or `Polynomial` on exactly one gene of every child."""

    rate, one_gene = 1.0, True

    def __init__(self, mutation: RandomReset | Polynomial) -> None:
        self._set(mutation=mutation)
        self._derive(
            kind=mutation.kind, families=mutation.families, eta=getattr(mutation, "eta", 0)
        )


class Rearrangement(Mutation):
    families: ClassVar[tuple[str, ...]] = ("permutation",)

    def __init__(self, rate: float = 1.0) -> None:
        self._set(rate=real("rate", rate, 0, 1))


class Swap(Rearrangement):
    """In a share `rate` of children, exchanges two items of a permutation, or two symbols."""

    kind, families = "swap", ("permutation", "symbols")


class Insertion(Rearrangement):
    """In a share `rate` of children, moves a block of 1 to `longest` items of a permutation."""

    kind = "insertion"
    longest: int

    def __init__(self, rate: float = 1.0, *, longest: int = 1) -> None:
        self._set(rate=real("rate", rate, 0, 1), longest=whole("longest", longest, 1, MAX_GENES))


class Inversion(Rearrangement):
    """In a share `rate` of children, reverses a segment of a permutation."""

    kind = "inversion"


class Scramble(Rearrangement):
    """In a share `rate` of children, shuffles a segment of a permutation."""

    kind = "scramble"
