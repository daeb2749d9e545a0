"""Whose turn it is in a portfolio."""

import numpy as np

# A turn that finds a new best is charged only a part of its evaluations, which halves with each
# such turn in a row. So a long, steady descent gets most of them.
_FIRST_DISCOUNT, _DEEPEST_DISCOUNT = 1 / 4, 1 / 32
# A turn takes about this part of the evaluations so far, so that turns are few.
_TURN = 0.12


def pass_turns(
    state: dict[str, np.ndarray],
    runs: np.ndarray,
    opening: np.ndarray,
    eligible: np.ndarray,
    shares: np.ndarray,
    shortest: np.ndarray,
) -> None:
    shares, slots = shares[state["constrained"][runs].view(np.uint8)], np.arange(len(runs))
    parts, lengths = state["part"][runs].clip(0, len(eligible) - 1), state["length"][runs]
    own, evaluations = (runs, parts), state["evaluations"][runs]
    spent = np.maximum(evaluations - state["before"][runs], lengths)
    state["widths"][own], head_starts = spent / lengths, state["head_starts"][own]
    deeper = (state["discounts"][own] / 2).clip(_DEEPEST_DISCOUNT, _FIRST_DISCOUNT)
    improved = state["last_improved"][runs] == state["generation"][runs]
    discounts = state["discounts"][own] = np.where(improved, deeper, 1)
    costs = spent * discounts / np.maximum(shares[slots, parts], 1e-9)
    state["charges"][own] += np.where(head_starts > 0, 0, costs)
    state["head_starts"][own] = np.where((head_starts > 0) & ~opening, 0, head_starts) - spent

    charges = np.where(shares > 0, state["charges"][runs], np.inf)
    charges[state["head_starts"][runs] > 0] = -1
    if not eligible.all():
        charges[:, ~eligible] = np.inf
        # A part that sits out saves nothing up.
        state["charges"][runs] = np.maximum(state["charges"][runs], charges.min(axis=1)[:, None])
    parts = state["part"][runs] = charges.argmin(axis=1)
    wanted = _TURN * evaluations * np.sqrt(shares[slots, parts]) / state["widths"][runs, parts]
    state["length"][runs] = state["left"][runs] = np.maximum(wanted, shortest[parts])
    state["before"][runs] = evaluations
    state["generation"][runs] += 1
