"""Robby's strategies as text, in our encoding or the book's."""

from __future__ import annotations

import numpy as np

from gamete.spaces import Symbols
from gamete.support.checks import one_of, shown

STRATEGIES = Symbols(243, alphabet=7)
ENCODINGS = ("ours", "book")
ACTIONS = ("up", "down", "left", "right", "random move", "pick up", "nothing")
# The book's actions are north, south, east, west, stay, pick up and random.
_FROM_BOOK = np.array([0, 1, 3, 2, 6, 5, 4])


def parse_strategy(text: str, encoding: str = "ours") -> np.ndarray:
    one_of("encoding", encoding, ENCODINGS)
    if not isinstance(text, str):
        raise TypeError(f"text must be a string of digits, not {shown(text)}")
    digits = "".join(text.split())
    for place, digit in enumerate(digits, 1):
        if digit not in "0123456":
            raise ValueError(
                f"a strategy has only the digits 0 to 6, but character {place} is {digit!r}"
            )
    if len(digits) != STRATEGIES.length:
        raise ValueError(f"a strategy has {STRATEGIES.length} digits, not {len(digits)}")
    actions = np.array(list(map(int, digits)))
    if encoding == "ours":
        return actions
    # The book's situations have east before west, where ours have left before right.
    ours: np.ndarray = _FROM_BOOK[actions].reshape(9, 3, 3, 3).swapaxes(1, 2).ravel()
    return ours


def strategy_text(strategy: np.ndarray) -> str:
    return "".join(map(str, strategy.tolist()))
