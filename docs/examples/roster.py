"""A two-week roster for ten nurses, with hard rules and soft wishes."""

import numpy as np

import gamete as gm

NURSES, DAYS = 10, 14
OFF, EARLY, LATE, NIGHT = range(4)
NEEDED = {EARLY: 3, LATE: 2, NIGHT: 1}
dislikes = np.random.default_rng(0).integers(5, size=(NURSES, DAYS, 4))


def judge(genomes):
    shifts = genomes.reshape(-1, NURSES, DAYS)
    working = shifts != OFF
    rules = [
        *(needed - (shifts == shift).sum(axis=1) for shift, needed in NEEDED.items()),
        working.sum(axis=2) - 9,  # At most nine shifts each.
        (shifts == NIGHT).sum(axis=2) - 2,
        ((shifts[..., :-1] == NIGHT) & (shifts[..., 1:] == EARLY)).sum(axis=2),
        np.lib.stride_tricks.sliding_window_view(working, 6, axis=2).all(axis=3).sum(axis=2),
    ]
    dislike = dislikes[np.arange(NURSES)[:, None], np.arange(DAYS), shifts].sum(axis=(1, 2))
    # A column for each day's and each nurse's rule, so that each gets a weight of its own.
    return gm.Score(dislike, constraints=rules)


result = gm.minimize(
    judge, gm.Symbols(NURSES * DAYS, 4), vectorized=True, evaluations=100_000, seed=0
)
assert result.success, result.message
for nurse, shifts in enumerate(result.x.reshape(NURSES, DAYS)):
    print(f"nurse {nurse}:", " ".join(".ELN"[shift] for shift in shifts))
print("total dislike:", result.fun)
