"""What the kernel needs of a compiled function, whichever compiler made it."""

from typing import Any, NamedTuple

import numpy as np

# The parts of an answer that the kernel can write as numbers.
FIELDS = ("score", "constraints", "equalities")


class MachineCode(NamedTuple):
    """A function that is ready for one type of genome, and for a call's `args`."""

    # Of the adapter (0 for a C function), of the function, and of its further arguments.
    addresses: tuple[int, int, int]
    # How many numbers its score, its constraints and its equalities have: None where that is known
    # only from an answer, and no entry for a field that it lacks. Empty if it returns no numbers.
    sizes: dict[str, int | None]
    returns_score: bool = False  # A `Score`, and not bare numbers.
    thread_safe: bool = True
    owners: Any = None  # Whatever must live for as long as the addresses are used.


class Compiled:
    """What `compiled` returns."""

    def __call__(self, genome: Any, *args: Any) -> Any:
        raise NotImplementedError

    def machine_code(self, genome: np.ndarray, args: tuple[Any, ...]) -> MachineCode | None:
        """For genomes like this one. None if it has to be called from Python after all."""
        raise NotImplementedError
