"""Spaces of a given length."""

from gamete.backends.layout import MAX_ALPHABET, MAX_GENES, Layout
from gamete.spaces.base import Space
from gamete.support.checks import whole


class Bits(Space):
    """Bit strings, stored packed. The fitness sees bool."""

    length: int

    def __init__(self, length: int) -> None:
        self._set(length=whole("length", length, 1, MAX_GENES))
        self._derive(layout=Layout("bits", self.length, 1))


class Subset(Space):
    """Exactly `size` of `length` items. The fitness sees bool, true for those that are chosen."""

    length: int
    size: int

    def __init__(self, length: int, size: int) -> None:
        length = whole("length", length, 1, MAX_GENES)
        self._set(length=length, size=whole("size", size, 1, length))
        self._derive(layout=Layout("bits", length, 1, ones=self.size))


class Symbols(Space):
    """Strings over the unordered symbols 0 .. `alphabet` - 1. The fitness sees int64."""

    length: int
    alphabet: int

    def __init__(self, length: int, alphabet: int) -> None:
        self._set(
            length=whole("length", length, 1, MAX_GENES),
            alphabet=whole("alphabet", alphabet, 1, MAX_ALPHABET),
        )
        self._derive(layout=Layout("symbols", self.length, 16, self.alphabet))


class Permutation(Space):
    """Orders of 0 .. `length` - 1. The fitness sees int64."""

    length: int

    def __init__(self, length: int) -> None:
        self._set(length=whole("length", length, 1, MAX_GENES))
        self._derive(layout=Layout("permutation", self.length, 32))
