"""Robby's strategies as text, in our encoding or the book's."""

import re

import numpy as np

from gamete.spaces import Symbols
from gamete.support.checks import one_of, shown

STRATEGIES = Symbols(243, alphabet=7)
ENCODINGS = ("ours", "book")
ACTIONS = ("up", "down", "left", "right", "random move", "pick up", "nothing")
# The book's actions are north, south, east, west, stay, pick up and random.
_FROM_BOOK = np.array([0, 1, 3, 2, 6, 5, 4])

# What Python, NumPy and spreadsheets put between the items of a list, and around whole numbers.
_SEPARATORS = re.compile(r"""[\s,;()\[\]{}"'`]""")
_NUMPY_NOTATION = re.compile(
    r"(np\.)?array(?=\()|np\.u?int\d+|dtype=\w+|(?<=\d)(\.0*|(\.0*)?[eE]\+0+)(?![\d.eE])"
)
_WORD = re.compile("[A-Za-z]{2,20}")
# Far longer than any score or seed.
_LONG_RUN = re.compile(r"\d{100,}")


def _digits_in(text: str) -> str:
    """In a line with words, such as a title or `evolve`'s report, only a long run counts."""
    found, skipped = [], []
    for number, line in enumerate(text.splitlines(), 1):
        line = _NUMPY_NOTATION.sub("", line)
        if word := _WORD.search(line):
            line = "".join(_LONG_RUN.findall(line))
            if not line:
                skipped.append(f" (line {number} was skipped for the word {word[0]!r})")
        found.append(_SEPARATORS.sub("", line))
    digits, wanted = "".join(found), STRATEGIES.length
    if wrong := re.search("[^0-6]", digits):
        raise ValueError(
            f"a strategy has only the digits 0 to 6, but character {wrong.end()} is {wrong[0]!r}"
        )
    if len(digits) != wanted:
        cause = skipped[0] if skipped else ""
        if digits and len(digits) % wanted == 0:
            cause = f": this is enough for {len(digits) // wanted} strategies, so keep only one"
        raise ValueError(f"a strategy has {wanted} digits, not {len(digits)}{cause}")
    return digits


def parse_strategy(text: str, encoding: str = "ours") -> np.ndarray:
    one_of("encoding", encoding, ENCODINGS)
    if not isinstance(text, str):
        raise TypeError(f"text must be a string of digits, not {shown(text)}")
    actions = np.array(list(map(int, _digits_in(text))))
    if encoding == "ours":
        return actions
    # The book's situations have east before west, where ours have left before right.
    ours: np.ndarray = _FROM_BOOK[actions].reshape(9, 3, 3, 3).swapaxes(1, 2).ravel()
    return ours


def strategy_text(strategy: np.ndarray) -> str:
    return "".join(map(str, strategy.tolist()))
