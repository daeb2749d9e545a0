"""Ways of combining two parents. `rate` is the probability that a pair is combined at all."""

from typing import ClassVar

from gamete.support.checks import flag, real
from gamete.support.values import Value


class Crossover(Value):
    kind: ClassVar[str]
    families: ClassVar[tuple[str, ...]] = ("bits", "symbols", "numbers")
    rate: float

    def __init__(self, rate: float = 0.9) -> None:
        self._set(rate=real("rate", rate, 0, 1))


class OnePoint(Crossover):
    """In a share `rate` of pairs, the children exchange every gene after a cut."""

    kind = "one_point"


class TwoPoint(Crossover):
    """In a share `rate` of pairs, the children exchange the genes between two different cuts."""

    kind = "two_point"


class Uniform(Crossover):
    """In a share `rate` of pairs, the children exchange each gene with probability 1/2."""

    kind = "uniform"


class SBX(Crossover):
    """Simulated binary crossover of numbers (Deb and Agrawal, 1995), in a share `rate` of pairs. A
    higher `eta` keeps the children nearer to their parents."""

    kind, families = "sbx", ("numbers",)
    eta: float

    def __init__(self, eta: float = 15.0, rate: float = 0.9) -> None:
        self._set(eta=real("eta", eta, 0), rate=real("rate", rate, 0, 1))


class Blend(Crossover):
    """In a share `rate` of pairs, draws each number evenly from the interval between the parents,
    widened at each end by `alpha` times its length."""

    kind, families = "blend", ("numbers",)
    alpha: float

    def __init__(self, alpha: float = 0.5, rate: float = 0.9) -> None:
        self._set(alpha=real("alpha", alpha, 0, 1000), rate=real("rate", rate, 0, 1))


class Differential(Crossover):
    """Differential variation (Storn and Price, 1997).

    The mutant is `mate + weight * (a - b)` for two other individuals a and b; with `greedy`, it is
    `parent + weight * (mate - parent + a - b)`. The child takes each of its genes with probability
    `gene_rate`, and at least one. A pair of weights is a range to draw from for each child.
    """

    kind, families = "differential", ("numbers",)
    weight: float | tuple[float, float]
    gene_rate: float
    greedy: bool

    def __init__(
        self,
        weight: float | tuple[float, float] = (0.5, 1.0),
        gene_rate: float = 0.9,
        *,
        greedy: bool = False,
        rate: float = 1.0,
    ) -> None:
        ends = weight if isinstance(weight, (tuple, list)) else (weight, weight)
        if len(ends) != 2:
            raise ValueError(f"weight must be a number or a pair (low, high), not {weight}")
        lowest = real("weight", ends[0], 0, 2)
        highest = real("weight", ends[1], lowest, 2)
        self._set(
            weight=lowest if lowest == highest else (lowest, highest),
            gene_rate=real("gene_rate", gene_rate, 0, 1),
            greedy=flag("greedy", greedy),
            rate=real("rate", rate, 0, 1),
        )
        self._derive(lowest_weight=lowest, highest_weight=highest)


class Order(Crossover):
    """In a share `rate` of pairs of permutations, keeps a segment and takes the other items in the
    mate's order (Davis, 1985)."""

    kind, families = "order", ("permutation",)


class PartiallyMapped(Crossover):
    """In a share `rate` of pairs of permutations, takes the mate's segment and maps the items that
    it displaces (Goldberg and Lingle, 1985)."""

    kind, families = "partially_mapped", ("permutation",)


class EdgeRecombination(Crossover):
    """In a share `rate` of pairs of permutations, builds a cycle from the parents' edges (Whitley,
    Starkweather and Fuquay, 1989)."""

    kind, families = "edge_recombination", ("permutation",)


class InverOver(Crossover):
    """In a share `rate` of pairs of permutations, makes up to four inversions that each bring in an
    edge of the mate (Tao and Michalewicz, 1998)."""

    kind, families = "inver_over", ("permutation",)
