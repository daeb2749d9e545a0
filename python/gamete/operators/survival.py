"""Who is in the next population. With `distinct`, a child equal to an individual or to an earlier
child is dropped before it is evaluated."""

from typing import ClassVar

from gamete.support.checks import flag
from gamete.support.values import Value


class Survival(Value):
    kind: ClassVar[str]
    distinct: bool

    def __init__(self, *, distinct: bool = False) -> None:
        self._set(distinct=flag("distinct", distinct))


class Generational(Survival):
    """The children replace the population, except for its elites."""

    kind, distinct = "generational", False

    def __init__(self) -> None:
        self._set()


class Best(Survival):
    """Keeps the best of parents and children together; children win ties. With `distinct`, a child
    that equals an individual or an earlier child is dropped before it is evaluated."""

    kind = "best"


class OneToOne(Survival):
    """Each individual has one child with a selected mate, and the child replaces it unless the
    child is worse. `distinct` is as for `Best`."""

    kind = "one_to_one"


class Crowding(Survival):
    """By Pareto front, then the less crowded: NSGA-II's rule."""

    kind = "pareto"


class Coverage(Survival):
    """By Pareto front, and then those that their neighbours come least near to dominating. Under
    constraints, some are chosen with small violations forgiven, and some with all."""

    kind = "coverage"


class ReferenceDirections(Survival):
    """By Pareto front, then spread over reference directions: NSGA-III's rule."""

    kind = "given_order"
